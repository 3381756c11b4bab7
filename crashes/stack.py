"""The processes under test: a server with its private Postgres, and one more worker."""

import http.client
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from loopback import ApiError, Server

LEASE_SECONDS = 6
# It only turns a hang into a failure.
PATIENCE_SECONDS = 300
NO_ANSWER = (OSError, http.client.HTTPException, ApiError)


class Violation(Exception):
    """Fieldwarden broke a promise."""


def require(holds: object, promise: str) -> None:
    if not holds:
        raise Violation(promise)


def wait_for(what: str, probe: Callable[[], object], pause: float = 0.1) -> None:
    deadline, last = time.monotonic() + PATIENCE_SECONDS, None
    while time.monotonic() < deadline:
        try:
            if probe():
                return
        except NO_ANSWER as error:
            last = error
        time.sleep(pause)
    raise Violation(f"gave up waiting for {what} (last error: {last})")


def parent_of(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class Stack:
    def __init__(self, binary: str, home: Path, state: Path, flags: Sequence[str] = ()) -> None:
        self.binary, self.home, self.state, self.flags = binary, home, state, flags
        self.lake = home / "lake"
        self.lake.mkdir()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.api = Server(f"http://{self.address}/api", "", self.lake, 0)

    def spawn(self, name: str) -> None:
        """`name` is `serve` or `worker`. Each runs one operation at a time, so that both get some."""
        flags = [f"--data-dir={self.state}", f"--allow-dir={self.lake}", f"--lease={LEASE_SECONDS}", "--concurrency=1"]
        flags += self.flags
        if name == "serve":
            flags.append(f"--listen={self.address}")
        own = {key: value for key, value in os.environ.items() if not key.startswith("FIELDWARDEN_")}
        with (self.home / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen([self.binary, name, *flags], stdout=log, stderr=log, env=own)

    def start(self, name: str) -> None:
        ready = "listening on" if name == "serve" else "waiting for operations"
        before = self.log(name).count(ready)
        self.spawn(name)

        def is_ready() -> bool:
            require(self.processes[name].poll() is None, f"`{name}` did not start: {self.log(name)[-500:]}")
            return self.log(name).count(ready) > before

        wait_for(f"`{name}` to start", is_ready)
        self.api.token = (self.state / "admin.token").read_text().strip()

    def log(self, name: str) -> str:
        path = self.home / f"{name}.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def kill(self, name: str) -> None:
        self.processes[name].kill()
        self.processes[name].wait()

    def postgres(self) -> dict[int, int]:
        """The parent of each process that works in this stack's database folder."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (entry / "cwd").readlink() == self.state / "postgres":
                    found[int(entry.name)] = parent_of(int(entry.name))
        return found

    def postmasters(self) -> list[int]:
        """The Postgres processes that no other one started, orphans included."""
        processes = self.postgres()
        return [pid for pid, parent in processes.items() if parent not in processes]

    def own_postmaster(self) -> int:
        """Only a child of our server is ever signalled, or a child of that."""
        [pid] = [pid for pid, parent in self.postgres().items() if parent == self.processes["serve"].pid]
        return pid

    def require_no_strays(self) -> None:
        wait_for("stray Postgres processes to end", lambda: len(self.postmasters()) == 1)
        require(self.postmasters() == [self.own_postmaster()], "Postgres is not the server's own")
        for name, process in self.processes.items():
            require(process.poll() is None, f"`{name}` ended by itself")

    def stop(self) -> None:
        for _, process in sorted(self.processes.items(), reverse=True):
            process.send_signal(signal.SIGCONT)
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()
        wait_for("Postgres to end with its server", lambda: not self.postgres())
