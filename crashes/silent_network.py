"""Drops every packet between one of two servers and their Postgres, in the middle of a scan, and then mends the link.

sudo python3 -m crashes.silent_network BINARY

It has a network of its own. It needs root, Postgres, `ip`, and a Linux kernel with IPsec policies.
"""

import argparse
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crashes.bucket import Bucket
from crashes.data import Data
from crashes.stack import Stack, require, wait_for
from loopback import ApiError, Server
from loopback.isolation import isolate

# The two addresses of Postgres.
NEAR, FAR = "127.0.0.1", "127.0.0.2"


def program(name: str) -> str:
    return shutil.which(name) or str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")))


def count(query: str) -> int:
    return int(subprocess.check_output([program("psql"), "-h", NEAR, "-U", "postgres", "-Atc", query]))


@contextmanager
def postgres(folder: Path) -> Iterator[None]:
    folder.mkdir()
    shutil.chown(folder, "nobody")
    make = [program("initdb"), "--auth=trust", "--username=postgres", "--encoding=UTF8", str(folder)]
    subprocess.run(make, user="nobody", cwd=folder, stdout=subprocess.DEVNULL, check=True)
    run = [program("postgres"), "-D", str(folder), "-k", "", "-h", f"{NEAR},{FAR}"]
    with subprocess.Popen(run, user="nobody", cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGQUIT)


@contextmanager
def silence() -> Iterator[None]:
    """Packets are dropped as they arrive, so that no sender learns of it."""
    for end in ("src", "dst"):
        subprocess.run(["ip", "xfrm", "policy", "add", "dir", "in", end, FAR, "action", "block"], check=True)
    try:
        yield
    finally:
        subprocess.run(["ip", "xfrm", "policy", "flush"], check=True)


def is_unavailable(api: Server, path: str) -> bool:
    try:
        api.call("GET", path)
    except ApiError as error:
        return ": 503 " in str(error)
    return False


def timed(what: str, probe: Callable[[], object], start: float) -> None:
    wait_for(what, probe)
    print(f"{time.monotonic() - start:5.1f} s: {what}")


def cut_and_mend(near: Stack, far: Stack, bucket: Bucket) -> None:
    shops = []
    for name in ("one", "two"):
        (folder := bucket.folder / name).mkdir(parents=True)
        shops.append(Data(near.api, folder, bucket.connection(f"s3://lake/{name}"), random.Random(1)))

    def scan_on_both() -> list[int]:
        """Each server runs one operation at a time. The stalled bucket holds them there."""
        bucket.flowing.clear()
        for shop in shops:
            shop.change()
        scans = [shop.queue("scan") for shop in shops]
        wait_for("both to scan", lambda: near.api.call("GET", "/operations", result="running")["total"] == 2)
        return scans

    def have_ended(scans: list[int]) -> bool:
        for shop, scan in zip(shops, scans, strict=True):
            require(shop.is_whole(shop.ended(scan)), f"scan {scan} is not whole")
            shop.require_exact_anomalies()
        return True

    scans = scan_on_both()
    servers = "SELECT count(DISTINCT application_name) FROM pg_stat_activity WHERE application_name ~ '^fieldwarden '"
    with silence(), ThreadPoolExecutor() as pool:
        start = time.monotonic()
        bucket.flowing.set()
        awaited: dict[str, Callable[[], object]] = {
            "the cut-off server is not ready": lambda: is_unavailable(far.api, "/health"),
            "it refuses a request": lambda: is_unavailable(far.api, "/datastores"),
            "the other has ended both scans": lambda: have_ended(scans),
            "Postgres has closed the silent sessions": lambda: count(servers) == 1,
        }
        for waiting in [pool.submit(timed, what, probe, start) for what, probe in awaited.items()]:
            waiting.result()

    start = time.monotonic()
    print("The link is back.")
    timed("the server answers", lambda: far.api.call("GET", "/datastores"), start)
    later = scan_on_both()
    bucket.flowing.set()
    timed("it has run a scan", lambda: have_ended(later), start)
    for shop, scan in zip(shops, scans, strict=True):
        require(shop.is_whole(shop.ended(scan)), f"scan {scan} changed after its end")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    isolate()
    for device in ("all", "lo"):
        Path(f"/proc/sys/net/ipv4/conf/{device}/disable_policy").write_text("0")
    home = Path(tempfile.mkdtemp(prefix="fw")).resolve()
    home.chmod(0o755)  # Postgres runs as another user.
    print(f"The logs are in {home}, and stay there after a failure.")
    with ExitStack() as running:
        running.enter_context(postgres(home / "postgres"))
        stacks = []
        for address in (NEAR, FAR):
            (own := home / address).mkdir()
            flags = [f"--database-url=postgres://postgres@{address}/postgres", f"--key={'0' * 64}"]
            stacks.append(stack := Stack(binary, own, own / "state", flags))
            running.callback(stack.stop)
            stack.start("serve")
        cut_and_mend(stacks[0], stacks[1], Bucket(home / "bucket"))
    shutil.rmtree(home)
    print("Every promise held.")


if __name__ == "__main__":
    main()
