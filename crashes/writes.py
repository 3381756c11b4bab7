"""Clients that write through the API while faults strike, and remember what was acknowledged."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crashes.stack import NO_ANSWER, require
from loopback import ApiError, Server

PAUSE_SECONDS = 0.05


class Writer:
    """Comments on an anomaly, and edits the description of a check. Every text is new."""

    def __init__(self, api: Server, anomaly: int, check: int) -> None:
        self.api, self.anomaly, self.check = api, anomaly, f"/quality-checks/{check}"
        self.numbers = itertools.count(1)
        self.acknowledged = 0
        self.comments: list[tuple[int, str]] = []
        self.checked = 0
        self.description = 0
        self.server_errors: list[str] = []

    def write(self) -> None:
        number = next(self.numbers)
        try:
            if number % 2:
                comment = self.api.call("POST", "/comments", {"anomaly_id": self.anomaly, "message": str(number)})
                self.comments.append((comment["id"], str(number)))
            else:
                self.api.call("PUT", self.check, {"description": str(number)})
                self.description = number
        except ApiError as error:
            if ": 503 " not in str(error):
                self.server_errors.append(str(error))
            raise
        self.acknowledged += 1

    @contextmanager
    def writing(self) -> Iterator[None]:
        done = threading.Event()

        def keep_writing() -> None:
            while not done.is_set():
                with suppress(*NO_ANSWER):
                    self.write()
                time.sleep(PAUSE_SECONDS)

        thread = threading.Thread(target=keep_writing)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def require_recent_writes(self) -> None:
        require(not self.server_errors, f"a write was refused with something other than 503: {self.server_errors}")
        for id, message in self.comments[self.checked :]:
            require(self.api.call("GET", f"/comments/{id}")["message"] == message, f"comment {id} was lost")
        self.checked = len(self.comments)
        # A later edit may have gone through without its answer.
        if self.description:
            require(int(self.api.call("GET", self.check)["description"]) >= self.description, "an edit was lost")

    def require_all_writes(self) -> None:
        stored = {comment["id"]: comment["message"] for comment in self.api.every("/comments", anomaly=self.anomaly)}
        require(set(self.comments) <= stored.items(), "an acknowledged comment was lost")
        require(set(Counter(stored.values()).values()) <= {1}, "a comment was stored twice")
