import { Button, Group, Stack, Textarea } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/query";

interface WritingProps {
  label: string;
  action: string;
  first?: string;
  /** An empty text may be sent, and means this. */
  emptyMeans?: string;
  send: (text: string) => Promise<unknown>;
  /** Given when it opened on request, and closes again. */
  onClose?: () => void;
}

/** A text and its button. The text stays if it is refused. */
export function Writing({ label, action, first = "", emptyMeans, send, onClose }: WritingProps) {
  const [text, setText] = useState(first);
  const call = useAction(send, { onSuccess: onClose ?? (() => setText("")), onError: () => {} });
  const isReady = (emptyMeans !== undefined || text.trim() !== "") && !call.isPending;
  return (
    <Stack gap="xs">
      <Textarea
        autosize
        minRows={2}
        autoFocus={onClose !== undefined}
        aria-label={label}
        placeholder={emptyMeans ?? label}
        error={call.error?.message}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && isReady && call.mutate(text)}
      />
      <Group gap="xs">
        <Button size="xs" disabled={!isReady} onClick={() => call.mutate(text)}>
          {action}
        </Button>
        {onClose && (
          <Button size="xs" variant="default" onClick={onClose}>
            Cancel
          </Button>
        )}
      </Group>
    </Stack>
  );
}
