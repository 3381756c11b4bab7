"""Each workload beside its peers, whose counts of failing rows ours must equal."""

import statistics
import time
from pathlib import Path

from loopback import Json

from . import peers
from .data import WORKLOADS, Data
from .timing import RUNS, measure, table


def time_peer(peer: peers.Peer, path: Path, cases: list[Json]) -> tuple[float, list[int]]:
    seconds, failing = [], []
    for _ in range(RUNS + 1):
        start = time.perf_counter()
        failing = peer(path, cases)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]), failing


def race(binary: str, data: Data, name: str) -> list[str]:
    path, workload, is_profile = data.of(name), WORKLOADS[name], name == "profile"
    own = measure(binary, path, None if is_profile else workload.checks())
    duckdb, failing = time_peer(peers.duckdb_profile if is_profile else peers.duckdb_scan, path, workload.cases())
    if own.failing != failing:
        raise SystemExit(f"{name}: {own.failing} rows fail, but DuckDB counts {failing}")
    polars, counted = (None, failing) if is_profile else time_peer(peers.polars_scan, path, workload.cases())
    if counted != failing:
        print(f"{name}: Polars counts {counted} failing rows, and DuckDB {failing}")
    ratio = min(duckdb, polars or duckdb) / own.seconds
    return [name, f"{own.seconds:.2f} s", f"{polars:.2f} s" if polars else "", f"{duckdb:.2f} s", f"{ratio:.1f}×"]


def run(binary: str, data: Data) -> str:
    heads = ["Workload", "Fieldwarden", "Polars", "DuckDB", "Speed against the faster"]
    return table(heads, [race(binary, data, name) for name in WORKLOADS])
