"""The same work by hand in DuckDB and Polars: one query that only counts each check's failing rows."""

import datetime
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl

from loopback import Json

from .data import WORKLOADS

EMAIL = r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}"

Peer = Callable[[Path, list[Json]], list[int]]


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect().execute("SET enable_progress_bar = false")


def duckdb_scan(path: Path, cases: list[Json]) -> list[int]:
    counts = ", ".join(f"count_if({case['fails']})" for case in cases)
    return [int(count or 0) for count in connect().execute(f"SELECT {counts} FROM {quoted(path)}").fetchall()[0]]


def duckdb_profile(path: Path, _: list[Json]) -> list[int]:
    """SUMMARIZE: range, distinct estimate, mean, deviation, quartiles and NULLs, but no histograms."""
    connect().sql(f"SUMMARIZE FROM {quoted(path)}").fetchall()
    return []


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def polars_scan(path: Path, cases: list[Json]) -> list[int]:
    if path.suffix == ".csv":
        frame = pl.scan_csv(path, try_parse_dates=True)
    else:
        frame = pl.scan_ndjson(path) if path.suffix == ".json" else pl.scan_parquet(path)
    counts = [polars_fails(case["check"]).sum().alias(str(number)) for number, case in enumerate(cases)]
    return list(frame.select(counts).collect(engine="streaming").row(0))


def polars_fails(check: Json) -> Json:
    rule, props = check["rule"], check.get("properties", {})
    if rule == "satisfiesExpression":
        return ~pl.sql_expr(props["expression"].replace("size(", "array_length("))
    root, _, member = check["fields"][0].partition(".")
    column = pl.col(root)
    if root in ("line_items", "tags"):
        size = column.list.len()
        if rule in ("minLength", "notEmpty"):
            return size < props.get("value", 1)
        if rule == "maxLength":
            return size > props["value"]
        element = pl.element().struct.field(member) if member else pl.element()
        if rule == "unique":
            return column.list.eval(element).list.n_unique() < size
        return column.list.eval(polars_value_fails(element, rule, props)).list.any()
    fails = polars_value_fails(column.struct.field(member) if member else column, rule, props)
    return pl.sql_expr(check["filter"]) & fails if "filter" in check else fails


def polars_value_fails(value: Json, rule: str, props: Json) -> Json:
    tests: dict[str, Callable[[], Json]] = {
        "notNull": lambda: value.is_null(),
        "positive": lambda: value <= 0,
        "notNegative": lambda: value < 0,
        "between": lambda: ~value.is_between(props["min"], props["max"]),
        "expectedValues": lambda: ~value.is_in(props["list"]),
        "matchesPattern": lambda: ~value.str.contains(props["pattern"]),
        "containsEmail": lambda: ~value.str.contains(EMAIL),
        "minLength": lambda: value.str.len_chars() < props["value"],
        "maxLength": lambda: value.str.len_chars() > props["value"],
        "notFuture": lambda: value > datetime.date.today(),
    }
    return tests[rule]()


def confirm(workload: str, path: Path, failing: list[int]) -> None:
    """Stops unless these are DuckDB's counts of the rows that fail each of the workload's checks."""
    counted = duckdb_scan(path, WORKLOADS[workload].cases())
    if failing != counted:
        raise SystemExit(f"{workload}: {failing} rows fail, but DuckDB counts {counted}")
