import { Button, Group, Table, TextInput } from "@mantine/core";
import { IconPlus, IconSearch, IconTable } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { kindOf } from "../containers/kind";
import { ofContainer, rank } from "../overview/health";
import { HEALTH_COLUMNS, HealthCells } from "../overview/healthViews";
import { useAccess } from "../session/permissions";
import { plural } from "../shared/format";
import { Panel } from "../shared/layout";
import { To } from "../shared/links";
import { pageOf, usePage } from "../shared/params";
import { Empty, Loaded } from "../shared/states";
import { DataTable, Note } from "../shared/tables";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { useContainers } from "./containers";

function worstFirst(a: Schemas["Container"], b: Schemas["Container"]): number {
  return rank(ofContainer(a)) - rank(ofContainer(b));
}

export function ContainerTable({ datastore }: { datastore: number }) {
  const [page] = usePage();
  const [search, setSearch] = useState("");
  const mayAdd = useAccess().can("Editor", datastore);
  const matches = ({ name, global_tags }: Schemas["Container"]) =>
    [name, ...global_tags.map((tag) => tag.name)].some((text) => text.toLowerCase().includes(search.toLowerCase()));
  const actions = (
    <>
      <TextInput
        size="xs"
        w={170}
        aria-label="Filter the containers"
        placeholder="Name or tag"
        leftSection={<IconSearch size={14} />}
        value={search}
        onChange={(event) => setSearch(event.currentTarget.value)}
      />
      {mayAdd && (
        <Button
          size="xs"
          variant="default"
          component={Link}
          to={`/datastores/${datastore}/containers/new`}
          leftSection={<IconPlus size={14} />}
        >
          New container
        </Button>
      )}
    </>
  );
  return (
    <Panel title="Containers" flush actions={actions}>
      <Loaded query={useContainers(datastore)}>
        {(containers) => (
          <DataTable
            label="Containers"
            of={pageOf(containers.filter(matches).toSorted(worstFirst), page, 20)}
            columns={["Container", ...HEALTH_COLUMNS, "Last scan"]}
            empty={
              <Empty title="No containers" icon={IconTable}>
                {search
                  ? "None matches the filter."
                  : "A sync makes one for each table, and for each set of files that belong together."}
              </Empty>
            }
            row={(container) => <Row key={container.id} container={container} />}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Row({ container }: { container: Schemas["Container"] }) {
  const { id, metrics } = container;
  const size = metrics.last_profiled
    ? `${plural(metrics.records ?? 0, "row")} · ${plural(metrics.fields, "field")}`
    : "Not profiled";
  return (
    <Table.Tr>
      <Table.Td>
        <Group gap={6}>
          <To to={`/containers/${id}`} fw={600}>
            {container.name}
          </To>
          <Tags tags={container.global_tags} />
        </Group>
        <Note>
          {kindOf(container)} · {size}
        </Note>
      </Table.Td>
      <HealthCells
        health={ofContainer(container)}
        of={{ kind: "containers", id }}
        score={metrics.quality_score?.total}
      />
      <Table.Td>
        <When time={metrics.last_scanned} />
      </Table.Td>
    </Table.Tr>
  );
}
