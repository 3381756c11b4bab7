"""One new file among 100: the time of an incremental scan and of a re-profile, against reading them all."""

import statistics
from pathlib import Path

from loopback import Datastore, Server, serving

from .data import ORDER_KEYS, WORKLOADS, Data
from .timing import add_checks, place, seconds_of, table

FILES = 100
ROUNDS = 3


def parts(data: Data, scale: int, extension: str) -> list[Path]:
    """The line items in equal runs, with a few more runs to arrive later."""
    count = FILES + ROUNDS - 1
    query = f"SELECT *, (l_orderkey - 1) * {count} // {ORDER_KEYS * scale} AS part FROM rows"
    options = f"(FORMAT {extension}, PARTITION_BY part, ROW_GROUP_SIZE 122880)"
    folder = data.write(f"scale-{scale}/parts-{extension}", query, {"rows": data.of("flat", scale)}, options)
    return [file for part in range(count) for file in (folder / f"part={part}").iterdir()]


def confirm_one_file(server: Server, files: int) -> None:
    scan, profile = (item["status"] for item in server.call("GET", "/operations", sort_created="desc")["items"][:2])
    if (scan["partitions_scanned"], profile["partitions_analyzed"], profile["partitions_reused"]) != (
        1,
        files,
        files - 1,
    ):
        raise SystemExit(f"More or less than the new file was read: {scan}, {profile}")


def compare(binary: str, data: Data, scale: int, extension: str) -> list[list[str]]:
    files = parts(data, scale, extension)
    with serving(binary) as server:
        datastore = Datastore(server, "data")

        def arrive(number: int) -> None:
            place(files[number], datastore.folder / "lineitem" / f"part-{number:03}.{extension}")

        for number in range(FILES - 1):
            arrive(number)
        datastore.run("sync")
        datastore.run("profile", ai_effort="off")
        add_checks(datastore, WORKLOADS["flat"].checks())
        datastore.run("scan")
        scans, profiles = [], []
        for number in range(FILES - 1, len(files)):
            arrive(number)
            profiles.append(seconds_of(datastore, "profile", ai_effort="off"))
            scans.append(seconds_of(datastore, "scan", incremental=True))
            confirm_one_file(server, number + 1)
        full_scan = seconds_of(datastore, "scan")
        full_profile = seconds_of(datastore, "profile", ai_effort="off", keep_file_states=False)

    def row(kind: str, full: float, times: list[float]) -> list[str]:
        one = statistics.median(times)
        return [f"{kind}, {extension}, scale {scale}", f"{full:.2f} s", f"{one:.3f} s", f"{one / full:.1%}"]

    return [row("scan", full_scan, scans), row("profile", full_profile, profiles)]


def run(binary: str, data: Data) -> str:
    cases = [(10, "parquet"), (1, "parquet"), (1, "csv")]
    rows = [row for scale, extension in cases for row in compare(binary, data, scale, extension)]
    return table(["Operation", "All files", "One new file", "Share"], rows)
