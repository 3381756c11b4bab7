import { Alert, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useOperation } from "../api/lookups";
import { To } from "../shared/links";

/** Says so if the datastore's latest operation did not do all of its work. */
export function LatestTrouble({ datastore }: { datastore: Schemas["Datastore"] }) {
  const latest = datastore.latest_operation;
  const operation = useOperation(latest?.end_time ? latest.id : undefined).data;
  if (!operation?.end_time || (operation.result === "success" && !operation.message)) return null;
  const outcomes: Record<string, string> = { failure: "failed", aborted: "was aborted" };
  const outcome =
    outcomes[operation.result] ?? (operation.verdict === "incomplete" ? "was incomplete" : "gave warnings");
  return (
    <Alert
      color={operation.result === "failure" ? "red" : "yellow"}
      icon={<IconAlertTriangle />}
      title={`The last ${operation.type} ${outcome}`}
    >
      <Text size="sm" className="wrap lines" lineClamp={3}>
        {operation.message}
      </Text>
      <To to={`/operations/${operation.id}`} fz="sm" underline="always">
        See the operation
      </To>
    </Alert>
  );
}
