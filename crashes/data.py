"""A datastore whose bad rows are known, and what Fieldwarden must say of it."""

import itertools
import random
from collections import Counter
from pathlib import Path

from crashes.stack import require, wait_for
from loopback import Json, Server

TABLES = {"orders": "csv", "refunds": "jsonl", "visits": "csv"}
PARTS = 3
ROWS = 200


class Data:
    """Each table has a field `n` that must be positive. No value is written twice, so an anomaly names its row."""

    def __init__(self, api: Server, folder: Path, connection: Json, chance: random.Random) -> None:
        self.api, self.folder, self.chance = api, folder, chance
        self.numbers = itertools.count(1)
        self.bad: dict[Path, list[int]] = {}
        self.reported: set[int] = set()
        made = api.call("POST", "/connections", {"name": folder.name, **connection})
        self.id: int = api.call("POST", "/datastores", {"name": folder.name, "connection_id": made["id"]})["id"]
        for table, part in itertools.product(TABLES, range(PARTS)):
            self.write(table, part)
        self.ended(self.queue("sync"))
        self.ended(self.queue("profile"))
        self.containers = sorted(container["id"] for container in api.every("/containers", datastore=self.id))
        require(len(self.containers) == len(TABLES), "the first sync missed a table")
        for container in self.containers:
            check = {"container_id": container, "rule": "positive", "fields": ["n"], "description": "n"}
            api.call("POST", "/quality-checks", check)

    def write(self, table: str, part: int) -> None:
        """Replaces a file. Some of its bad rows stay, and there is at least one new one."""
        path = self.folder / table / f"part-{part:05}.{TABLES[table]}"
        bad = [n for n in self.bad.get(path, []) if self.chance.random() < 0.5]
        self.bad[path] = bad + [-next(self.numbers) for _ in range(self.chance.randint(1, 4))]
        values = [next(self.numbers) for _ in range(ROWS)] + self.bad[path]
        self.chance.shuffle(values)
        header, row = ("n,shop\n", "{},north\n") if TABLES[table] == "csv" else ("", '{{"n": {}}}\n')
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + "".join(map(row.format, values)))

    def change(self) -> None:
        for table in TABLES:
            self.write(table, self.chance.randrange(PARTS))

    def queue(self, kind: str) -> int:
        settings: dict[str, Json] = {
            "sync": {"prune": True},
            "profile": {"ai_effort": "off"},
            "scan": {"incremental": self.chance.random() < 0.5},
        }
        return self.api.call("POST", "/operations/run", {"type": kind, "datastore_id": self.id, **settings[kind]})["id"]

    def ended(self, operation: int) -> Json:
        path = f"/operations/{operation}"
        wait_for(f"operation {operation} to end", lambda: self.api.call("GET", path)["end_time"])
        return self.api.call("GET", path)

    def is_whole(self, operation: Json) -> bool:
        """Whether it claims to have done all its work. If so, it must have stored that work exactly once."""
        name, kind = f"{operation['type']} {operation['id']}", operation["type"]
        containers = sorted(container["id"] for container in self.api.every("/containers", datastore=self.id))
        require(containers == self.containers, f"after {name}, the containers are {containers}")
        require(operation["verdict"] != "passed", f"{name} passed bad data")
        is_whole = operation["result"] == "success" and not operation["message"]
        require(is_whole or operation["message"], f"{name} did not succeed, and gives no cause")
        if kind != "sync":
            runs = self.api.every(f"/container-{kind}s", operation=operation["id"])
            stored = sorted(run["container"]["id"] for run in runs)
            require(stored == (containers if is_whole else sorted(set(stored))), f"{name} stored results for {stored}")
        if kind == "profile" and is_whole:
            rows = sum(ROWS + len(bad) for bad in self.bad.values())
            require(operation["status"]["records_processed"] == rows, f"{name} did not count {rows} rows")
        if kind == "scan":
            require(operation["verdict"] == ("failed" if is_whole else "incomplete"), f"{name} has the wrong verdict")
        return is_whole

    def require_exact_anomalies(self) -> None:
        """Each bad row has one open anomaly, and each that was ever bad has one in all."""
        bad = Counter(itertools.chain(*self.bad.values()))
        self.reported.update(bad)
        anomalies = self.api.every("/anomalies", datastore=self.id)
        found = Counter(int(anomaly["failed_checks"][0]["locations"][0]["value"]) for anomaly in anomalies)
        require(found == bad, f"anomalies missing: {list(bad - found)}, doubled or left open: {list(found - bad)}")
        total = self.api.call("GET", "/anomalies", datastore=self.id, archived="include", size=1)["total"]
        require(total == len(self.reported), f"{total} anomalies for {len(self.reported)} bad rows")
