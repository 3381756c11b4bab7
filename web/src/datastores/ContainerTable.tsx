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
import { Pager, Panel, ScrollX } from "../shared/layout";
import { pageOf, usePage } from "../shared/params";
import { Empty, Loaded } from "../shared/states";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { Head, Note, To } from "../shared/widgets";
import { useContainers } from "./containers";

/** A datastore's containers, those in the worst state first. */
export function ContainerTable({ datastore }: { datastore: number }) {
  const [page, setPage] = usePage();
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
        {(containers) => {
          const shown = pageOf(
            containers.filter(matches).toSorted((a, b) => rank(ofContainer(a)) - rank(ofContainer(b))),
            page,
            20,
          );
          return shown.total === 0 ? (
            <Empty title="No containers" icon={IconTable}>
              {search
                ? "None matches the filter."
                : "A sync makes one for each table, and for each set of files that belong together."}
            </Empty>
          ) : (
            <>
              <ScrollX label="Containers">
                <Table>
                  <Head labels={["Container", ...HEALTH_COLUMNS, "Last scan"]} />
                  <Table.Tbody>
                    {shown.items.map((container) => (
                      <Row key={container.id} container={container} />
                    ))}
                  </Table.Tbody>
                </Table>
              </ScrollX>
              <Pager page={shown} onChange={setPage} />
            </>
          );
        }}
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
