import { Button, Checkbox, Radio, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { api, ApiError, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Ask } from "../shared/Ask";
import { plural } from "../shared/format";
import { TagPicker } from "../shared/tags";
import type { Check } from "./queries";
import { verbsFor, type Verb } from "./verbs";

type Order =
  | { verb: "activate" | "draft" | "delete" }
  | { verb: "tag"; tags: string[] }
  | { verb: "archive"; status: string; deleteAnomalies: boolean };

function send(order: Order, checks: Check[]): Promise<unknown> {
  const change = (body: (check: Check) => Schemas["CheckBody"]) =>
    api.PATCH("/api/quality-checks", { body: checks.map((check) => ({ id: check.id, ...body(check) })) });
  const remove = (how: Omit<Schemas["CheckRemoval"], "id">) =>
    api.DELETE("/api/quality-checks", { body: checks.map(({ id }) => ({ id, ...how })) });
  switch (order.verb) {
    case "activate":
      return change(() => ({ status: "Active" }));
    case "draft":
      return change(() => ({ status: "Draft" }));
    case "tag":
      return change((check) => ({ tags: [...new Set([...check.global_tags.map((tag) => tag.name), ...order.tags])] }));
    case "archive":
      return remove({ status: order.status, delete_anomalies: order.deleteAnomalies });
    case "delete":
      return remove({ archive: false });
  }
}

const DONE = { activate: "activated", draft: "moved to Draft", tag: "tagged", archive: "archived", delete: "deleted" };

interface CheckActionsProps {
  verbs: Verb[];
  /** How many are selected, and how to get them. An action leaves out those that it does not apply to. */
  size: number;
  load: () => Check[] | Promise<Check[]>;
  noun?: "check" | "template";
  compact?: boolean;
  onDone?: (verb: Verb) => unknown;
}

export function CheckActions({ verbs, size, load, noun = "check", compact, onDone }: CheckActionsProps) {
  const access = useAccess();
  const [asked, setAsked] = useState<Verb | null>(null);
  const [tags, setTags] = useState<string[]>([]);
  const [status, setStatus] = useState("Discarded");
  const [deleteAnomalies, setDeleteAnomalies] = useState(false);

  async function carryOut(order: Order): Promise<string> {
    const checks = (await load()).filter((check) => verbsFor(check, access).includes(order.verb));
    try {
      await send(order, checks);
    } catch (error) {
      if (!(error instanceof ApiError) || checks.length === 1) throw error;
      const culprit = checks[Number(error.problems[0]?.loc[1])];
      const which = culprit ? ` Check ${culprit.id} (${culprit.description}) was refused:` : "";
      throw error.status === 0 ? error : new ApiError(error.status, `Nothing was changed.${which} ${error.message}`);
    }
    return `${plural(checks.length, noun)} ${DONE[order.verb]}`;
  }

  const options = {
    done: (message: string) => message,
    onSuccess(_: string, order: Order) {
      setAsked(null);
      return onDone?.(order.verb);
    },
  };
  const removesPage = !compact && asked === "delete";
  const atOnce = useAction(carryOut, options);
  const inDialog = useAction(carryOut, { ...options, onError: () => {}, refetch: removesPage ? false : undefined });
  const dialog = { call: inDialog, onClose: () => setAsked(null) };
  const these = size === 1 ? `this ${noun}` : plural(size, noun);

  const button = (verb: Exclude<Verb, "edit">, label: string) =>
    verbs.includes(verb) && (
      <Button
        size={compact ? "xs" : undefined}
        variant={verb === "activate" ? "filled" : "default"}
        loading={atOnce.isPending && atOnce.variables.verb === verb}
        onClick={() => {
          inDialog.reset();
          if (verb === "activate" || verb === "draft") atOnce.mutate({ verb });
          else setAsked(verb);
        }}
      >
        {label}
      </Button>
    );

  return (
    <>
      {button("activate", noun === "check" ? "Activate" : "Restore")}
      {button("draft", "Move to Draft")}
      {button("tag", "Add tags")}
      {button("archive", "Archive")}
      {button("delete", "Delete")}
      {asked === "tag" && (
        <Ask
          {...dialog}
          title={`Tag ${these}`}
          action="Add tags"
          onConfirm={() => inDialog.mutate({ verb: "tag", tags })}
        >
          <TagPicker data-autofocus description="They keep the tags that they have." value={tags} onChange={setTags} />
        </Ask>
      )}
      {asked === "archive" && (
        <Ask
          {...dialog}
          title={`Archive ${these}?`}
          action="Archive"
          danger={deleteAnomalies}
          onConfirm={() => inDialog.mutate({ verb: "archive", status, deleteAnomalies })}
        >
          {noun === "template" ? (
            <Text size="sm">Its checks stay, and no longer follow it. You can restore it later.</Text>
          ) : (
            <>
              <Text size="sm">Scans leave out an archived check. You can restore it later.</Text>
              <Radio.Group label="Reason" value={status} onChange={setStatus}>
                <Stack gap="xs" mt={6}>
                  <Radio value="Discarded" label="Discarded" description="It is not needed now." />
                  <Radio
                    value="Invalid"
                    label="Invalid"
                    description="It is wrong, and profiles will not infer it again."
                  />
                </Stack>
              </Radio.Group>
              <Checkbox
                label="Also delete the anomalies, for good"
                description="Otherwise they stay as they are, and no scan will resolve them."
                checked={deleteAnomalies}
                onChange={(event) => setDeleteAnomalies(event.currentTarget.checked)}
              />
            </>
          )}
        </Ask>
      )}
      {asked === "delete" && (
        <Ask
          {...dialog}
          title={`Delete ${these}?`}
          action="Delete"
          danger
          onConfirm={() => inDialog.mutate({ verb: "delete" })}
        >
          <Text size="sm">
            {noun === "check" ? "The history and the anomalies go too" : "The history goes too"}, and this cannot be
            undone. Archiving keeps them.
          </Text>
        </Ask>
      )}
    </>
  );
}
