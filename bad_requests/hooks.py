"""Steers generated requests past the first refusal: a random id is a 404, and a random body a 422 at its first key.

Schemathesis loads this module, and checks the answers.
"""

import json
import os
import re
import zlib
from pathlib import Path
from random import Random
from typing import Any

import schemathesis

from bad_requests.world import Shop, World
from loopback import Json, Server

server = Server(os.environ["SERVER_URL"], os.environ["SERVER_TOKEN"], Path(os.environ["SERVER_LAKE"]), 0)
world = World(server, Shop(**json.loads(os.environ["SERVER_SHOP"])))

Case = Any  # `schemathesis.Case`, which is not installed for type checking.

AWKWARD: list[Json] = [
    *("", " ", "\0", "a\0b", "\U0001f600" * 300, "'; --", "%", "\\", "..", "{{", "NaN", "0000-00-00", "+262142-12-31"),
    *(0, -1, 2**31, 2**32, 2**63 - 1, -(2**63), 2**64, 1e308, -1e308, 5e-324),
    *(None, True, [], [None], [[]], {}, {"\0": "\0"}),
]
# Routes that take the items, or the body, of another.
LISTED_AT = {
    "/computed-fields": "/containers",
    "/operations/abort": "/operations",
    "/operations/rerun": "/operations",
    "/operations/run": "/operations",
    "/quality-check-templates": "/quality-checks",
    "/user-notifications/acknowledge": "/user-notifications",
}


def before_call(_context: object, case: Case, _arguments: object) -> None:
    # From the request itself, so that a seed repeats a run.
    random = Random(zlib.crc32(ascii((case.method, case.path, case.path_parameters, case.query, case.body)).encode()))
    route = case.path.removeprefix("/api")
    collection = re.sub(r"/\{.*", "", route)
    _steer_path(case, collection, random)
    if random.random() < 0.2:
        return
    if case.query:
        case.query = _with_known_ids(_some_keys(case.query, random) | _required(case))
    if isinstance(case.body, list):
        case.body = [_bulk_item(item, collection, random) for item in case.body[:2]]
    elif isinstance(case.body, dict):
        case.body = _body(case.body, case.method, route, random)


def _steer_path(case: Case, collection: str, random: Random) -> None:
    for key, value in list((case.path_parameters or {}).items()):
        # A small number is an item that the rest of the run needs, such as its own user.
        is_needed = re.fullmatch(r"\+?0*\d\d?", str(value)) and case.method != "GET"
        if key == "enrichment_id":
            case.path_parameters[key] = random.choice([value, world.shop.results])
        elif is_needed or random.random() < 0.8:
            case.path_parameters[key] = _item(case.method, collection, random)[key]


def _item(method: str, collection: str, random: Random) -> Json:
    if (
        method == "GET"
        or collection.startswith(("/operations/", "/user-notifications"))
        and "schedule" not in collection
    ):
        return world.existing(LISTED_AT.get(collection, collection), random)
    return world.expendable(collection, random)


def _bulk_item(item: Json, collection: str, random: Random) -> Json:
    if not isinstance(item, dict):
        return item
    return _some_keys(item, random) | {"id": world.expendable(collection, random)["id"]}


def _body(generated: dict[str, Json], method: str, route: str, random: Random) -> Json:
    if route == "/containers/validate":
        inner = generated.get("container")
        return {"container": _body(inner if isinstance(inner, dict) else {}, method, "/containers", random)}
    valid = (
        world.valid_body(route.replace("/datastores/connection", "/datastores"), random) if method == "POST" else None
    )
    if route in ("/quality-checks", "/quality-checks/dry-run", "/quality-checks/validate"):
        valid = world.check_of_any_rule(random)
    body = (valid or {}) | _with_known_ids(_some_keys(generated, random))
    return _with_awkward_value(body, random) if body and random.random() < 0.4 else body


def _required(case: Case) -> dict[str, Json]:
    return {key: 0 for key in ("datastore", "enrich_datastore_id") if "/export/" in case.path}


def _some_keys(generated: dict[str, Json], random: Random) -> dict[str, Json]:
    return dict(random.sample(list(generated.items()), min(len(generated), random.randint(0, 3))))


def _with_known_ids(values: dict[str, Json]) -> dict[str, Json]:
    shop = world.shop
    ids = {
        "datastore": shop.id,
        "container": shop.orders,
        "source_container": shop.orders,
        "enrich_datastore": shop.results,
        "connection": shop.connection,
    }

    def known(key: str, value: Json) -> Json:
        found = ids.get(key.removesuffix("_id"))
        return found if found and isinstance(value, int) else value

    return {key: known(key, value) for key, value in values.items()}


def _with_awkward_value(value: Json, random: Random) -> Json:
    """A copy in which one value, at any depth, is replaced."""
    if isinstance(value, dict) and value:
        # The engine validates `properties` by rule, and the API's description does not say how.
        key = "properties" if value.get("properties") and random.random() < 0.7 else random.choice(list(value))
        return value | {key: _with_awkward_value(value[key], random)}
    if isinstance(value, list) and value and random.random() < 0.8:
        return [_with_awkward_value(value[0], random), *value[1:]]
    return random.choice(AWKWARD)


schemathesis.hook(before_call)
