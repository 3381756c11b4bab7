/** How the state of a datastore or a container is shown: as a badge, as tiles, and as the cells of a row. */

import { Badge, Group, SimpleGrid, Table, Text } from "@mantine/core";
import { Link } from "react-router";
import type { Scored } from "../scores/daily";
import { Trend } from "../scores/Trend";
import { count, plural } from "../shared/format";
import { To } from "../shared/links";
import { rank, scoreCaveat, STATES, type Health } from "./health";

export function HealthBadge({ health }: { health: Health }) {
  const { label, color } = STATES[rank(health)]!;
  const unchecked = health.active > 0 ? health.uncheckedContainers : 0;
  return (
    <>
      <Badge color={color}>{label}</Badge>
      {label === "Failing" && health.isIncomplete && <Badge color="orange">Incomplete</Badge>}
      {unchecked > 0 && <Badge color="gray">{plural(unchecked, "container")} without checks</Badge>}
    </>
  );
}

const COUNTS = {
  anomalies: { label: "Open anomalies", alarm: "red", list: "/anomalies?" },
  failing: { label: "Failing checks", alarm: "red", list: "/checks?status=Active&is_passing=false&" },
  errored: { label: "Could not run", alarm: "orange", list: "/checks?status=Active&has_error=true&" },
  notFullyTested: {
    label: "Not fully tested",
    alarm: "yellow",
    list: "/checks?status=Active&is_passing=true&has_caveat=true&",
  },
  passing: {
    label: "Passing checks",
    alarm: undefined,
    list: "/checks?status=Active&is_passing=true&has_caveat=false&",
  },
};
type Counted = keyof typeof COUNTS;

/** The list behind a count. `filter` narrows it, as in `datastore=1`. */
function listOf(counted: Counted, filter: string): string {
  return (COUNTS[counted].list + filter).replace(/[?&]$/, "");
}

export function HealthStats({ of, filter = "" }: { of: Health[]; filter?: string }) {
  const sum = (key: Counted | "active") => of.reduce((total, it) => total + it[key], 0);
  const tile = (counted: Counted, note: string) => (
    <Link to={listOf(counted, filter)} className="panel stat">
      <Text size="sm" c="dimmed">
        {COUNTS[counted].label}
      </Text>
      <Text fz={26} fw={600} lh={1.3} c={sum(counted) > 0 ? COUNTS[counted].alarm : undefined}>
        {count(sum(counted))}
      </Text>
      <Text size="xs" c="dimmed">
        {note}
      </Text>
    </Link>
  );
  return (
    <SimpleGrid cols={{ base: 2, xs: 3, md: 5 }} spacing="sm">
      {tile("anomalies", "Active or acknowledged")}
      {tile("failing", "In their last scan")}
      {tile("errored", "Checks that judged nothing")}
      {tile("notFullyTested", "Passed on some data, or none")}
      {tile("passing", `Of ${plural(sum("active"), "active check")}`)}
    </SimpleGrid>
  );
}

export const HEALTH_COLUMNS = [
  "State",
  "Score",
  "Failing#",
  "Could not run#",
  "Not fully tested#",
  "Passing#",
  "Anomalies#",
];

interface CellsProps {
  health: Health;
  of: Scored;
  score: number | null | undefined;
}

export function HealthCells({ health, of, score }: CellsProps) {
  const filter = `${of.kind === "datastores" ? "datastore" : "container"}=${of.id}`;
  const cell = (counted: Counted) => (
    <Table.Td className="number">
      {health[counted] > 0 ? (
        <To to={listOf(counted, filter)} c={COUNTS[counted].alarm} fw={600} className="">
          {count(health[counted])}
        </To>
      ) : (
        <Text span inherit c="dimmed">
          0
        </Text>
      )}
    </Table.Td>
  );
  return (
    <>
      <Table.Td>
        <Group gap={4}>
          <HealthBadge health={health} />
        </Group>
      </Table.Td>
      <Table.Td>
        <Trend of={of} score={score} caveat={scoreCaveat(health)} />
      </Table.Td>
      {cell("failing")}
      {cell("errored")}
      {cell("notFullyTested")}
      <Table.Td className="number">
        {count(health.passing)}{" "}
        <Text span inherit c="dimmed">
          of {count(health.active)}
        </Text>
      </Table.Td>
      {cell("anomalies")}
    </>
  );
}
