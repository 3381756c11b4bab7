import { Spoiler, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { exactData, isObject, jsonText } from "../checks/exact";
import { FactList, type Fact } from "../shared/facts";
import { capitalized } from "../shared/format";
import { Loaded } from "../shared/states";
import { Pager } from "../shared/tables";
import { When } from "../shared/When";
import { usePeople } from "./lookups";

const LABELS: Record<string, string> = {
  additional_metadata: "Metadata",
  anomaly_message_field: "Message field",
  assignee_ids: "Assignees",
  default_anomaly_assignee_id: "Assignee",
  owner_id: "Owner",
  template_locked: "Locked",
};
const PEOPLE_KEYS = ["assignee_ids", "default_anomaly_assignee_id", "owner_id"];

interface HistoryProps {
  of: "check" | "anomaly";
  id: number;
  datastoreId?: number;
}

/** Who changed what, newest first. */
export function History({ of, id, datastoreId }: HistoryProps) {
  const [page, setPage] = useState(1);
  const people = usePeople(datastoreId === undefined ? [] : [datastoreId]);
  const path = of === "check" ? "/api/quality-checks/{id}/history" : "/api/anomalies/{id}/history";
  const history = useQuery({
    queryKey: ["history", of, id, page],
    queryFn: () =>
      exactData<Schemas["Page_Change"]>(
        api.GET(path, { params: { path: { id }, query: { page, size: 20 } }, parseAs: "text" }),
      ),
    placeholderData: keepPreviousData,
  });

  function words(key: string, value: unknown): string {
    if (value == null) return "";
    if (Array.isArray(value)) return value.map((item) => words(key, item)).join(", ");
    if (PEOPLE_KEYS.includes(key)) return people.find((user) => user.id === value)?.name ?? `User ${jsonText(value)}`;
    return typeof value === "string" ? value : jsonText(value);
  }

  function facts(key: string, { from, to }: Schemas["Difference"]): Fact[] {
    if (key === "properties" && isObject(to)) {
      const before = isObject(from) ? from : {};
      return Object.keys({ ...before, ...to }).flatMap((name) => facts(name, { from: before[name], to: to[name] }));
    }
    const [old, now] = [words(key, from), words(key, to)];
    if (old === now) return [];
    const change = (
      <Spoiler maxHeight={110} showLabel="Show all" hideLabel="Show less">
        {old && (
          <>
            <del>{old}</del> →{" "}
          </>
        )}
        {now || "none"}
      </Spoiler>
    );
    return [[LABELS[key] ?? capitalized(key.replaceAll("_", " ")), change]];
  }

  return (
    <Loaded query={history}>
      {(changes) => (
        <>
          <Stack p="md" gap="md">
            {changes.total === 0 && (
              <Text size="sm" c="dimmed">
                Nothing has changed since it was created.
              </Text>
            )}
            {changes.items.map((change) => (
              <div key={change.id}>
                <Text size="sm" mb={4} className="wrap">
                  <b>{change.user?.name ?? "A scan or profile"}</b>{" "}
                  <Text span inherit c="dimmed">
                    <When time={change.created} />
                  </Text>
                </Text>
                <FactList
                  facts={Object.entries(change.changes).flatMap(([key, difference]) => facts(key, difference))}
                />
              </div>
            ))}
          </Stack>
          <Pager page={changes} onChange={setPage} />
        </>
      )}
    </Loaded>
  );
}
