"""Fills the disk of a running server, and checks that it says so, loses nothing and recovers by itself.

sudo python3 -m crashes.full_disk BINARY

The disk is a small tmpfs that only this process and its children see. Mounting it takes root, on Linux.
"""

import argparse
import ctypes
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from crashes.data import Data
from crashes.stack import Stack, require, wait_for
from loopback import ApiError

CLONE_NEWNS = 0x20000
MIB = 1 << 20
# With nothing to spare a table cannot grow. With less than one segment of its log, Postgres itself stops.
SPARE_BYTES = {"a table": 0, "the write-ahead log": 15 * MIB}


def mount_disk(folder: Path) -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise SystemExit(f"Cannot have mounts of its own: {os.strerror(ctypes.get_errno())}. Run it as root.")
    folder.mkdir()
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "tmpfs", folder], check=True)


def fill(stack: Stack, data: Data, spare: int) -> str:
    """Writes until a write is refused, frees the disk, and gives the refusal."""
    api, ballast = stack.api, stack.state.with_name("ballast")
    anomaly = api.every("/anomalies")[0]["id"]
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(ballast).free - spare)
    acknowledged, scans = {}, []
    try:
        data.change()
        scans.append(data.queue("scan"))
        while True:
            message = data.chance.randbytes(4000).hex()
            acknowledged[api.call("POST", "/comments", {"anomaly_id": anomaly, "message": message})["id"]] = message
    except ApiError as error:
        refusal = str(error)
    require(": 503 " in refusal, f"the full disk gave {refusal}")
    if spare:
        wait_for("the log to say why Postgres is down", lambda: "is full, with" in stack.log("serve"))
    else:
        require("disk is full" in refusal, f"the refusal does not name the cause: {refusal}")

    ballast.unlink()
    wait_for("a write", lambda: api.call("POST", "/comments", {"anomaly_id": anomaly, "message": "again"}))
    stored = {comment["id"]: comment["message"] for comment in api.every("/comments", anomaly=anomaly)}
    require(acknowledged.items() <= stored.items(), "an acknowledged comment was lost")
    for scan in map(data.ended, scans):
        require(data.is_whole(scan) or "database error" in scan["message"], f"the scan said: {scan['message']}")
    require(data.is_whole(data.ended(data.queue("scan"))), "a scan failed after the disk was freed")
    data.require_exact_anomalies()
    stack.require_no_strays()
    return f"{len(acknowledged)} writes kept, then {refusal}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    home = Path(tempfile.mkdtemp(prefix="fw")).resolve()
    home.chmod(0o755)  # Postgres may run as another user.
    print(f"The logs are in {home}, and stay there after a failure.")
    mount_disk(home / "disk")
    stack = Stack(binary, home, home / "disk/state")
    try:
        stack.start("serve")
        data = Data(stack.api, stack.lake, {"type": "file", "uri": stack.lake.as_uri()}, random.Random(1))
        data.ended(data.queue("scan"))
        data.require_exact_anomalies()
        for name, spare in SPARE_BYTES.items():
            print(f"No room for {name}: {fill(stack, data, spare)}")
    finally:
        stack.stop()
    subprocess.run(["umount", home / "disk"], check=True)
    shutil.rmtree(home)
    print("Every promise held.")


if __name__ == "__main__":
    main()
