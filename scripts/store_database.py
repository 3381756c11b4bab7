"""Stores a database of this version, with what its API answered, for every later version to open in a test.

python3 -m scripts.store_database BINARY

Run it once for each release. The files of a released version are never written again.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

from loopback import Datastore, Json, Server, serving

STORED = Path(__file__).parent.parent / "tests/service/stored"
# Using the token changes these.
VOLATILE = {"last_login", "last_used"}
LISTS = """connections datastores containers fields container-profiles containers/2/field-profiles
    quality-checks?archived=include quality-checks?template_only=true operations operations/schedule container-scans
    anomalies?archived=include comments?anomaly=1 flows flows/executions user-notifications global-tags users teams"""
SINGLES = """anomalies/1/source-record anomalies/1/history quality-checks/1/history datastores/1/score-settings
    datastores/1/quality-scores containers/2/quality-scores user-tokens"""


def files(quantities: list[int]) -> dict[str, str]:
    orders = [
        {"id": number, "email": f"{number}@example.com", "note": "é\0", "items": [{"quantity": quantity}]}
        for number, quantity in enumerate(quantities)
    ]
    return {
        "cities.csv": "name,people\nOslo,700000\nOslo,\n",
        "orders.jsonl": "".join(json.dumps(order) + "\n" for order in orders),
    }


def write(shop: Datastore, contents: dict[str, str]) -> None:
    for name, text in contents.items():
        (shop.folder / name).write_text(text)


def add_checks(server: Server) -> None:
    checks: list[tuple[int, str, list[str], Json]] = [
        (2, "positive", ["items.quantity"], {}),
        (1, "unique", ["name"], {}),
        (2, "metric", ["id"], {"comparison": "Absolute Change", "min": -9, "max": 9}),
        (2, "notNegative", ["twice"], {}),
    ]
    field = {"name": "twice", "transformation": "customExpression", "properties": {"column_expression": "id * 2"}}
    server.call("POST", "/computed-fields", {"container_id": 2, **field})
    for container, rule, fields, properties in checks:
        check = {"container_id": container, "rule": rule, "fields": fields, "properties": properties}
        server.call("POST", "/quality-checks", {**check, "description": rule, "tags": ["gold"]})
    server.call("PUT", "/quality-checks/1", {"description": "Every item has a quantity"})
    template = {"rule": "notNull", "description": "Is present", "template_locked": True}
    server.call("POST", "/quality-check-templates", template)


def add_settings(server: Server) -> None:
    bucket = {"type": "s3", "name": "bucket", "uri": "s3://lake", "access_key": "test", "secret_key": "test"}
    server.call("POST", "/connections", {**bucket, "parameters": {"endpoint": server.url}})
    server.call("POST", "/teams", {"name": "Owners", "permission": "Editor", "datastore_ids": [1]})
    server.call("POST", "/users", {"name": "pipeline", "role": "Member", "teams": ["Owners"]})
    flow = {"name": "Shop", "trigger_type": "Anomaly", "actions": [{"notification_type": "InApp"}]}
    server.call("POST", "/flows", flow)
    server.call("POST", "/operations/schedule", {"type": "scan", "datastore_id": 1, "crontab": "0 0 29 2 *"})
    server.call("PUT", "/datastores/1/score-settings", {"decay_period_days": 90})
    email = next(field for field in server.call("GET", "/containers/2/fields") if field["name"] == "email")
    server.call("PUT", f"/fields/{email['id']}", {"status": "masked"})


def fill(server: Server) -> dict[str, str]:
    """Leaves anomalies of each standing, and gives the files as the last scan read them."""
    shop = Datastore(server, "shop")
    # The test points the connection at a folder of its own.
    server.call("PUT", "/connections/1", {"uri": shop.folder.as_uri()})
    server.call("PUT", "/datastores/1", {"root_path": "/"})
    write(shop, files([1, -2, -3, -4]))
    shop.run("sync")
    shop.run("profile", ai_effort="off")
    server.call("POST", "/global-tags", {"name": "gold", "weight_modifier": 2})
    add_checks(server)
    add_settings(server)
    shop.run("scan")
    server.call("PUT", "/anomalies/1", {"status": "Acknowledged", "assignee_ids": [1]})
    server.call("POST", "/comments", {"anomaly_id": 1, "message": "Asked the supplier"})
    server.call("DELETE", "/anomalies/2", archive="true", status="Invalid")
    last = files([1, -2, -3, 4])
    write(shop, last)
    shop.run("profile", ai_effort="low", infer_as_draft=True)
    shop.run("scan", archive_duplicate_anomalies=True)
    while sum(bool(execution["end_time"]) for execution in server.every("/flows/executions")) < 2:
        time.sleep(0.2)
    return last


def steady(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: steady(item) for key, item in value.items() if key not in VOLATILE}
    return [steady(item) for item in value] if isinstance(value, list) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    version = subprocess.check_output([binary, "--version"], text=True).split()[-1]
    STORED.mkdir(exist_ok=True)
    with serving(binary) as server:
        contents = fill(server)
        answers = {f"/{path}": steady(server.call("GET", f"/{path}")) for path in f"{LISTS} {SINGLES}".split()}
        state = server.lake.with_name("state")
        subprocess.run([binary, "backup", STORED / f"{version}.tar", "--data-dir", state], check=True)
    stored = {"token": server.token, "files": contents, "answers": answers}
    (STORED / f"{version}.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
