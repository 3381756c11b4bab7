"""Runs Schemathesis over every route of a new server. It fails on a 5xx, on an answer that breaks the API's
description, on a panic, and on an operation that never ends.

Usage: python3 -m bad_requests target/debug/fieldwarden [--long] [--seed N]
It needs Linux, and the packages in bad_requests/requirements.txt.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

from bad_requests.world import Shop, build_shop
from loopback import Server, serving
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
OPERATION_SECONDS = 300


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


def wait_for_queue(server: Server) -> None:
    deadline, fewest = 0.0, math.inf
    while (waiting := server.call("GET", "/operations", finished=False))["total"]:
        if waiting["total"] < fewest:
            deadline, fewest = time.monotonic() + OPERATION_SECONDS, waiting["total"]
        if time.monotonic() > deadline:
            raise SystemExit(f"An operation does not end: {waiting['items'][0]}")
        time.sleep(0.5)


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
