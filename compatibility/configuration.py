"""`config export`, and `config import` into the same server and into an empty one."""

from compatibility.terminal import Terminal, expect
from compatibility.walk import operate
from loopback import Json, Server


def export(cli: Terminal, server: Server) -> None:
    """Adds a computed file with a computed field and a check first, which the export must hold too."""
    source = "--datastore-id 1 --source-container-id 1 --select-clause 'id, email' --where-clause 'id > 3'"
    cli.run(f"containers create --type computed_file --name late {source}", "Container ID:")
    late = {"container_id": server.every("/containers", name="late")[0]["id"]}
    margin = {"name": "margin", "transformation": "customExpression", "properties": {"column_expression": "5 - id"}}
    server.call("POST", "/computed-fields", late | margin)
    check = {"rule": "positive", "fields": ["margin"], "description": "A margin is left"}
    server.call("POST", "/quality-checks", late | check | {"additional_metadata": {"_qualytics_check_uid": "margin"}})
    expect("New anomalies", operate(cli, server, "scan")["status"]["anomalies_identified"] > 0, True)
    counts = ["Connections 1", "Datastores 1", "Containers 1", "Computed Fields 1", "Checks 3"]
    cli.run("config export --datastore-id 1 --output cfg", *counts, "Export complete")


def load(cli: Terminal, one: str, three: str) -> None:
    """`one` and `three` are the summary's counts of created and updated things."""
    rows = [f"{kind} {one} 0" for kind in ("Connections", "Datastores", "Containers", "Computed Fields")]
    cli.run("config import --input cfg", *rows, "Sync 1 0 0", f"Checks {three} 0", "Import complete!")


def import_again(cli: Terminal, server: Server) -> None:
    server.call("PUT", "/datastores/1", {"high_count_rollup_threshold": 7})
    load(cli, "0 1", "0 3")
    threshold = server.call("GET", "/datastores/1")["high_count_rollup_threshold"]
    expect("The threshold that the import put back", threshold, 1000)
    expect("Checks", len(server.every("/quality-checks")), 3)


def findings(server: Server) -> list[Json]:
    """What was found, and where. A row that was resolved and still fails counts once."""
    return sorted(
        {
            (anomaly["container"]["name"], failed["quality_check"]["rule_type"], failed["message"], row)
            for anomaly in server.every("/anomalies", archived="include")
            for row in [server.call("GET", f"/anomalies/{anomaly['id']}/source-record")["source_record"]]
            for failed in anomaly["failed_checks"]
        }
    )


def import_elsewhere(cli: Terminal, first: Server, empty: Server) -> None:
    cli.run(f"auth init --url {empty.url} --token {empty.token}", "Configuration saved!")
    load(cli, "1 0", "3 0")
    expect("Anomalies identified", operate(cli, empty, "scan")["status"]["anomalies_identified"], 5)
    expect("The second server's anomalies", findings(empty), findings(first))
