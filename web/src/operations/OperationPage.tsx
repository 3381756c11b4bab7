import { Alert, Button, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, data, type Schemas } from "../api/client";
import { useOperation } from "../api/lookups";
import { Facts } from "../shared/facts";
import { capitalized, count, dateTime, duration } from "../shared/format";
import { Page, Panel } from "../shared/layout";
import { To } from "../shared/links";
import { LoadedPage } from "../shared/LoadedPage";
import { pageOf, useId, usePage } from "../shared/params";
import { Loaded } from "../shared/states";
import { DataTable, Note } from "../shared/tables";
import { useUnfinished } from "./activity";
import { OperationActions } from "./OperationActions";
import { Outcome, summary } from "./outcome";
import { OperationProgress } from "./Running";

type Operation = Schemas["Operation"];
const PAGE_SIZE = 50;

export function OperationPage() {
  const id = useId();
  const live = useUnfinished().find((operation) => operation.id === id);
  const stored = useOperation(id);
  return <LoadedPage query={stored}>{(operation) => <Details operation={live ?? operation} />}</LoadedPage>;
}

/** The settings that limit what was read or change what was stored. */
function settings(operation: Operation): [string, string | undefined][] {
  const yes = (flag?: boolean) => (flag ? "Yes" : "No");
  const extent = (job: Schemas["ScanJob"]): [string, string | undefined][] => [
    ["Most rows of each file", job.max_records_analyzed_per_partition?.toLocaleString("en")],
    ["Newer than", job.greater_than_time ? dateTime(job.greater_than_time) : undefined],
    ["Batches above", job.greater_than_batch?.toString()],
  ];
  switch (operation.type) {
    case "sync":
      return [
        ["Deletes what is gone", yes(operation.prune)],
        ["Brings back deleted", yes(operation.recreate)],
      ];
    case "profile":
      return [
        ["Inference", capitalized(operation.ai_effort ?? "")],
        ["Checks as drafts", yes(operation.infer_as_draft)],
        ...extent(operation),
      ];
    case "scan":
      return [
        ["Incremental", yes(operation.incremental)],
        ["Resolves anomalies", yes(operation.auto_resolve_passed_anomalies)],
        ["Partition filter", operation.partition_filter ?? undefined],
        ...extent(operation),
        ...Object.entries(operation.check_variables ?? {}).map(([name, sql]): [string, string] => [`{{${name}}}`, sql]),
      ];
    case "export":
      return [["Exports", capitalized(operation.asset_type)]];
    case "materialize":
      return [["Most rows of each file", operation.max_records_per_partition?.toLocaleString("en")]];
  }
}

function Details({ operation }: { operation: Operation }) {
  const { id, datastore, end_time: end } = operation;
  return (
    <Page
      title={`${capitalized(operation.type)} ${id}`}
      trail={[
        { label: datastore.name, to: `/datastores/${datastore.id}` },
        { label: "Operations", to: `/datastores/${datastore.id}/operations` },
      ]}
      badges={<Outcome of={operation} />}
      description={summary(operation)}
      actions={
        <>
          {operation.container_scans.some((scan) => scan.anomaly_count > 0) && (
            <Button component={Link} to={`/anomalies?operation=${id}`}>
              See its anomalies
            </Button>
          )}
          <OperationActions operation={operation} onItsPage />
        </>
      }
    >
      {!end && (
        <Panel>
          <OperationProgress operation={operation} />
        </Panel>
      )}
      {operation.message && (
        <Alert
          color={operation.result === "failure" ? "red" : "yellow"}
          title={operation.result === "failure" ? "Why it failed" : "Warnings"}
        >
          <Text size="sm" className="wrap lines">
            {operation.message}
          </Text>
        </Alert>
      )}
      <Panel>
        <Facts
          facts={[
            ["Started", dateTime(operation.start_time)],
            ["Took", end && duration(operation.start_time, end)],
            ["Started by", operation.schedule ? (operation.schedule.name ?? "A schedule") : operation.triggered_by],
            ...settings(operation),
          ]}
        />
      </Panel>
      {operation.container_scans.length > 0 && <Scans scans={operation.container_scans} />}
      {operation.type === "profile" && <Profiles operation={id} done={operation.status.containers_analyzed} />}
    </Page>
  );
}

function ContainerCells({ of }: { of: Schemas["ContainerScanStub"] | Schemas["ContainerProfile"] }) {
  return (
    <>
      <Table.Td maw={520}>
        <To to={`/containers/${of.container.id}`}>{of.container.name}</To>
        <Note>{of.message}</Note>
      </Table.Td>
      <Table.Td>
        <Outcome of={of} />
      </Table.Td>
      <Table.Td className="number">{count(of.records_processed)}</Table.Td>
    </>
  );
}

function Scans({ scans }: { scans: Schemas["ContainerScanStub"][] }) {
  const [page] = usePage();
  const shown = pageOf(
    scans.toSorted((a, b) => Number(a.verdict === "passed") - Number(b.verdict === "passed")),
    page,
    PAGE_SIZE,
  );
  return (
    <Panel title="Containers" flush>
      <DataTable
        label="Containers"
        of={shown}
        columns={["Container", "Result", "Rows#", "Files#", "Checks#", "Anomalies#", "Took#"]}
        row={(scan) => (
          <Table.Tr key={scan.id}>
            <ContainerCells of={scan} />
            <Table.Td className="number">{count(scan.partitions_scanned)}</Table.Td>
            <Table.Td className="number">
              {count(scan.check_count)}
              <Note>{scan.checks_with_caveats > 0 && `${count(scan.checks_with_caveats)} not fully tested`}</Note>
            </Table.Td>
            <Table.Td className="number">{count(scan.anomaly_count)}</Table.Td>
            <Table.Td className="number">{scan.end_time && duration(scan.start_time, scan.end_time)}</Table.Td>
          </Table.Tr>
        )}
      />
    </Panel>
  );
}

function Profiles({ operation, done }: { operation: number; done?: number }) {
  const [page] = usePage();
  const query = { operation: [operation], page, size: PAGE_SIZE };
  const profiles = useQuery({
    queryKey: ["container-profiles", query, done],
    queryFn: () => data(api.GET("/api/container-profiles", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={profiles}>
      {(found) =>
        found.total > 0 && (
          <Panel title="Containers" flush>
            <DataTable
              label="Containers"
              of={found}
              columns={["Container", "Result", "Rows#", "Fields#", "Checks added#", "Checks updated#"]}
              row={(profile) => (
                <Table.Tr key={profile.id}>
                  <ContainerCells of={profile} />
                  <Table.Td className="number">{count(profile.field_profiles_count)}</Table.Td>
                  <Table.Td className="number">{count(profile.checks_added)}</Table.Td>
                  <Table.Td className="number">{count(profile.checks_updated)}</Table.Td>
                </Table.Tr>
              )}
            />
          </Panel>
        )
      }
    </Loaded>
  );
}
