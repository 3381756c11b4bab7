import { Button, Table } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Panel } from "../shared/layout";
import { Empty, Loaded } from "../shared/states";
import { Pager, ScrollX, type Paged } from "../shared/tables";
import type { Filters } from "./filters";
import "./lists.css";

interface Props<Row> {
  /** What the rows are, in the plural. */
  label: string;
  query: UseQueryResult<Paged<Row>>;
  filters: Filters;
  /** What to say when there is no row, and no filter is to blame. */
  empty: ReactNode;
  /** The line above the table. */
  bar?: (total: number) => ReactNode;
  head: ReactNode;
  cells: (row: Row) => ReactNode;
}

/** A page of a list whose filters are in the address. */
export function ListPanel<Row extends { id: number }>(props: Props<Row>) {
  const { label, query, filters, bar, head, cells } = props;
  const table = (page: Paged<Row>) => (
    <>
      {bar?.(page.total)}
      <ScrollX label={label}>
        <Table className="list-table" aria-busy={query.isPlaceholderData}>
          <Table.Thead>
            <Table.Tr>{head}</Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {page.items.map((row) => (
              <Table.Tr key={row.id}>{cells(row)}</Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </ScrollX>
      <Pager page={page} onChange={filters.setPage} />
    </>
  );
  return (
    <Panel flush>
      <Loaded query={query}>
        {(page) => (page.items.length > 0 ? table(page) : <NoRows {...props} total={page.total} />)}
      </Loaded>
    </Panel>
  );
}

function NoRows<Row>({ label, filters, empty, total }: Props<Row> & { total: number }) {
  const button = (label: string, onClick: () => void) => (
    <Button variant="default" onClick={onClick}>
      {label}
    </Button>
  );
  if (total > 0) {
    return (
      <Empty title="The list ends before this page" action={button("Go to the first page", () => filters.setPage(1))} />
    );
  }
  if (!filters.isNarrowed) return empty;
  return (
    <Empty title={`No ${label.toLowerCase()} match these filters`} action={button("Remove all filters", filters.clear)}>
      Remove a filter to see more.
    </Empty>
  );
}
