"""A worker alone against a scheduler with one and two executors. Prints the tables of docs/scaling.md."""

import argparse
import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from loopback import START_SECONDS, Json, Server, serving

from .speed.data import WORKLOADS, Data
from .speed.timing import catalogued, place, table, time_profiles, time_scans

COPIES = 4
SUBQUERY = "l_linenumber <= (SELECT count(*) FROM {{_qualytics_self}} s WHERE s.l_orderkey = _row.l_orderkey)"
# For each, whether it reads several copies of the file, and its checks. A profile has none.
WORK: dict[str, tuple[bool, list[Json] | None]] = {
    "rows": (True, WORKLOADS["flat"].checks()),
    "profile": (True, None),
    "unique": (False, [{"rule": "unique", "fields": ["l_orderkey", "l_linenumber"]}]),
    "subquery": (False, [{"rule": "satisfiesExpression", "properties": {"expression": SUBQUERY}}]),
}


@dataclass(frozen=True)
class Result:
    """All but the first two are means for one work unit."""

    seconds: float
    failing: list[int]
    executor_cpu: float
    worker_cpu: float
    state_bytes: float
    written_bytes: float
    units: int


@contextmanager
def running(command: Sequence[str], log: Path) -> Iterator[int]:
    with log.open("w") as output, subprocess.Popen([*command, "--log-format", "json"], stderr=output) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def logged(logs: Sequence[Path], message: str, key: str) -> int:
    lines = (line for log in logs for line in log.read_text().splitlines() if f'"message":"{message}"' in line)
    return sum(json.loads(line)[key] for line in lines)


def wait_for_executors(address: str, count: int) -> None:
    direct, deadline = urllib.request.build_opener(urllib.request.ProxyHandler({})), time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"http://{address}/status") as answer:
            if len(json.load(answer)["executors"]) == count:
                return
        time.sleep(0.05)
    raise SystemExit("The executors did not join")


@contextmanager
def cluster(binary: Path, executors: int) -> Iterator[tuple[Server, dict[int, Path]]]:
    """A server, and the process and log of each executor. With none, the server has no scheduler."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = ["--scheduler", address, "--cluster-threshold", "0"] if executors else []
    with serving(str(binary), "--log-format", "json", *flags) as server, ExitStack() as stack:
        program, home, logs = str(binary.with_name("fieldwarden-cluster")), server.lake.parent, {}
        stack.enter_context(running([program, "scheduler", "--listen", address], home / "scheduler.log"))
        command = [program, "executor", "--scheduler", address, "--threads", "1"]
        command += ["--data-dir", str(home / "state"), "--allow-dir", str(server.lake)]
        for log in (home / f"executor-{number}.log" for number in range(executors)):
            logs[stack.enter_context(running(command, log))] = log
        wait_for_executors(address, executors)
        yield server, logs


def measure(binary: Path, source: Path, checks: list[Json] | None, executors: int, runs: int) -> Result:
    with cluster(binary, executors) as (server, logs):
        datastore, own_log = catalogued(server, source), [server.lake.parent / "server.log"]

        def totals() -> list[float]:
            return [
                logged(own_log, "read on the cluster", "units"),
                sum(map(cpu_seconds, logs)),
                cpu_seconds(server.pid),
                logged(own_log, "read on the cluster", "state_bytes"),
                logged(list(logs.values()), "task done", "bytes"),
            ]

        before = totals()
        timing = time_profiles(datastore, runs) if checks is None else time_scans(datastore, checks, runs)
        units, *spent = (now - then for now, then in zip(totals(), before, strict=True))
        executor_cpu, worker_cpu, state, written = (amount / max(units, 1) for amount in spent)
        return Result(timing.seconds, timing.failing, executor_cpu, worker_cpu, state, written, int(before[0]))


def copies_of(file: Path, data: Data) -> Path:
    folder = data.folder / "copies" / file.parent.name / "lineitem"
    for copy in (folder / f"part-{number}.parquet" for number in range(COPIES)):
        if not copy.exists():
            place(file, copy)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="fieldwarden, with fieldwarden-cluster beside it")
    parser.add_argument("data", type=Path, help="where the generated data is kept between runs")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    data, times, costs = Data(options.data.resolve()), [], []
    for name in options.work:
        has_copies, checks = WORK[name]
        source = copies_of(data.of("flat"), data) if has_copies else data.of("flat")
        alone, one, two = (measure(options.binary.resolve(), source, checks, n, options.runs) for n in range(3))
        if not alone.failing == one.failing == two.failing:
            raise SystemExit(f"{name}: {alone.failing} rows fail alone, but {one.failing} and {two.failing} spread")
        seconds = [f"{result.seconds:.2f} s" for result in (alone, one, two)]
        times.append([name, *seconds, f"{two.seconds / alone.seconds - 1:+.0%}", f"{one.seconds / two.seconds:.2f}×"])
        stored = data.of("flat").stat().st_size * (COPIES if has_copies else 1) / two.units
        cpu = [f"{seconds * 1000:.1f} ms" for seconds in (two.executor_cpu, two.worker_cpu)]
        sizes = [f"{size / 1000:,.1f} kB" for size in (two.state_bytes, two.written_bytes)]
        costs.append([name, str(two.units), f"{stored / 1e6:.1f} MB", *cpu, *sizes])
    print(table(["Work", "Worker alone", "One executor", "Two executors", "Two against alone", "Gain"], times), "\n")
    print(table(["Work", "Units", "Stored", "Executor CPU", "Worker CPU", "State", "Written by tasks"], costs))


if __name__ == "__main__":
    main()
