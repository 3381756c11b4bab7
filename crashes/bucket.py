"""A folder as an S3 bucket on loopback, which can be cut off or stalled."""

import hashlib
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from loopback import Json

# As a network would, so that a fault can fall in the middle of a read.
LATENCY_SECONDS = 0.01


class Bucket(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.cut_after: float | None = None
        """The share of each body that is sent before the connection is closed. With 0, not even the headers are."""
        self.flowing = threading.Event()
        """While it is clear, answers halt halfway."""
        self.flowing.set()
        self.disturbed = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def connection(self, uri: str) -> Json:
        parameters = {"endpoint": self.endpoint, "region": "us-east-1"}
        return {"type": "s3", "uri": uri, "access_key": "test", "secret_key": "test", "parameters": parameters}

    def listing(self, prefix: str) -> bytes:
        files = {str(path.relative_to(self.folder)): path for path in self.folder.rglob("*") if path.is_file()}
        entries = "".join(
            f"<Contents><Key>{key}</Key><Size>{path.stat().st_size}</Size><ETag>{etag(path)}</ETag>"
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for key, path in sorted(files.items())
            if key.startswith(prefix)
        )
        return f"<ListBucketResult>{entries}</ListBucketResult>".encode()


def etag(path: Path) -> str:
    return f'"{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"'


class Handler(BaseHTTPRequestHandler):
    server: Bucket

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        key = unquote(url.path).removeprefix("/lake").strip("/")
        if not key:
            return self.answer(200, self.server.listing(parse_qs(url.query).get("prefix", [""])[0]), {})
        path = self.server.folder / key
        if not path.is_file():
            return self.answer(404, b"", {})
        content, headers = path.read_bytes(), {"ETag": etag(path), "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        if "Range" not in self.headers:
            return self.answer(200, content, headers)
        start, end = self.headers["Range"].removeprefix("bytes=").split("-")
        first, last = int(start), min(int(end or len(content)), len(content) - 1)
        self.answer(
            206, content[first : last + 1], {**headers, "Content-Range": f"bytes {first}-{last}/{len(content)}"}
        )

    do_HEAD = do_GET

    def answer(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        time.sleep(LATENCY_SECONDS)
        cut_after = self.server.cut_after
        self.server.disturbed += cut_after is not None or not self.server.flowing.is_set()
        if cut_after == 0:
            return
        sent = b"" if self.command == "HEAD" else body[: None if cut_after is None else int(len(body) * cut_after)]
        # The reader may have been killed, or have given up.
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(sent[: len(sent) // 2])
            self.server.flowing.wait()
            self.wfile.write(sent[len(sent) // 2 :])

    def log_message(self, format: str, *args: object) -> None:
        pass
