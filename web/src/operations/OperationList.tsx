import { Group, Select, Table } from "@mantine/core";
import { IconActivity } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, data, type Query, type Schemas } from "../api/client";
import { useDatastores } from "../api/lookups";
import { byId, byLabel } from "../shared/form";
import { capitalized, duration } from "../shared/format";
import { Page, Panel } from "../shared/layout";
import { To } from "../shared/links";
import { usePage, useParam } from "../shared/params";
import type { Scope } from "../shared/scope";
import { Empty, Loaded } from "../shared/states";
import { DataTable, Note } from "../shared/tables";
import { When } from "../shared/When";
import { useUnfinished } from "./activity";
import { TYPE_OPTIONS } from "./job";
import { OperationActions } from "./OperationActions";
import { Outcome, summary } from "./outcome";
import { Running } from "./Running";

const RESULTS = byLabel({
  queued: "Queued",
  running: "Running",
  success: "Ran to its end",
  failure: "Could not run",
  aborted: "Aborted",
});

export function OperationsPage() {
  return (
    <Page title="Operations" description="Syncs, profiles and scans, newest first.">
      <Running />
      <OperationList />
    </Page>
  );
}

function one<T>(value: T | undefined): T[] | undefined {
  return value ? [value] : undefined;
}

export function OperationList({ scope }: { scope?: Scope }) {
  const [page] = usePage();
  const [datastore, setDatastore] = useParam("datastore");
  const [type, setType] = useParam("operation_type");
  const [result, setResult] = useParam("result");
  const [schedule] = useParam("schedule_id");
  const datastores = useDatastores().data;
  const unfinished = useUnfinished();
  const query: Query<"/api/operations"> = {
    datastore: one(scope?.datastore ?? Number(datastore)),
    container: one(scope?.container),
    operation_type: one(type as Schemas["OperationType"]),
    result: one(result as Schemas["OperationResult"]),
    schedule_id: one(Number(schedule)),
    sort_created: "desc",
    page,
    size: 25,
  };
  const operations = useQuery({
    queryKey: ["operations", query],
    queryFn: () => data(api.GET("/api/operations", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  const filter = { size: "xs", w: 150, clearable: true };
  return (
    <Panel flush>
      <Group p="sm" gap="xs">
        {!scope && (
          <Select
            {...filter}
            aria-label="Datastore"
            placeholder="Any datastore"
            data={byId(datastores)}
            value={datastore || null}
            onChange={setDatastore}
          />
        )}
        <Select
          {...filter}
          aria-label="Type"
          placeholder="Any type"
          data={TYPE_OPTIONS}
          value={type || null}
          onChange={setType}
        />
        <Select
          {...filter}
          aria-label="Result"
          placeholder="Any result"
          data={RESULTS}
          value={result || null}
          onChange={setResult}
        />
        {schedule && (
          <To to="/operations" fz="sm">
            Only those of one schedule. Show all
          </To>
        )}
      </Group>
      <Loaded query={operations}>
        {(found) => (
          <DataTable
            label="Operations"
            of={found}
            columns={["Operation", "Result", "Found", "Started", "Took#", ""]}
            empty={
              <Empty title="No operations" icon={IconActivity}>
                {type || result || datastore || schedule
                  ? "None matches these filters."
                  : "An Editor starts a sync, a profile or a scan on a datastore's page."}
              </Empty>
            }
            row={(stored) => (
              <Row key={stored.id} operation={unfinished.find(({ id }) => id === stored.id) ?? stored} />
            )}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Row({ operation }: { operation: Schemas["Operation"] }) {
  return (
    <Table.Tr>
      <Table.Td>
        <To to={`/operations/${operation.id}`} fw={600}>
          {capitalized(operation.type)} {operation.id}
        </To>
        <Note>{operation.datastore.name}</Note>
      </Table.Td>
      <Table.Td>
        <Outcome of={operation} />
      </Table.Td>
      <Table.Td miw={260} maw={460}>
        {summary(operation)}
        <Note>{operation.message}</Note>
      </Table.Td>
      <Table.Td>
        <When time={operation.start_time} />
        <Note>{operation.schedule ? (operation.schedule.name ?? "On a schedule") : operation.triggered_by}</Note>
      </Table.Td>
      <Table.Td className="number">{operation.end_time && duration(operation.start_time, operation.end_time)}</Table.Td>
      <Table.Td>
        <OperationActions operation={operation} />
      </Table.Td>
    </Table.Tr>
  );
}
