import { Button, Group, Progress, Stack, Text } from "@mantine/core";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { capitalized, count } from "../shared/format";
import { To } from "../shared/links";
import { useUnfinished } from "./activity";
import { Outcome, summary } from "./outcome";

const SHOWN = 3;

/** The progress of what runs or waits, in one datastore or in all. */
export function Running({ datastore }: { datastore?: number }) {
  const operations = useUnfinished(datastore);
  if (operations.length === 0) return null;
  return (
    <Stack component="section" aria-label="In progress" className="panel" p="md" gap="md">
      {operations.slice(0, SHOWN).map((operation) => (
        <OperationProgress key={operation.id} operation={operation} />
      ))}
      {operations.length > SHOWN && (
        <To to="/operations" fz="sm">
          {count(operations.length - SHOWN)} more
        </To>
      )}
    </Stack>
  );
}

export function OperationProgress({ operation }: { operation: Schemas["Operation"] }) {
  const { id, datastore } = operation;
  const abort = useAction(() => api.PUT("/api/operations/abort/{id}", { params: { path: { id } } }));
  const mayAbort = useAccess().can("Editor", datastore.id);
  const name = `${capitalized(operation.type)} of ${datastore.name}`;
  const percent = Math.floor(operation.status.percent_complete ?? 0);
  return (
    <Group wrap="nowrap" align="end">
      <Stack gap={6} flex={1} miw={0}>
        <Group gap="xs">
          <To to={`/operations/${id}`} fw={600} fz="sm">
            {name}
          </To>
          <Outcome of={operation} />
          <Text size="sm" c="dimmed">
            {operation.result === "queued"
              ? "Waiting for a worker, or for an earlier operation"
              : `${percent}% · ${summary(operation)}`}
          </Text>
        </Group>
        <Progress value={percent} size={6} color="var(--chart)" aria-label={name} transitionDuration={600} />
      </Stack>
      {mayAbort && (
        <Button size="xs" variant="default" loading={abort.isPending || abort.isSuccess} onClick={() => abort.mutate()}>
          Abort
        </Button>
      )}
    </Group>
  );
}
