"""Scans of an S3 server on loopback, behind a proxy that holds each request back."""

import shlex
import socket
import socketserver
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopback import Datastore, serving

from .data import WORKLOADS, Data
from .peers import confirm
from .timing import Timing, table, time_scans

SERVICES = Path(__file__).resolve().parents[2] / ".ci" / "services"
DELAYS = (0, 30)


@contextmanager
def s3_server() -> Iterator[tuple[str, str]]:
    """The tests' server: its address, and the secret key."""
    exports = subprocess.run([SERVICES, "start"], check=True, stdout=subprocess.PIPE, text=True).stdout
    try:
        variables = dict(word.split("=", 1) for word in shlex.split(exports) if "=" in word)
        yield variables["FIELDWARDEN_TEST_S3"], variables["FIELDWARDEN_TEST_PASSWORD"]
    finally:
        subprocess.run([SERVICES, "stop"], check=True)


def relay(source: socket.socket, sink: socket.socket, delay: float) -> None:
    buffer = memoryview(bytearray(1 << 20))
    with suppress(OSError):
        while length := source.recv_into(buffer):
            time.sleep(delay)
            sink.sendall(buffer[:length])
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def proxy(endpoint: str, milliseconds: int) -> Iterator[str]:
    class Connection(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(endpoint).port or 80)) as store:
                for side in (store, self.request):
                    side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=relay, args=(store, self.request, 0), daemon=True).start()
                relay(self.request, store, milliseconds / 1000)

    class Proxy(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 256

    with Proxy(("127.0.0.1", 0), Connection) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def upload(file: Path, url: str, secret: str) -> None:
    signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"tests:{secret}"]
    headers = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    # The server would store text compressed, and spend the run unpacking a whole chunk for each range.
    headers += ["-H", "Content-Type: binary/octet-stream"]
    # The server answers before it can store anything.
    subprocess.run(
        ["curl", "-sSf", "--retry", "3", "--noproxy", "*", *signing, *headers, "-T", str(file), url], check=True
    )


def scan(binary: str, name: str, endpoint: str, secret: str) -> Timing:
    connection = {"type": "s3", "uri": "s3://lake", "access_key": "tests", "secret_key": secret}
    with serving(binary) as server:
        datastore = Datastore(server, name, {**connection, "parameters": {"endpoint": endpoint}})
        datastore.run("sync")
        return time_scans(datastore, WORKLOADS[name].checks(), 3)


def run(binary: str, data: Data) -> str:
    rows = []
    with s3_server() as (endpoint, secret):
        for name in ("flat", "nested", "csv"):
            upload(data.of(name), f"{endpoint}/lake/{name}/{WORKLOADS[name].file}", secret)
            row = [name]
            for delay in DELAYS:
                with proxy(endpoint, delay) as delayed:
                    timing = scan(binary, name, delayed, secret)
                confirm(WORKLOADS[name].suite, data.of(WORKLOADS[name].suite), timing.failing)
                row.append(f"{timing.seconds:.2f} s")
            rows.append(row)
    return table(["Workload", *(f"Proxy adds {delay} ms" for delay in DELAYS)], rows)
