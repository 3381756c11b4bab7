"""Things for generated requests to refer to, and a valid body for each kind of request."""

import json
import time
from random import Random

from loopback import Datastore, Json, Server

# The ids of what `build` makes first.
CONNECTION, SHOP, RESULTS, ORDERS, SPARE = 1, 1, 2, 1, 2
FIELDS = ["id", "total", "email", "placed", "tags", "address.city", "items.quantity"]
NOBODY_LISTENS = "http://127.0.0.1:9/hook"


def build(server: Server) -> None:
    """A shop that has been profiled and scanned. Requests may change its second container, and read both."""
    shop = Datastore(server, "shop")
    rows = [
        {
            "id": n,
            "total": n if n % 2 else -n / 3,
            "email": ["ann@example.com", "nul\0", None, "=1+1"][n % 4],
            "placed": f"2026-01-{n % 28 + 1:02}",
            "tags": ["a", "b"][: n % 3],
            "address": {"city": "Oslo"},
            "items": [{"quantity": n % 7}],
        }
        for n in range(200)
    ]
    for name in ("orders", "spare"):
        (shop.folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (shop.folder / "text.csv").write_text("a,b\n1,x\n2,y\n")
    (server.lake / "results").mkdir()
    connection = {"type": "file", "uri": (server.lake / "results").as_uri()}
    server.call("POST", "/datastores", {"name": "results", "enrichment_only": True, "connection": connection})
    server.call("PATCH", f"/datastores/{SHOP}/enrichment/{RESULTS}")
    shop.run("sync")
    shop.run("profile", ai_effort="high")
    for rule, field in [("positive", "total"), ("containsEmail", "email")]:
        server.call(
            "POST", "/quality-checks", {"container_id": ORDERS, "rule": rule, "fields": [field], "description": ""}
        )
    shop.run("scan")
    server.call("POST", "/flows/actions/notifications/test", {"type": "InApp"})


class World:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.rules: list[Json] = server.call("GET", "/rule-types")

    def valid_body(self, collection: str, random: Random) -> Json:
        """What creates one more item of a collection, such as `/flows`. None if a request cannot."""
        name = f"n{time.time_ns()}"
        check = {"rule": "notNull", "description": "", "filter": f"'{name}' > ''"}
        run = {"type": random.choice(["sync", "profile", "scan"]), "datastore_id": SHOP}
        action = {"notification_type": "Webhook", "parameters": {"url": NOBODY_LISTENS}}
        bodies: dict[str, Json] = {
            "/comments": {"anomaly_id": 1, "message": name},
            "/computed-fields": {
                "name": name,
                "container_id": SPARE,
                "transformation": "customExpression",
                "properties": {"column_expression": "1 + 1"},
            },
            "/connections": random.choice(
                [
                    {"name": name, "type": "file", "uri": self.server.lake.as_uri()},
                    {"name": name, "type": "postgresql", "host": "127.0.0.1", "port": 9, "username": "a"},
                ]
            ),
            "/containers": random.choice(
                [
                    {"name": name, "datastore_id": SHOP, "glob": "*.csv"},
                    {
                        "name": name,
                        "datastore_id": SHOP,
                        "container_type": "computed_file",
                        "source_container_id": ORDERS,
                        "select_clause": "id, email",
                    },
                ]
            ),
            "/datastores": {"name": name, "connection_id": CONNECTION},
            "/flows": {"name": name, "trigger_type": "Manual", "actions": [action]},
            "/flows/actions/notifications/test": action,
            "/global-tags": {"name": name},
            "/operations/run": run,
            "/operations/schedule": {**run, "crontab": "0 0 29 2 *"},
            "/quality-check-templates": {**check, "template_locked": False},
            "/quality-checks": {**check, "container_id": ORDERS, "fields": ["id"]},
            "/teams": {"name": name},
            "/user-tokens": {"name": name},
            "/users": {"name": name, "role": "Member"},
        }
        return bodies.get(collection)

    def check_of_any_rule(self, random: Random) -> Json:
        """A rule's own example, on fields that may or may not suit it."""
        rule = random.choice(self.rules)
        fields = random.sample(FIELDS, len(rule["example"].get("fields") or []))
        return {**rule["example"], "rule": rule["name"], "container_id": ORDERS, "fields": fields, "description": ""}

    def expendable(self, collection: str, random: Random) -> Json:
        """An item whose change or loss leaves the shop, and the run's own token, as they are."""
        if (body := self.valid_body(collection, random)) is not None:
            return self.server.call("POST", collection, body)
        return (
            self.existing(collection, random, container=SPARE)
            if collection == "/fields"
            else self.existing(collection, random)
        )

    def existing(self, collection: str, random: Random, **query: object) -> Json:
        answer = self.server.call("GET", collection, size=20, **query)
        items = answer if isinstance(answer, list) else answer["items"]
        return random.choice(items) if items else {"id": 10**9, "name": "none"}
