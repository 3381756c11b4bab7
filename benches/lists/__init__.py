"""Times filtered lists with a million anomalies and 50,000 checks stored, idle and while a scan runs."""

import statistics
import time
import urllib.request
from dataclasses import dataclass, replace

from benches.lists import cases
from benches.lists.scanning import scanning
from benches.lists.seed import seed
from loopback import Server, serving

REQUESTS = 40
TARGET_MS = 50


@dataclass(frozen=True)
class Row:
    caller: str
    path: str
    total: int
    idle_p95: float
    """In milliseconds, as is the next."""
    scanning_p95: float


def run(binary: str) -> list[Row]:
    with serving(binary) as server:
        seed(server)
        return measure(server)


def measure(admin: Server, requests: int = REQUESTS) -> list[Row]:
    callers = {"admin": admin, "member": _member(admin)}
    calls = [(caller, server, path) for caller, server in callers.items() for path in cases.PATHS]
    totals = [_total(server, path) for _, server, path in calls]

    def percentiles() -> list[float]:
        # In rounds, so that each list meets every phase of a scan and finds the caches as the others left them.
        rounds = [[_milliseconds(server, path) for _, server, path in calls] for _ in range(requests)]
        return [statistics.quantiles(times, n=20, method="inclusive")[-1] for times in zip(*rounds, strict=True)]

    idle = percentiles()
    with scanning(admin):
        busy = percentiles()
    return [Row(caller, path, totals[n], idle[n], busy[n]) for n, (caller, _, path) in enumerate(calls)]


def table(rows: list[Row]) -> str:
    lines = ["| Caller | List | Total | Idle, ms | During a scan, ms |", "|---|---|--:|--:|--:|"]
    lines += [f"| {r.caller} | `{r.path}` | {r.total:,} | {r.idle_p95:.0f} | {r.scanning_p95:.0f} |" for r in rows]
    return "\n".join(lines)


def _member(admin: Server) -> Server:
    name = f"analyst {time.time_ns()}"
    admin.call("POST", "/teams", {"name": name, "permission": "Viewer", "datastore_ids": cases.MEMBER_DATASTORES})
    user = admin.call("POST", "/users", {"name": name, "role": "Member", "teams": [name]})
    token = admin.call("POST", "/user-tokens", {"name": name, "user_id": user["id"]})
    return replace(admin, token=token["bearer_token"])


def _total(server: Server, path: str) -> int:
    answer = server.call("GET", path)
    items = answer if isinstance(answer, list) else answer["items"]
    if not items:
        raise SystemExit(f"{path} is empty, so its time would say little")
    return len(answer) if isinstance(answer, list) else answer["total"]


_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def _milliseconds(server: Server, path: str) -> float:
    """From opening the connection to the last byte of the answer."""
    request = urllib.request.Request(server.url + path, headers={"Authorization": f"Bearer {server.token}"})
    start = time.perf_counter()
    with _DIRECT.open(request, timeout=60) as answer:
        answer.read()
    return (time.perf_counter() - start) * 1000
