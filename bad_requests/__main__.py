"""Runs Schemathesis over every route of a new server. It fails on a 5xx, on an answer that breaks the API's
description, on a panic, and on an operation that never ends.

Usage: python3 -m bad_requests target/debug/fieldwarden [--long] [--seed N]
It needs Linux, and the packages in bad_requests/requirements.txt.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from bad_requests.world import Shop, build_shop
from loopback import ApiError, Server, serving
from loopback.isolation import isolate

HERE = Path(__file__).resolve().parent
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
SHORT = ["--phases=fuzzing", "--max-examples=10"]
LONG = ["--phases=coverage,fuzzing", "--max-examples=100"]
QUEUE_SECONDS = 300
IDLE_SECONDS = 30


def schemathesis(server: Server, shop: Shop, arguments: list[str]) -> bool:
    command = [str(Path(sys.executable).with_name("st")), f"--config-file={HERE / 'schemathesis.toml'}"]
    command += ["run", f"{server.url}/openapi.json", *arguments]
    command += [f"--header=Authorization: Bearer {server.token}", f"--checks={','.join(CHECKS)}", "--max-redirects=0"]
    command += ["--no-shrink", "--continue-on-failure", "--generation-database=none", "--request-timeout=120"]
    command += ["--suppress-health-check=all", "--warnings=off"]
    variables = {
        "PYTHONPATH": str(HERE.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "SCHEMATHESIS_HOOKS": "bad_requests.hooks",
        "SERVER_URL": server.url,
        "SERVER_TOKEN": server.token,
        "SERVER_LAKE": str(server.lake),
        "SERVER_SHOP": json.dumps(asdict(shop)),
    }
    return subprocess.run(command, env=os.environ | variables, cwd=server.lake.parent).returncode == 0


def queue_empties(server: Server) -> bool:
    start = last_busy = time.monotonic()
    while (waiting := server.call("GET", "/operations", finished=False)["total"]) and last_busy < start + QUEUE_SECONDS:
        if server.call("GET", "/operations", result="running")["total"]:
            last_busy = time.monotonic()
        elif time.monotonic() > last_busy + IDLE_SECONDS:
            raise SystemExit(f"{waiting} operations wait, and none starts.")
        time.sleep(0.5)
    return not waiting


def wait_for_queue(server: Server) -> None:
    """A long run queues hours of work. What has not started in time is aborted, but what has must end by itself."""
    if queue_empties(server):
        return
    queued = server.every("/operations", result="queued")
    for operation in sorted(queued, key=lambda operation: -operation["id"]):
        with suppress(ApiError):  # It has just ended.
            server.call("PUT", f"/operations/abort/{operation['id']}")
    print(f"Aborted {len(queued)} operations that had not started.", flush=True)
    if not queue_empties(server):
        raise SystemExit(f"An operation does not end: {server.call('GET', '/operations', finished=False)['items'][0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--long", action="store_true", help="ten times the examples, and every boundary of each value")
    parser.add_argument("--seed", type=int, default=1)
    options, more = parser.parse_known_args()
    isolate()  # Generated connections and webhooks name any host at all.
    arguments = [*(LONG if options.long else SHORT), f"--seed={options.seed}", *more]
    with serving(options.binary) as server:
        shop = build_shop(server)
        # Reads come last, so that they meet all that the writes and their operations have stored.
        passed = schemathesis(server, shop, [*arguments, "--exclude-method=GET"])
        wait_for_queue(server)
        passed &= schemathesis(server, shop, [*arguments, "--include-method=GET"])
        log = (server.lake.parent / "server.log").read_text(errors="replace").splitlines()
    faults = [line for line in log if "panicked" in line or " ERROR " in line]
    print(*faults, sep="\n")
    if faults or not passed:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
