import { Anchor, Group, NativeSelect, Stack, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { memo, useMemo } from "react";
import { Link, useLocation, useSearchParams } from "react-router";
import { api, data, type Query } from "../api/client";
import { ruleLabel } from "../checks/rules";
import { useFilters, type FilterValues } from "../lists/filters";
import { ListPanel } from "../lists/ListPanel";
import { useDatastoresInView } from "../lists/lookups";
import { SelectionBar, SelectPage, SelectRow, useSelection } from "../lists/selection";
import { useAccess } from "../session/permissions";
import { count, plural } from "../shared/format";
import { Page } from "../shared/layout";
import type { Scope } from "../shared/scope";
import { Empty } from "../shared/states";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { StatusBadge, typeLabel, type Anomaly, type Walk } from "./anomaly";
import { ANOMALY_KEYS, AnomalyFilters, withStatuses } from "./AnomalyFilters";
import { Triage } from "./Triage";

const ORDERS: Record<string, FilterValues> = {
  "Newest first": { sort_created: ["desc"] },
  "Oldest first": { sort_created: ["asc"] },
  "Heaviest first": { sort_weight: ["desc"] },
};

export function AnomaliesPage() {
  return (
    <Page title="Anomalies">
      <AnomalyList />
    </Page>
  );
}

export function AnomalyList({ scope, check }: { scope?: Scope; check?: number }) {
  const { can } = useAccess();
  const { pathname, search } = useLocation();
  const [params] = useSearchParams();
  const fixed = { datastore: scope?.datastore, container: scope?.container, field: scope?.field?.id };
  const filters = useFilters(ANOMALY_KEYS, { ...fixed, quality_check: check });
  const filter = withStatuses(filters.query);
  const order = params.has("sort_weight")
    ? "Heaviest first"
    : params.get("sort_created") === "asc"
      ? "Oldest first"
      : "Newest first";
  const query = { ...filter, ...ORDERS[order], page: filters.page } as Query<"/api/anomalies">;
  const anomalies = useQuery({
    queryKey: ["anomalies", query],
    queryFn: () => data(api.GET("/api/anomalies", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  const datastoreIds = useDatastoresInView(filter);
  const items = useMemo(() => anomalies.data?.items ?? [], [anomalies.data]);
  const selection = useSelection(
    items.filter((anomaly) => can("Author", anomaly.datastore.id)),
    JSON.stringify([query, anomalies.isPlaceholderData]),
  );
  const walk: Walk = useMemo(
    () => ({ ids: items.map(({ id }) => id), list: pathname + search }),
    [items, pathname, search],
  );

  return (
    <Stack gap="sm">
      <AnomalyFilters filters={filters} />
      <ListPanel
        label="Anomalies"
        query={anomalies}
        filters={filters}
        empty={
          <Empty title="No open anomalies">
            A scan raises them when data fails an Active check. If none has run yet, the data is untested: scan it from
            its datastore's page.
          </Empty>
        }
        bar={(total) => (
          <SelectionBar
            selection={selection}
            total={total}
            noun={["anomaly", "anomalies"]}
            offersAll={!anomalies.isPlaceholderData && datastoreIds.every((id) => can("Author", id))}
            idle={
              <NativeSelect
                size="xs"
                aria-label="Order"
                data={Object.keys(ORDERS)}
                value={order}
                onChange={(event) =>
                  filters.set({ sort_created: [], sort_weight: [], ...ORDERS[event.currentTarget.value] })
                }
              />
            }
          >
            <Triage
              target={selection.isAll ? { filter, total: total, datastoreIds } : { anomalies: selection.rows }}
              onDone={() => selection.choose([])}
            />
          </SelectionBar>
        )}
        head={
          <>
            <SelectPage selection={selection} />
            <Table.Th w={110}>Status</Table.Th>
            <Table.Th>Anomaly</Table.Th>
            {!scope?.container && <Table.Th className="minor">Container</Table.Th>}
            <Table.Th className="minor">Assignees</Table.Th>
            <Table.Th className="minor" ta="right">
              Weight
            </Table.Th>
            <Table.Th className="minor">Found</Table.Th>
          </>
        }
        cells={(anomaly) => (
          <>
            <SelectRow selection={selection} row={anomaly} label={`anomaly ${anomaly.id}`} />
            <Cells anomaly={anomaly} walk={walk} showsContainer={!scope?.container} />
          </>
        )}
      />
    </Stack>
  );
}

interface CellsProps {
  anomaly: Anomaly;
  walk: Walk;
  showsContainer: boolean;
}

/** Drawn once, and not again with each row that is selected. */
const Cells = memo(function Cells({ anomaly, walk, showsContainer }: CellsProps) {
  const rules = [...new Set(anomaly.failed_checks.map((failed) => ruleLabel(failed.quality_check.rule_type)))];
  const rows = anomaly.type === "shape" && anomaly.anomalous_records_count;
  return (
    <>
      <Table.Td>
        <StatusBadge status={anomaly.status} />
      </Table.Td>
      <Table.Td w="60%" className="wrap">
        <Anchor component={Link} to={`/anomalies/${anomaly.id}`} state={walk} c="inherit" fw={500} lineClamp={2}>
          {anomaly.description.trim() || `Anomaly ${anomaly.id}`}
        </Anchor>
        <Group gap={6}>
          <Text size="xs" c="dimmed">
            {[`#${anomaly.id}`, typeLabel(anomaly), rows && plural(rows, "row"), rules.join(", ")]
              .filter(Boolean)
              .join(" · ")}
          </Text>
          <Tags tags={anomaly.global_tags} />
        </Group>
      </Table.Td>
      {showsContainer && (
        <Table.Td className="wrap minor" miw={130}>
          <Anchor component={Link} to={`/containers/${anomaly.container.id}`} c="inherit">
            {anomaly.container.name}
          </Anchor>
          <Text size="xs" c="dimmed">
            {anomaly.datastore.name}
          </Text>
        </Table.Td>
      )}
      <Table.Td className="wrap minor">{anomaly.assignees.map((user) => user.name).join(", ")}</Table.Td>
      <Table.Td className="minor" ta="right">
        {count(anomaly.weight)}
      </Table.Td>
      <Table.Td className="minor" c="dimmed">
        <When time={anomaly.created} />
      </Table.Td>
    </>
  );
});
