import { Button, Menu, MultiSelect, Radio, Stack, Text } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { useState } from "react";
import { api, data, type Query, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import type { FilterValues } from "../lists/filters";
import { usePeople, userOptions } from "../lists/lookups";
import { Ask } from "../shared/Ask";
import { plural } from "../shared/format";
import { TagPicker } from "../shared/tags";
import { OPEN, type Anomaly, type Status } from "./anomaly";

/** Some anomalies, or all that match a filter. */
export type Target = { anomalies: Anomaly[] } | { filter: FilterValues; total: number; datastoreIds: number[] };

type Order =
  | { kind: "status"; status: Status }
  | { kind: "delete" }
  | { kind: "assign"; ids: number[] }
  | { kind: "tag"; tags: string[]; keep: boolean };

/** Gives how many anomalies the order reached. */
async function send(order: Order, target: Target): Promise<number> {
  const removal: Schemas["AnomalyRemoval"] | undefined =
    order.kind === "delete"
      ? { archive: false }
      : order.kind === "status" && !OPEN.includes(order.status)
        ? { status: order.status }
        : undefined;
  function change(anomaly?: Anomaly): Schemas["AnomalyBody"] {
    if (order.kind === "assign") return { assignee_ids: order.ids };
    if (order.kind !== "tag") return order.kind === "status" ? { status: order.status } : {};
    const kept = order.keep ? (anomaly?.global_tags.map((tag) => tag.name) ?? []) : [];
    return { tags: [...new Set([...kept, ...order.tags])] };
  }
  if ("filter" in target) {
    const params = { query: target.filter as Query<"/api/anomalies"> };
    const call = removal
      ? api.DELETE("/api/anomalies/matching", { params, body: removal })
      : api.PATCH("/api/anomalies/matching", { params, body: change() });
    return (await data(call)).count;
  }
  const { anomalies } = target;
  await (removal
    ? api.DELETE("/api/anomalies", { body: anomalies.map(({ id }) => ({ id, ...removal })) })
    : api.PATCH("/api/anomalies", { body: anomalies.map((anomaly) => ({ id: anomaly.id, ...change(anomaly) })) }));
  return anomalies.length;
}

const REASONS: [Status, string][] = [
  ["Resolved", "It is mended. A scan that finds it again raises it anew."],
  ["Invalid", "The data is right. Scans do not raise it again."],
  ["Duplicate", "Another anomaly tells of the same."],
  ["Discarded", "Not worth mending. Scans do not raise it again."],
];

const anomalies = (size: number) => plural(size, "anomaly", "anomalies");

interface TriageProps {
  target: Target;
  /** On an anomaly's own page, which has inputs for its assignees and tags. */
  alone?: boolean;
  onDone?: (wasDeleted: boolean) => unknown;
}

export function Triage({ target, alone, onDone }: TriageProps) {
  const [asked, setAsked] = useState<Order | null>(null);
  const listed = "anomalies" in target ? target.anomalies : undefined;
  const datastoreIds =
    "filter" in target ? target.datastoreIds : [...new Set(target.anomalies.map(({ datastore }) => datastore.id))];
  const people = usePeople(asked?.kind === "assign" ? datastoreIds : []);
  const these = "filter" in target ? `all ${anomalies(target.total)} that match` : anomalies(target.anomalies.length);

  async function carryOut(order: Order): Promise<string> {
    const done = order.kind === "status" ? `marked ${order.status}` : order.kind === "delete" ? "deleted" : "changed";
    return `${anomalies(await send(order, target))} ${done}`;
  }
  const options = {
    done: (message: string) => message,
    onSuccess(_: string, order: Order) {
      setAsked(null);
      return onDone?.(order.kind === "delete");
    },
  };
  const removesPage = alone && asked?.kind === "delete";
  const atOnce = useAction(carryOut, options);
  const inDialog = useAction(carryOut, { ...options, onError: () => {}, refetch: removesPage ? false : undefined });

  function ask(order: Order): void {
    inDialog.reset();
    setAsked(order);
  }
  // A change by filter reaches rows that nobody has seen, so it is confirmed.
  const mark = (status: Status) => (listed ? atOnce.mutate : ask)({ kind: "status", status });
  const changes = (status: Status) => listed?.some((anomaly) => anomaly.status !== status) ?? true;
  const button = { size: alone ? undefined : "xs", variant: "default", disabled: atOnce.isPending };
  const dialog = asked && { call: inDialog, onClose: () => setAsked(null), onConfirm: () => inDialog.mutate(asked) };

  return (
    <>
      {changes("Acknowledged") && (
        <Button {...button} onClick={() => mark("Acknowledged")}>
          Acknowledge
        </Button>
      )}
      {changes("Active") && (
        <Button {...button} onClick={() => mark("Active")}>
          Reactivate
        </Button>
      )}
      <Menu width={300}>
        <Menu.Target>
          <Button {...button} rightSection={<IconChevronDown size={14} />}>
            Archive
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {REASONS.filter(([status]) => changes(status)).map(([status, meaning]) => (
            <Menu.Item key={status} onClick={() => mark(status)}>
              {status}
              <Text size="xs" c="dimmed">
                {meaning}
              </Text>
            </Menu.Item>
          ))}
          <Menu.Divider />
          <Menu.Item c="red" onClick={() => ask({ kind: "delete" })}>
            Delete for good
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {!alone && (
        <>
          <Button {...button} onClick={() => ask({ kind: "assign", ids: [] })}>
            Assign
          </Button>
          <Button {...button} onClick={() => ask({ kind: "tag", tags: [], keep: listed !== undefined })}>
            Set tags
          </Button>
        </>
      )}
      {asked?.kind === "status" && (
        <Ask {...dialog!} title={`Mark ${these} as ${asked.status}?`} action={`Mark as ${asked.status}`}>
          <Text size="sm">
            This reaches every page of the list, and whatever has come to match since it was loaded.
          </Text>
        </Ask>
      )}
      {asked?.kind === "delete" && (
        <Ask {...dialog!} danger title={`Delete ${these}?`} action="Delete">
          <Text size="sm">
            Source records, comments and history go too, and this cannot be undone. A scan that finds the same problem
            raises it anew.
          </Text>
        </Ask>
      )}
      {asked?.kind === "assign" && (
        <Ask {...dialog!} title={`Assign ${these}`} action={asked.ids.length > 0 ? "Assign" : "Remove all assignees"}>
          <MultiSelect
            searchable
            label="Assignees"
            description="They take the place of the present ones."
            data={userOptions(people)}
            value={asked.ids.map(String)}
            onChange={(ids) => setAsked({ ...asked, ids: ids.map(Number) })}
          />
        </Ask>
      )}
      {asked?.kind === "tag" && (
        <Ask {...dialog!} title={`Tag ${these}`} action={asked.keep ? "Add tags" : "Replace tags"}>
          <TagPicker
            description={listed ? undefined : "They take the place of the present ones."}
            value={asked.tags}
            onChange={(tags) => setAsked({ ...asked, tags })}
          />
          {listed && (
            <Radio.Group
              aria-label="Present tags"
              value={String(asked.keep)}
              onChange={(keep) => setAsked({ ...asked, keep: keep === "true" })}
            >
              <Stack gap="xs">
                <Radio value="true" label="Keep the present tags" />
                <Radio value="false" label="Remove the present tags" />
              </Stack>
            </Radio.Group>
          )}
        </Ask>
      )}
    </>
  );
}
