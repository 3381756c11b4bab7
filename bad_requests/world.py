"""Things for generated requests to refer to, and a valid body for each kind of request."""

import json
import time
from dataclasses import dataclass
from random import Random

from loopback import ApiError, Datastore, Json, Server

FIELDS = ["id", "total", "email", "placed", "tags", "address.city", "items.quantity"]
NOBODY_LISTENS = "http://127.0.0.1:9/hook"


@dataclass
class Shop:
    """The ids of a datastore that has been profiled and scanned. Requests read `orders`, and may change `spare`."""

    id: int
    connection: int
    results: int
    orders: int
    spare: int
    anomaly: int


def build_shop(server: Server) -> Shop:
    name = f"shop{time.time_ns()}"
    shop = Datastore(server, name)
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
    for container in ("orders", "spare"):
        (shop.folder / f"{container}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (shop.folder / "text.csv").write_text("a,b\n1,x\n2,y\n")
    folder = server.lake / f"{name}-results"
    folder.mkdir()
    store = {"name": folder.name, "enrichment_only": True, "connection": {"type": "file", "uri": folder.as_uri()}}
    results = server.call("POST", "/datastores", store)["id"]
    server.call("PATCH", f"/datastores/{shop.id}/enrichment/{results}")
    shop.run("sync")
    shop.run("profile", ai_effort="high")
    orders, spare, _ = sorted(container["id"] for container in server.every("/containers", datastore=shop.id))
    for rule, field in [("positive", "total"), ("containsEmail", "email")]:
        server.call(
            "POST", "/quality-checks", {"container_id": orders, "rule": rule, "fields": [field], "description": ""}
        )
    shop.run("scan")
    server.call("POST", "/flows/actions/notifications/test", {"type": "InApp"})
    connection = server.call("GET", f"/datastores/{shop.id}")["connection_id"]
    anomaly = server.call("GET", "/anomalies", datastore=shop.id)["items"][0]["id"]
    return Shop(shop.id, connection, results, orders, spare, anomaly)


class World:
    def __init__(self, server: Server, shop: Shop) -> None:
        self.server = server
        self.shop = shop
        self.rules: list[Json] = server.call("GET", "/rule-types")

    def valid_body(self, collection: str, random: Random) -> Json:
        """What creates one more item of a collection, such as `/flows`. None if a request cannot."""
        name, shop = f"n{time.time_ns()}", self.shop
        check = {"rule": "notNull", "description": "", "filter": f"'{name}' > ''"}
        run = {"type": random.choice(["sync", "profile", "scan"]), "datastore_id": shop.id}
        action = {"notification_type": "Webhook", "parameters": {"url": NOBODY_LISTENS}}
        bodies: dict[str, Json] = {
            "/comments": {"anomaly_id": shop.anomaly, "message": name},
            "/computed-fields": {
                "name": name,
                "container_id": shop.spare,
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
                    {"name": name, "datastore_id": shop.id, "glob": "*.csv"},
                    {
                        "name": name,
                        "datastore_id": shop.id,
                        "container_type": "computed_file",
                        "source_container_id": shop.orders,
                        "select_clause": "id, email",
                    },
                ]
            ),
            "/datastores": {"name": name, "connection_id": shop.connection},
            "/flows": {"name": name, "trigger_type": "Manual", "actions": [action]},
            "/flows/actions/notifications/test": action,
            "/global-tags": {"name": name},
            "/operations/run": run,
            "/operations/schedule": {**run, "crontab": "0 0 29 2 *"},
            "/quality-check-templates": {**check, "template_locked": False},
            "/quality-checks": {**check, "container_id": shop.orders, "fields": ["id"]},
            "/teams": {"name": name},
            "/user-tokens": {"name": name},
            "/users": {"name": name, "role": "Member"},
        }
        return bodies.get(collection)

    def check_of_any_rule(self, random: Random) -> Json:
        """A rule's own example, on fields that may or may not suit it."""
        rule = random.choice(self.rules)
        fields = random.sample(FIELDS, len(rule["example"].get("fields") or []))
        own = {"rule": rule["name"], "container_id": self.shop.orders, "fields": fields, "description": ""}
        return {**rule["example"], **own}

    def expendable(self, collection: str, random: Random) -> Json:
        """An item whose change or loss leaves the run's own token as it is."""
        try:
            item = self._made_or_found(collection, random)
        except ApiError:
            item = None
        if item is None:
            # Earlier requests have deleted or excluded what it needs, or filled the shop's queue.
            self.shop = build_shop(self.server)
            item = self._made_or_found(collection, random)
        return item

    def _made_or_found(self, collection: str, random: Random) -> Json:
        if (body := self.valid_body(collection, random)) is not None:
            return self.server.call("POST", collection, body)
        items = self._listed(collection, **({"container": self.shop.spare} if collection == "/fields" else {}))
        return random.choice(items) if items else None

    def existing(self, collection: str, random: Random) -> Json:
        return random.choice(self._listed(collection) or [{"id": 10**9, "name": "none"}])

    def _listed(self, collection: str, **query: object) -> list[Json]:
        answer = self.server.call("GET", collection, size=20, **query)
        items: list[Json] = answer if isinstance(answer, list) else answer["items"]
        return items
