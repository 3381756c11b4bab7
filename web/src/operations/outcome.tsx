import { Badge } from "@mantine/core";
import type { Schemas } from "../api/client";
import { count, plural } from "../shared/format";

const RESULTS = {
  queued: ["Queued", "gray"],
  running: ["Running", "blue"],
  success: ["Done", "green"],
  failure: ["Could not run", "red"],
  aborted: ["Aborted", "orange"],
  passed: ["Passed", "green"],
  limited: ["Passed in part", "yellow"],
  unchecked: ["No checks", "gray"],
  failed: ["Checks failed", "red"],
  incomplete: ["Incomplete", "orange"],
  warned: ["Done, with warnings", "yellow"],
} as const;

type Scan = Schemas["ContainerScanStub"];

/** How much of the data a pass speaks for. */
function extent(scans: Scan[]): "unchecked" | "limited" | "passed" {
  if (scans.every((scan) => scan.check_count === 0)) return "unchecked";
  return scans.some((scan) => scan.check_count === 0 || scan.checks_with_caveats > 0) ? "limited" : "passed";
}

/** A scan that ran shows its verdict, since "success" would read as if the data were good. */
export function Outcome({ of }: { of: Schemas["Operation"] | Scan | Schemas["ContainerProfile"] }) {
  const scans = "container_scans" in of ? of.container_scans : "check_count" in of ? [of] : [];
  const verdict = "verdict" in of ? of.verdict : null;
  const outcome = of.result === "success" ? (verdict ?? (of.message ? "warned" : "success")) : of.result;
  const [label, color] = RESULTS[outcome === "passed" ? extent(scans) : outcome];
  return <Badge color={color}>{label}</Badge>;
}

/** What an operation has done so far. */
export function summary({ type, status, container_scans: scans }: Schemas["Operation"]): string {
  const [done = 0, total = 0] = [status.containers_analyzed, status.total_containers];
  const parts = [done < total ? `${count(done)} of ${plural(total, "container")}` : plural(total, "container")];
  const unchecked = scans.filter((scan) => scan.check_count === 0).length;
  if (unchecked > 0) parts.push(`${count(unchecked)} without checks`);
  if (type !== "sync") parts.push(plural(status.records_processed ?? 0, "row"));
  if (type === "profile") parts.push(plural(status.fields_profiled ?? 0, "field"));
  if (type === "scan") parts.push(plural(status.anomalies_identified ?? 0, "new anomaly", "new anomalies"));
  return parts.join(" · ");
}
