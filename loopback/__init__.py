"""A Fieldwarden server on loopback, driven over HTTP as a user's script would drive it."""

import json
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

Json = Any

START_SECONDS = 60
OPERATION_SECONDS = 1800


class ApiError(Exception):
    """The server refused a request, or an operation did not succeed."""


@dataclass
class Server:
    url: str
    token: str
    lake: Path
    """The folder that `file` connections may read."""
    pid: int

    def call(self, method: str, path: str, body: Json = None, **query: object) -> Json:
        request = urllib.request.Request(
            f"{self.url}{path}?{urllib.parse.urlencode(query, doseq=True)}".rstrip("?"),
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
            method=method,
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=60) as answer:
                text = answer.read()
        except urllib.error.HTTPError as error:
            raise ApiError(f"{method} {path}: {error.code} {error.read().decode()}") from error
        return json.loads(text) if text else None

    def every(self, path: str, **query: object) -> list[Json]:
        """The items of all pages."""
        items: list[Json] = []
        for number in count(1):
            page = self.call("GET", path, page=number, size=100, **query)
            items += page["items"]
            if number >= page["pages"]:
                break
        return items


@contextmanager
def serving(binary: str, *flags: str) -> Iterator[Server]:
    """A server with a database of its own, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="fw") as name:
        home = Path(name)
        home.chmod(0o755)  # Postgres may run as another user.
        state, lake, log = home / "state", home / "lake", home / "server.log"
        lake.mkdir()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        command = [binary, "serve", "--data-dir", str(state), "--listen", address, "--allow-dir", str(lake), *flags]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                server = Server(f"http://{address}/api", "", lake, process.pid)
                deadline = time.monotonic() + START_SECONDS
                while not _is_ready(server, state / "admin.token"):
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise SystemExit(f"The server did not start:\n{log.read_text()}")
                    time.sleep(0.05)
                yield server
            finally:
                process.terminate()


def _is_ready(server: Server, token_file: Path) -> bool:
    try:
        server.call("GET", "/health")
        server.token = token_file.read_text().strip()
    except (OSError, ApiError):
        return False
    return True


class Datastore:
    """A new, empty folder of the server's lake, or the folder of that name on another `store`."""

    def __init__(self, server: Server, name: str, store: Json = None) -> None:
        self.server = server
        self.folder = server.lake / name
        self.folder.mkdir()
        store = store or {"type": "file", "uri": server.lake.as_uri()}
        connection = server.call("POST", "/connections", {**store, "name": name})
        body = {"name": name, "connection_id": connection["id"], "root_path": f"/{name}"}
        self.id: int = server.call("POST", "/datastores", body)["id"]

    def run(self, kind: str, **settings: object) -> Json:
        """Runs a sync, profile or scan to its end."""
        operation = self.server.call("POST", "/operations/run", {"type": kind, "datastore_id": self.id, **settings})
        deadline = time.monotonic() + OPERATION_SECONDS
        while not operation["end_time"] and time.monotonic() < deadline:
            time.sleep(0.01)
            operation = self.server.call("GET", f"/operations/{operation['id']}")
        if operation["result"] != "success":
            raise ApiError(f"{kind}: {operation['result']}: {operation['message']}")
        return operation

    def checks(self) -> list[Json]:
        return self.server.every("/quality-checks", datastore=self.id)
