import { Group, Pagination, Table, Text, VisuallyHidden } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { count } from "./format";
import { Panel } from "./layout";
import { usePage } from "./params";
import { Loaded } from "./states";

/** A page of a list, as the API gives it. */
export interface Paged<T> {
  items: T[];
  page: number;
  pages: number;
  size: number;
  total: number;
}

interface TableProps<T> {
  label: string;
  /** A label that ends in `#` is that of a column of numbers, and an empty one that of the actions. */
  columns: (string | false)[];
  row: (item: T) => ReactNode;
}

/** All of a short list, or the page that `usePage` gives. */
export function DataTable<T>({
  label,
  columns,
  row,
  of,
  empty,
}: TableProps<T> & { of: T[] | Paged<T>; empty?: ReactNode }) {
  const [, setPage] = usePage();
  const isWhole = Array.isArray(of);
  if ((isWhole ? of.length : of.total) === 0) return empty;
  return (
    <>
      <ScrollX label={label}>
        <Table>
          <Head labels={columns} />
          <Table.Tbody>{(isWhole ? of : of.items).map(row)}</Table.Tbody>
        </Table>
      </ScrollX>
      {!isWhole && <Pager page={of} onChange={setPage} />}
    </>
  );
}

interface TablePanelProps<T> extends TableProps<T> {
  query: UseQueryResult<T[] | Paged<T>>;
  empty: ReactNode;
  /** With actions, even `false`, the panel shows the label as its title. */
  actions?: ReactNode;
}

/** A panel with the table of what a query gives. */
export function TablePanel<T>({ query, actions, ...table }: TablePanelProps<T>) {
  return (
    <Panel flush title={actions === undefined ? undefined : table.label} actions={actions}>
      <Loaded query={query}>{(found) => <DataTable {...table} of={found} />}</Loaded>
    </Panel>
  );
}

function Head({ labels }: { labels: (string | false)[] }) {
  return (
    <thead className="head">
      <tr>
        {labels
          .filter((label) => label !== false)
          .map((label) => (
            <th
              key={label}
              className={label.endsWith("#") ? "number" : undefined}
              style={label ? undefined : { width: 48 }}
            >
              {label.replace(/#$/, "") || <VisuallyHidden>Actions</VisuallyHidden>}
            </th>
          ))}
      </tr>
    </thead>
  );
}

/** What a row is called. */
export function Name({ children }: { children: ReactNode }) {
  return (
    <Text inherit fw={600} className="wrap">
      {children}
    </Text>
  );
}

/** A second line under a cell's text. */
export function Note({ children }: { children: ReactNode }) {
  if (!children) return null;
  return (
    <Text size="xs" c="dimmed" className="wrap" lineClamp={2}>
      {children}
    </Text>
  );
}

/** Lets a wide table scroll sideways, by keyboard too. */
export function ScrollX({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="scroll-x" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

interface PagerProps {
  page: Paged<unknown>;
  onChange: (page: number) => void;
}

/** The foot of a list. It shows nothing if there is one page. */
export function Pager({ page: { page, pages, size, total }, onChange }: PagerProps) {
  if (pages <= 1 && page === 1) return null;
  return (
    <Group justify="space-between" px="md" py="xs" style={{ borderTop: "1px solid var(--line)" }}>
      <Text size="sm" c="dimmed">
        {count(Math.min((page - 1) * size + 1, total))}–{count(Math.min(page * size, total))} of {count(total)}
      </Text>
      <Pagination
        size="sm"
        total={pages}
        value={page}
        onChange={onChange}
        getControlProps={(control) => ({ "aria-label": `${control} page` })}
      />
    </Group>
  );
}
