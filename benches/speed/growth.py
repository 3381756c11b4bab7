"""Ten times the data, and `unique` over more keys than memory holds."""

from .data import WORKLOADS, Data
from .peers import confirm
from .timing import measure, table

SCALE = 10
KEYS = 60_000_000


def compare(binary: str, data: Data, name: str) -> list[str]:
    checks = None if name == "profile" else WORKLOADS[name].checks()
    small, large = measure(binary, data.of(name), checks, 3), measure(binary, data.of(name, SCALE), checks, 3)
    if checks:
        # The text files hold the rows of the Parquet ones.
        confirm(WORKLOADS[name].suite, data.of(WORKLOADS[name].suite, SCALE), large.failing)
    if name in ("csv", "json"):
        data.of(name, SCALE).unlink()  # Each takes 8 GB.
    times = [f"{small.seconds:.2f} s", f"{large.seconds:.1f} s", f"{large.seconds / small.seconds:.1f}×"]
    return [name, *times, f"{large.mebibytes} MiB"]


def unique(binary: str, data: Data) -> str:
    # Multiplying by an odd number scatters the keys and repeats none. The last row repeats the first.
    keys = data.write(
        "keys.parquet", f"SELECT range % {KEYS} * 2654435761 % (1::BIGINT << 32) AS key FROM range({KEYS + 1})"
    )
    found = measure(binary, keys, [{"rule": "unique", "fields": ["key"]}], 1, ["--memory-limit", "1GiB"])
    if found.failing != [2]:
        raise SystemExit(f"unique: {found.failing} rows fail, and not 2")
    return f"`unique` over {KEYS:,} keys with `--memory-limit 1GiB`: {found.seconds:.0f} s, {found.mebibytes} MiB"


def run(binary: str, data: Data) -> str:
    heads = ["Workload", "Scale 1", f"Scale {SCALE}", "Growth", f"Peak memory at scale {SCALE}"]
    return f"{table(heads, [compare(binary, data, name) for name in WORKLOADS])}\n\n{unique(binary, data)}"
