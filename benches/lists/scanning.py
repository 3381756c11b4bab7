"""Real scans, one after another, in the server that is being timed."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from loopback import ApiError, Datastore, Json, Server

FILES = 8
ROWS_PER_FILE = 500_000
CHECKS: list[Json] = [
    {"rule": "positive", "fields": ["amount"]},
    {"rule": "containsEmail", "fields": ["email"]},
    {"rule": "matchesPattern", "fields": ["sku"], "properties": {"pattern": "^[A-Z]{3}-[0-9]+$"}},
    {"rule": "notNull", "fields": ["id"]},
]


@contextmanager
def scanning(server: Server) -> Iterator[None]:
    """Meanwhile, scans of 4 million rows of CSV follow each other with no pause. Each stores 1,000 new anomalies."""
    datastore = _prepare(server)
    done = threading.Event()
    scan = {"type": "scan", "datastore_id": datastore.id, "archive_duplicate_anomalies": False}

    def keep_one_queued() -> None:
        running = server.call("POST", "/operations/run", scan)["id"]
        while not done.is_set():
            queued = server.call("POST", "/operations/run", scan)["id"]
            _wait(server, running)
            running = queued
        _wait(server, running)

    with ThreadPoolExecutor(1) as pool:
        scans = pool.submit(keep_one_queued)
        try:
            yield
        finally:
            done.set()
        scans.result()


def _prepare(server: Server) -> Datastore:
    datastore = Datastore(server, f"busy{time.time_ns()}")
    folder = datastore.folder / "orders"
    folder.mkdir()
    for part in range(FILES):
        ids = range(part * ROWS_PER_FILE, (part + 1) * ROWS_PER_FILE)
        rows = (f"{n},{n % 97 + 1 if n % 4000 else -1},user{n}@example.com,SKU-{n % 9973}\n" for n in ids)
        (folder / f"part-{part}.csv").write_text("id,amount,email,sku\n" + "".join(rows))
    datastore.run("sync")
    datastore.run("profile", ai_effort="off", max_records_analyzed_per_partition=1000)
    [container] = server.every("/containers", datastore=datastore.id)
    for check in CHECKS:
        server.call("POST", "/quality-checks", {"container_id": container["id"], "description": "Busy", **check})
    return datastore


def _wait(server: Server, operation_id: int) -> None:
    while not (operation := server.call("GET", f"/operations/{operation_id}"))["end_time"]:
        time.sleep(0.1)
    if operation["result"] != "success" or not operation["status"]["anomalies_identified"]:
        raise ApiError(f"A scan did not store its anomalies: {operation['result']}: {operation['message']}")
