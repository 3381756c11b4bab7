"""Operations timed as a client sees them: from the request until polling shows the end, with all results stored."""

import os
import shutil
import statistics
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopback import Datastore, Json, Server, serving

RUNS = 5


@dataclass(frozen=True)
class Timing:
    seconds: float
    mebibytes: int
    """The server's peak resident memory since it started."""
    failing: list[int]
    """For each check."""


def place(source: Path, target: Path) -> None:
    """A file or a folder, without copying the bytes where that can be avoided."""
    if source.is_dir():
        shutil.copytree(source, target, copy_function=lambda old, new: place(Path(old), Path(new)))
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def catalogued(server: Server, source: Path) -> Datastore:
    """A datastore whose one container is this file or folder, synced and profiled."""
    datastore = Datastore(server, "data")
    place(source, datastore.folder / source.name)
    datastore.run("sync")
    datastore.run("profile", ai_effort="off")
    return datastore


def add_checks(datastore: Datastore, checks: list[Json]) -> list[int]:
    [container] = datastore.server.every("/containers", datastore=datastore.id)
    bodies = ({"container_id": container["id"], "description": "Benchmark", **check} for check in checks)
    return [datastore.server.call("POST", "/quality-checks", body)["id"] for body in bodies]


def seconds_of(datastore: Datastore, kind: str, **settings: object) -> float:
    start = time.perf_counter()
    operation = datastore.run(kind, **settings)
    seconds = time.perf_counter() - start
    if operation.get("verdict") == "incomplete":
        raise SystemExit(f"The scan is incomplete: {operation['message']}")
    return seconds


def renew(datastore: Datastore) -> None:
    """Gives every file a new version, so that nothing kept can be used."""
    for file in datastore.folder.rglob("*"):
        os.utime(file)


def time_scans(datastore: Datastore, checks: list[Json], runs: int) -> Timing:
    """The median after one run to warm up. The checks are new each time, so every anomaly is stored anew."""
    server, seconds, failing = datastore.server, [], []
    for _ in range(runs + 1):
        ids = add_checks(datastore, checks)
        renew(datastore)
        seconds.append(seconds_of(datastore, "scan"))
        failing = [failing_rows(server, check) for check in ids]
        for check in ids:
            server.call("DELETE", f"/quality-checks/{check}", archive="false")
    return Timing(statistics.median(seconds[1:]), peak_memory(server), failing)


def time_profiles(datastore: Datastore, runs: int) -> Timing:
    seconds = []
    for _ in range(runs):
        renew(datastore)
        seconds.append(seconds_of(datastore, "profile", ai_effort="off"))
    return Timing(statistics.median(seconds), peak_memory(datastore.server), [])


def measure(
    binary: str, source: Path, checks: list[Json] | None, runs: int = RUNS, flags: Sequence[str] = ()
) -> Timing:
    """Scans on a server of its own, or with no checks, profiles."""
    with serving(binary, *flags) as server:
        datastore = catalogued(server, source)
        return time_profiles(datastore, runs) if checks is None else time_scans(datastore, checks, runs)


def failing_rows(server: Server, check: int) -> int:
    return sum(anomaly["anomalous_records_count"] for anomaly in server.every("/anomalies", quality_check=check))


def peak_memory(server: Server) -> int:
    return int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---", *["--:"] * (len(heads) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
