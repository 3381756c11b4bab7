import { Button, Table } from "@mantine/core";
import { useMemo, useState, type ReactNode } from "react";
import { count } from "../../shared/format";
import { ScrollX } from "../../shared/tables";
import type { MarkedRecord } from "./marking";
import "./records.css";
import { Value } from "./Value";

const MOST_COLUMNS = 30;

/**
 * The columns to draw. Where they would be out of sight, the offending ones move up behind the first, which tends to
 * name the row. A wide record is cut short until the user asks for all.
 */
function useColumns(records: MarkedRecord[], isAcross: boolean): [names: string[], button: ReactNode] {
  const [showsAll, setShowsAll] = useState(false);
  const all = useMemo(() => [...new Set(records.flatMap((record) => [...record.cells.keys()]))], [records]);
  if (!isAcross && all.length <= MOST_COLUMNS) return [all, null];
  const offending = all.filter((name) => records.some(({ cells, leadsToMark }) => leadsToMark.has(cells.get(name)!)));
  // In a comparison of containers, that name follows the row's status.
  const ordered = [...new Set([...all.slice(0, all[0] === "_status" ? 2 : 1), ...offending, ...all])];
  const names = showsAll ? ordered : ordered.slice(0, Math.max(MOST_COLUMNS, offending.length + 2));
  const button = names.length < all.length && (
    <Button size="compact-sm" variant="subtle" m="xs" onClick={() => setShowsAll(true)}>
      Show all {count(all.length)} columns
    </Button>
  );
  return [names, button];
}

function Cell({ record, name }: { record: MarkedRecord; name: string }) {
  const node = record.cells.get(name);
  return (
    <Table.Td>
      <div className="record-value">{node && <Value node={node} record={record} />}</div>
    </Table.Td>
  );
}

/** Rows of data, as `markedRecords` reads them. */
export function RecordTable({ records, label = "Source records" }: { records: MarkedRecord[]; label?: string }) {
  const [names, showAll] = useColumns(records, true);
  return (
    <div>
      <ScrollX label={label}>
        <Table className="records" data-across>
          <Table.Thead>
            <Table.Tr>
              {names.map((name) => (
                <Table.Th key={name}>{name}</Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {records.map((record, index) => (
              <Table.Tr key={index}>
                {names.map((name) => (
                  <Cell key={name} record={record} name={name} />
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </ScrollX>
      {showAll}
    </div>
  );
}

/** A single record, with a line for each column. */
export function RecordSheet({ record }: { record: MarkedRecord }) {
  const [names, showAll] = useColumns(
    useMemo(() => [record], [record]),
    false,
  );
  return (
    <div>
      <Table className="records" layout="fixed" aria-label="Source record">
        <Table.Tbody>
          {names.map((name) => (
            <Table.Tr key={name}>
              <Table.Th scope="row">{name}</Table.Th>
              <Cell record={record} name={name} />
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {showAll}
    </div>
  );
}
