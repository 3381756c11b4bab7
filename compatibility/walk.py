"""From a first connection to archived anomalies. The server is new, so ids start at 1."""

import json
import shlex

from compatibility.terminal import Terminal, expect
from loopback import Json, Server

ORDERS = "id,email\n1,ann@example.com\n,bo@example.com\n3,cy\n4,dee\n5,eve\n"
CHECKS = """\
- {rule_type: notNull, container: orders.csv, fields: [id], additional_metadata: {_qualytics_check_uid: id_set}}
- {rule_type: containsEmail, container: orders.csv, fields: [email], additional_metadata: {_qualytics_check_uid: mail}}
"""


def operate(cli: Terminal, server: Server, kind: str, flags: str = "") -> Json:
    command = f"operations {kind} --datastore-id 1 --poll-interval 1 {flags}"
    cli.run(command, f"Successfully Finished {kind.title()} operation")
    operation = server.every("/operations", operation_type=kind)[-1]
    expect(f"The {kind}", (operation["result"], operation["message"]), ("success", None))
    return operation


def connect(cli: Terminal, server: Server) -> None:
    (server.lake / "shop").mkdir()
    (server.lake / "shop/orders.csv").write_text(ORDERS)
    cli.run(f"auth init --url {server.url} --token {server.token}", "Configuration saved!")
    cli.run(f"connections create --type file --name lake --uri {server.lake.as_uri()}", "Connection ID: 1")
    expect("The folder", server.call("GET", "/connections/1")["uri"], server.lake.as_uri())

    # This one is only stored, never opened.
    parameters = {"endpoint": "http://127.0.0.1:9000"}
    keys = f"--access-key AK --secret-key only-for-tests --parameters {shlex.quote(json.dumps(parameters))}"
    cli.run(f"connections create --type s3 --name bucket --uri s3://lake {keys}", "Connection ID: 2")
    bucket = server.call("GET", "/connections/2")
    expect("The bucket", (bucket["access_key"], bucket["parameters"]), ("AK", parameters))
    expect("The secret key is shown", "only-for-tests" in json.dumps(bucket), False)

    cli.run("connections test --id 1", "test passed successfully", "connected: true")
    cli.run('datastores create --name shop --connection-name lake --database "" --schema /shop', "Datastore ID: 1")
    expect("The root path", server.call("GET", "/datastores/1")["root_path"], "/shop")
    cli.run("datastores verify --id 1", "connection verified successfully", "connected: true")


def profile(cli: Terminal, server: Server) -> None:
    operate(cli, server, "sync")
    expect("Fields profiled", operate(cli, server, "profile", "--ai-effort off")["status"]["fields_profiled"], 2)
    expect("Inferred checks", server.every("/quality-checks"), [])
    cli.run("containers list --datastore-id 1", "Found 1 containers.", "name: orders.csv", "records: 5")
    cli.run("containers get --id 1 --profiles", "name: orders.csv", "histogram_buckets:", "total: 2")


def write_checks(cli: Terminal, server: Server) -> None:
    def rules(checks: list[Json]) -> list[Json]:
        return [(check["id"], check["rule_type"], check["fields"][0]["name"], check["status"]) for check in checks]

    wanted = [(1, "notNull", "id", "Active"), (2, "containsEmail", "email", "Active")]
    (cli.home / "checks.yaml").write_text(CHECKS)
    cli.run("checks create --datastore-id 1 --file checks.yaml", "Created 2, failed 0 of 2 checks.")
    expect("Listed checks", rules(cli.listed("checks list --datastore-id 1", "Found 2 quality checks.")), wanted)
    cli.run("checks export --datastore-id 1 --output checks", "Exported 2 checks across 1 containers")

    server.call("PUT", "/quality-checks/1", {"coverage": 0.5})
    cli.run("checks import --datastore-id 1 --input checks", "Loaded 2 check definitions", "1 0 2 0")
    expect("Imported checks", rules(server.every("/quality-checks")), wanted)
    expect("The coverage that the import put back", server.call("GET", "/quality-checks/1")["coverage"], 1)


def handle_anomalies(cli: Terminal, server: Server) -> None:
    def expect_statuses(*wanted: str) -> None:
        found = tuple(anomaly["status"] for anomaly in server.every("/anomalies", archived="include"))
        expect("Statuses", found, wanted)

    expect("Anomalies identified", operate(cli, server, "scan")["status"]["anomalies_identified"], 4)
    active = cli.listed("anomalies list --datastore-id 1 --status Active", "Found 4 anomalies.")
    expect("Anomalous rows", sorted(anomaly["partition"]["row"] for anomaly in active), [2, 3, 4, 5])
    cli.run("anomalies update --id 1 --status Acknowledged", "Anomaly 1 updated to 'Acknowledged'.")
    expect_statuses("Acknowledged", "Active", "Active", "Active")
    cli.run("anomalies update --ids 2,3 --status Acknowledged", "Updated 2 anomalies to 'Acknowledged'.")
    expect_statuses("Acknowledged", "Acknowledged", "Acknowledged", "Active")
    cli.run("anomalies archive --id 1 --status Resolved", "Anomaly 1 archived as 'Resolved'.")
    expect_statuses("Resolved", "Acknowledged", "Acknowledged", "Active")
    cli.run("anomalies archive --ids 2,3 --status Invalid", "Archived 2 anomalies as 'Invalid'.")
    expect_statuses("Resolved", "Invalid", "Invalid", "Active")
    archived = cli.listed("anomalies list --datastore-id 1 --status Resolved,Invalid", "Found 3 anomalies.")
    expect("Archived anomalies", [anomaly["id"] for anomaly in archived], [1, 2, 3])
