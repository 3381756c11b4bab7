"""One round: change the data, queue work, strike, and check every promise."""

import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack

from crashes.data import Data
from crashes.faults import Scene
from crashes.stack import require, wait_for
from crashes.writes import Writer

KINDS = ["sync", "profile", "scan"]
# What an operation says that has used up its attempts.
GAVE_UP = ("each of 3 attempts", "database error")
COLUMNS = ["Rounds", "Operations running", "Operations that gave up"]


class Rounds:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.api = scene, scene.stack.api
        folder = scene.stack.lake / "folder"
        folder.mkdir()
        self.remote = Data(self.api, scene.bucket.folder, scene.bucket.connection("s3://lake"), scene.chance)
        self.datastores = [Data(self.api, folder, {"type": "file", "uri": folder.as_uri()}, scene.chance), self.remote]
        self.writers = []
        for data in self.datastores:
            self.scan_undisturbed(data)
            anomaly = self.api.every("/anomalies", datastore=data.id)[0]
            self.writers.append(Writer(self.api, anomaly["id"], anomaly["failed_checks"][0]["quality_check"]["id"]))
        self.unannounced = self.total("/operations")
        flow = {"name": "all", "trigger_type": "Operation", "actions": [{"notification_type": "InApp"}]}
        self.api.call("POST", "/flows", flow)
        self.tally: dict[str, Counter[str]] = defaultdict(Counter)

    def total(self, path: str) -> int:
        return self.api.call("GET", path, size=1)["total"]

    def scan_undisturbed(self, data: Data) -> None:
        scan = data.ended(data.queue("scan"))
        require(data.is_whole(scan), f"a scan with no fault said: {scan['message']}")
        data.require_exact_anomalies()

    def play(self, fault: Callable[[Scene], None], during: str) -> None:
        tally, delay = self.tally[fault.__name__], self.scene.chance.uniform(0, 0.25)
        self.scene.is_long_outage = False
        for data in self.datastores:
            data.change()
        with ExitStack() as clients:
            for writer in self.writers:
                clients.enter_context(writer.writing())
            queued = [(data, kind, data.queue(kind)) for kind, data in itertools.product(KINDS, self.datastores)]
            [aim] = [id for data, kind, id in queued if data is self.remote and kind == during]
            wait_for("work to start", lambda: self.api.call("GET", f"/operations/{aim}")["result"] != "queued", 0.01)
            time.sleep(delay)
            running = self.api.call("GET", "/operations", result="running", size=1)["total"]
            fault(self.scene)
            wait_for("every operation to end", self.scene.is_idle)
        tally.update({"Rounds": 1, "Operations running": running})

        for data, kind, id in queued:
            operation = data.ended(id)
            if data.is_whole(operation):
                if kind == "scan":
                    data.require_exact_anomalies()
                continue
            was_cut_off = self.scene.is_long_outage and data is self.remote
            gave_up = operation["result"] == "failure" and any(cause in operation["message"] for cause in GAVE_UP)
            require(was_cut_off or gave_up, f"{kind} {id} said: {operation['message']}")
            tally["Operations that gave up"] += 1
            if kind == "scan":
                self.scan_undisturbed(data)
        for writer in self.writers:
            writer.require_recent_writes()
        self.scene.stack.require_no_strays()

    def finish(self) -> str:
        """Checks what holds over the whole run, and gives its figures."""
        for writer in self.writers:
            writer.require_all_writes()
        operations = self.total("/operations") - self.unannounced
        wait_for("an alert for each operation", lambda: self.total("/user-notifications") >= operations)
        alerts = [self.total("/flows/executions"), self.total("/user-notifications")]
        require(alerts == [operations] * 2, f"{alerts} executions and alerts for {operations} operations")
        rows = [["Fault", *COLUMNS], ["---"] * (len(COLUMNS) + 1)]
        rows += [[name, *(str(tally[column]) for column in COLUMNS)] for name, tally in sorted(self.tally.items())]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows) + (
            f"\n\n{operations} operations with one alert each,"
            f" {sum(len(data.reported) for data in self.datastores)} anomalies,"
            f" {sum(writer.acknowledged for writer in self.writers)} acknowledged writes,"
            f" {self.scene.bucket.disturbed} answers of the store cut or stalled."
        )
