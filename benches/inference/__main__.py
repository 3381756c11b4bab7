"""Infers checks from the earlier half of each data set, then scans the later half, clean and with faults put in."""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import duckdb

from loopback import Datastore, Json, Server, serving

from .datasets import DATASETS, Dataset, half, load
from .faults import FAULTS

MOST_FALSE_ALARMS = 0.05
FEWEST_KINDS_CAUGHT = 16


@dataclass
class Outcome:
    checks: list[Json]
    false_alarms: list[Json]
    caught_by: dict[str, list[str]]
    """For each fault that was put in, the rules that fired on it and not on the clean rows."""


def measure(server: Server, db: duckdb.DuckDBPyConnection, dataset: Dataset, effort: str | None) -> Outcome:
    datastore = Datastore(server, dataset.name)
    file = str(datastore.folder / f"{dataset.name}.parquet")
    db.sql(half(dataset, later=False)).write_parquet(file)
    datastore.run("sync")
    datastore.run("profile", **({"ai_effort": effort} if effort else {}))
    checks = datastore.checks()
    db.execute(f"CREATE OR REPLACE TABLE clean AS {half(dataset, later=True)}")

    def scan(query: str) -> list[Json]:
        db.sql(query).write_parquet(file)
        datastore.run("scan", high_count_rollup_threshold=10)
        return datastore.checks()

    # A check that could not run counts as a false alarm, and never as a catch.
    false_alarms = [check for check in scan("FROM clean") if check["is_passing"] is not True]
    noisy = {check["id"] for check in false_alarms}
    caught_by = {}
    for kind, fault in FAULTS.items():
        if query := fault(dataset):
            fired = [check for check in scan(query) if check["is_passing"] is False and check["id"] not in noisy]
            caught_by[kind] = sorted({check["rule_type"] for check in fired})
    return Outcome(checks, false_alarms, caught_by)


def describe(check: Json) -> str:
    return f"{check['rule_type']} {[field['name'] for field in check['fields']]} {json.dumps(check['properties'])}"


def report(outcomes: dict[str, Outcome]) -> bool:
    """Prints Markdown, and tells whether both targets were met."""
    print("| Data set | Checks inferred | Firing on the clean half |\n|---|--:|--:|")
    for name, outcome in outcomes.items():
        print(f"| {name} | {len(outcome.checks)} | {len(outcome.false_alarms)} |")
    print(f"\n| Fault | {' | '.join(outcomes)} |\n|---|{'---|' * len(outcomes)}")
    everywhere = somewhere = 0
    for kind in FAULTS:
        found = [outcome.caught_by.get(kind) for outcome in outcomes.values()]
        cells = ["" if rules is None else ", ".join(rules) or "**missed**" for rules in found]
        print(f"| {kind} | {' | '.join(cells)} |")
        everywhere += [] not in found
        somewhere += any(found)
    false_alarms = [check for outcome in outcomes.values() for check in outcome.false_alarms]
    share = len(false_alarms) / sum(len(outcome.checks) for outcome in outcomes.values())
    print(f"\n{share:.1%} of the checks fire on the clean halves.")
    for check in false_alarms:
        print(f"- {describe(check)}")
    print(f"Of {len(FAULTS)} kinds of fault, {everywhere} are caught in every data set, {somewhere} in at least one.")
    return share <= MOST_FALSE_ALARMS and everywhere >= FEWEST_KINDS_CAUGHT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--scale", type=float, default=0.02, help="of TPC-H, where 1 is 6 million line items")
    parser.add_argument("--effort", help="the profile's ai_effort, if not the default")
    parser.add_argument("--list", action="store_true", help="print every inferred check")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving(arguments.binary) as server:
        db = load(Path(folder), arguments.scale)
        outcomes = {dataset.name: measure(server, db, dataset, arguments.effort) for dataset in DATASETS}
    if arguments.list:
        print(*(describe(check) for outcome in outcomes.values() for check in outcome.checks), sep="\n", end="\n\n")
    sys.exit(0 if report(outcomes) else 1)


main()
