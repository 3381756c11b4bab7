/** The state of a datastore or a container. */

import type { Schemas } from "../api/client";
import { plural } from "../shared/format";

export interface Health {
  /** The Active checks, and those of them in each state. `passing` ones have tested all the data. */
  active: number;
  passing: number;
  notFullyTested: number;
  failing: number;
  errored: number;
  anomalies: number;
  uncheckedContainers: number;
  isUnreachable: boolean;
  isIncomplete: boolean;
}

function checksOf(metrics: Schemas["DatastoreMetrics" | "ContainerMetrics"]) {
  return {
    active: metrics.active_checks,
    passing: metrics.passing_checks - metrics.passing_with_caveats,
    notFullyTested: metrics.passing_with_caveats,
    failing: metrics.failing_checks,
    errored: metrics.errored_checks,
  };
}

export function ofDatastore({ metrics, connected }: Schemas["Datastore"]): Health {
  return {
    ...checksOf(metrics),
    anomalies: metrics.open_anomalies,
    uncheckedContainers: metrics.unchecked_containers,
    isUnreachable: !connected,
    isIncomplete: metrics.incomplete_containers > 0,
  };
}

export function ofContainer({ metrics, status }: Schemas["Container"]): Health {
  return {
    ...checksOf(metrics),
    anomalies: metrics.active_anomalies,
    uncheckedContainers: 0,
    isUnreachable: status === "Inaccessible",
    isIncomplete: metrics.last_verdict === "incomplete",
  };
}

function unscanned({ active, passing, notFullyTested, failing, errored }: Health): number {
  return active - passing - notFullyTested - failing - errored;
}

/** Worst first. Data passes only when it all has checks, and every check has judged all of it. */
export const STATES: { label: string; color: string; applies: (health: Health) => boolean }[] = [
  { label: "Unreachable", color: "red", applies: (it) => it.isUnreachable },
  { label: "Failing", color: "red", applies: (it) => it.failing > 0 },
  { label: "Incomplete", color: "orange", applies: (it) => it.isIncomplete || it.errored > 0 },
  { label: "Open anomalies", color: "orange", applies: (it) => it.anomalies > 0 },
  { label: "Needs a scan", color: "gray", applies: (it) => unscanned(it) > 0 },
  { label: "No checks", color: "gray", applies: (it) => it.active === 0 },
  { label: "Not fully tested", color: "yellow", applies: (it) => it.notFullyTested + it.uncheckedContainers > 0 },
  { label: "Passing", color: "green", applies: () => true },
];

export function rank(health: Health): number {
  return STATES.findIndex((state) => state.applies(health));
}

/** Why a score does not speak for all the data. Undefined if it does. A field's score names its `container`. */
export function scoreCaveat(health: Health, container?: string): string | undefined {
  const { active, notFullyTested, errored, uncheckedContainers } = health;
  if (active === 0) return "No check is Active, so the score says nothing of whether the values are right.";
  const place = container === undefined ? "" : `in ${container}, `;
  const gaps = [
    uncheckedContainers > 0 && `${plural(uncheckedContainers, "container has", "containers have")} no checks`,
    notFullyTested > 0 && `${plural(notFullyTested, "check")} did not test all the data`,
    errored > 0 && `${plural(errored, "check")} could not run`,
    unscanned(health) > 0 && `${plural(unscanned(health), "check has", "checks have")} not been scanned`,
  ].filter(Boolean);
  return gaps.length > 0 ? `The score counts only what was tested: ${place}${gaps.join(", ")}.` : undefined;
}
