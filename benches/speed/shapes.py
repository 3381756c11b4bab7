"""Data of awkward shapes: very wide, very scattered, and all bad."""

from pathlib import Path
from typing import NamedTuple

import duckdb

from loopback import Json, serving

from .data import ORDER_KEYS, WORKLOADS, Data
from .peers import duckdb_scan
from .timing import catalogued, table, time_profiles, time_scans

COLUMNS = 500
WIDE_ROWS = 200_000
FILES = 10_000


class Shape(NamedTuple):
    source: Path
    checks: list[Json]
    failing: list[int]
    """The right count for each check."""


def wide(data: Data) -> Shape:
    """Whole numbers, fractions and words in turn, with two checks on each column that make the scan read it."""
    columns, checks = [], []
    for number in range(COLUMNS):
        name, noise = f"c{number}", f"hash(range, {number})"
        value, first, second = [
            (f"({noise} % 50)::INTEGER", ("expectedValues", {"list": list(range(50))}), ("notNegative", {})),
            (f"({noise} % 1000000)::DOUBLE / 100", ("between", {"min": 0, "max": 10_000}), ("notNegative", {})),
            (f"'w' || {noise} % 1000", ("matchesPattern", {"pattern": r"^w\d+$"}), ("maxLength", {"value": 4})),
        ][number % 3]
        columns.append(f"{value} AS {name}")
        checks += [{"rule": rule, "fields": [name], "properties": properties} for rule, properties in (first, second)]
    path = data.write("wide.parquet", f"SELECT {', '.join(columns)} FROM range({WIDE_ROWS})")
    return Shape(path, checks, [0] * len(checks))


def flat(data: Data) -> Shape:
    return Shape(data.of("flat"), WORKLOADS["flat"].checks(), duckdb_scan(data.of("flat"), WORKLOADS["flat"].cases()))


def scattered(data: Data) -> Shape:
    query = f"SELECT *, (l_orderkey - 1) * {FILES} // {ORDER_KEYS} AS part FROM rows"
    folder = data.write("scattered", query, {"rows": data.of("flat")}, "(FORMAT parquet, PARTITION_BY part)")
    return flat(data)._replace(source=folder)


def all_bad(data: Data) -> Shape:
    impossible = {"rule": "expectedValues", "fields": ["l_comment"], "properties": {"list": ["none is like this"]}}
    source, checks, failing = flat(data)
    [(rows,)] = duckdb.read_parquet(str(source)).count("*").fetchall()
    return Shape(source, [*checks, impossible], [*failing, rows])


def run(binary: str, data: Data) -> str:
    shapes = {
        f"{2 * COLUMNS:,} checks on {COLUMNS} columns of {WIDE_ROWS:,} rows": wide,
        f"flat, in {FILES:,} files": scattered,
        "flat, with one more check that every row fails": all_bad,
    }
    rows = []
    for name, shape in shapes.items():
        source, checks, failing = shape(data)
        with serving(binary) as server:
            datastore = catalogued(server, source)
            scan, profile = time_scans(datastore, checks, 1), time_profiles(datastore, 1)
        if scan.failing != failing:
            raise SystemExit(f"{name}: {scan.failing} rows fail, and not {failing}")
        rows.append([name, f"{scan.seconds:.2f} s", f"{profile.seconds:.1f} s", f"{profile.mebibytes} MiB"])
    return table(["Shape", "Scan", "Profile", "Peak memory"], rows)
