import { Button, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { useAccess, useMe } from "../session/permissions";
import { confirm } from "../shared/dialogs";
import { When } from "../shared/When";
import type { Anomaly } from "./anomaly";
import { Writing } from "./Writing";

export function Comments({ anomaly }: { anomaly: Anomaly }) {
  const { can, is } = useAccess();
  const me = useMe();
  const comments = anomaly.comments ?? [];
  const mayComment = can("Viewer", anomaly.datastore.id);
  return (
    <Stack>
      {comments.map((comment) => (
        <Comment
          key={comment.id}
          comment={comment}
          mayChange={is("Admin") || (mayComment && comment.user.id === me.id)}
        />
      ))}
      {mayComment ? (
        <Writing
          label="Add a comment"
          action="Comment"
          send={(message) => api.POST("/api/comments", { body: { anomaly_id: anomaly.id, message } })}
        />
      ) : (
        comments.length === 0 && (
          <Text size="sm" c="dimmed">
            No comments. Writing one takes the Viewer permission.
          </Text>
        )
      )}
    </Stack>
  );
}

function Comment({ comment, mayChange }: { comment: Schemas["Comment"]; mayChange: boolean }) {
  const [isEditing, setIsEditing] = useState(false);
  const params = { path: { id: comment.id } };
  const remove = useAction(() => api.DELETE("/api/comments/{id}", { params }));
  const question = { title: "Delete this comment?", loss: "This cannot be undone.", action: "Delete" };
  return (
    <article aria-label={`Comment by ${comment.user.name}`}>
      <Group gap="xs">
        <Text size="sm" fw={600} className="wrap">
          {comment.user.name}
        </Text>
        <Text size="sm" c="dimmed" mr="auto">
          <When time={comment.created} />
        </Text>
        {mayChange && !isEditing && (
          <Group gap={0}>
            <Button size="compact-xs" variant="subtle" color="gray" onClick={() => setIsEditing(true)}>
              Edit
            </Button>
            <Button
              size="compact-xs"
              variant="subtle"
              color="gray"
              onClick={() => confirm(question, () => remove.mutate())}
            >
              Delete
            </Button>
          </Group>
        )}
      </Group>
      {isEditing ? (
        <Writing
          label="Edit the comment"
          action="Save"
          first={comment.message}
          send={(message) => api.PUT("/api/comments/{id}", { params, body: { message } })}
          onClose={() => setIsEditing(false)}
        />
      ) : (
        <Text size="sm" className="wrap" style={{ whiteSpace: "pre-wrap" }}>
          {comment.message}
        </Text>
      )}
    </article>
  );
}
