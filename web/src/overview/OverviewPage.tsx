import { Button, Table } from "@mantine/core";
import { IconDatabase, IconPlus } from "@tabler/icons-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useDatastores } from "../api/lookups";
import { Running } from "../operations/Running";
import { useAccess } from "../session/permissions";
import { capitalized, plural } from "../shared/format";
import { Page, Panel } from "../shared/layout";
import { To } from "../shared/links";
import { pageOf, usePage } from "../shared/params";
import { Empty } from "../shared/states";
import { DataTable, Note } from "../shared/tables";
import { When } from "../shared/When";
import { ofDatastore, rank } from "./health";
import { HEALTH_COLUMNS, HealthCells, HealthStats } from "./healthViews";
import { Trouble } from "./Trouble";

export function OverviewPage() {
  const { is, can } = useAccess();
  const [page] = usePage();
  const datastores = (useDatastores().data ?? [])
    .filter((datastore) => !datastore.enrichment_only && can("Reporter", datastore.id))
    .toSorted((a, b) => rank(ofDatastore(a)) - rank(ofDatastore(b)));
  const add = is("Manager") && (
    <Button component={Link} to="/datastores/new" leftSection={<IconPlus size={16} />}>
      Add a datastore
    </Button>
  );
  if (datastores.length === 0) {
    return (
      <Page title="Overview">
        <Panel>
          <Empty title="No data is being watched yet" icon={IconDatabase} action={add}>
            {add
              ? "A datastore is a folder, a bucket or a database schema. Fieldwarden profiles it, proposes checks, and shows you the rows that fail them."
              : "None of your teams has a datastore. Ask a Manager to add one, or an Admin to add you to a team."}
          </Empty>
        </Panel>
      </Page>
    );
  }
  return (
    <Page title="Overview" actions={add}>
      <Running />
      <HealthStats of={datastores.map(ofDatastore)} />
      <Panel title="Datastores" flush>
        <DataTable
          label="Datastores"
          of={pageOf(datastores, page, 20)}
          columns={["Datastore", ...HEALTH_COLUMNS, "Last operation"]}
          row={(datastore) => <Row key={datastore.id} datastore={datastore} />}
        />
      </Panel>
      <Trouble />
    </Page>
  );
}

function Row({ datastore }: { datastore: Schemas["Datastore"] }) {
  const { id, metrics, latest_operation: latest } = datastore;
  return (
    <Table.Tr>
      <Table.Td>
        <To to={`/datastores/${id}`} fw={600}>
          {datastore.name}
        </To>
        <Note>
          {plural(metrics.containers, "container")} · {plural(metrics.records, "row")}
        </Note>
      </Table.Td>
      <HealthCells
        health={ofDatastore(datastore)}
        of={{ kind: "datastores", id }}
        score={metrics.quality_score?.total}
      />
      <Table.Td>
        {latest && (
          <>
            <To
              to={`/operations/${latest.id}`}
              className=""
              display="block"
              c={latest.result === "failure" ? "red" : undefined}
            >
              {capitalized(latest.type)}
              {latest.result !== "success" && ` (${latest.result})`}
            </To>
            <Note>
              <When time={latest.end_time ?? latest.created} />
            </Note>
          </>
        )}
      </Table.Td>
    </Table.Tr>
  );
}
