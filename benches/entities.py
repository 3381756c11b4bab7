"""How long entityResolution takes on many company names, and how many planted misspellings it finds.

Usage: python3 -m benches.entities target/release/fieldwarden
"""

import argparse
import json
import random
import string
import time

from loopback import Datastore, serving

SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
ENDINGS = ["Ltd", "Inc", "GmbH", "Group", "Foods", "Motors"]
NAMES_PER_MISSPELLING = 100
THRESHOLD = 0.9


def company(chance: random.Random) -> str:
    words = ["".join(chance.choices(SYLLABLES, k=chance.randint(3, 5))).title() for _ in range(2)]
    return " ".join([*words, chance.choice(ENDINGS)])


def misspelt(name: str, chance: random.Random) -> str:
    at = chance.randrange(len(name))
    return name[:at] + chance.choice(string.ascii_lowercase) + name[at + 1 :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--names", type=int, default=100_000)
    options = parser.parse_args()
    chance = random.Random(1)
    planted = options.names // NAMES_PER_MISSPELLING
    names = [company(chance) for _ in range(options.names - planted)]
    originals = chance.sample(range(len(names)), planted)
    pairs = [(original, len(names) + copy) for copy, original in enumerate(originals)]
    names += [misspelt(names[original], chance) for original in originals]

    with serving(options.binary) as server:
        datastore = Datastore(server, "companies")
        rows = (json.dumps({"id": number, "name": name}) + "\n" for number, name in enumerate(names))
        (datastore.folder / "companies.jsonl").write_text("".join(rows))
        datastore.run("sync")
        properties = {
            "distinct_field_name": "id",
            "composite_match_threshold": THRESHOLD,
            "target_fields": [{"upickle_type": "StringTargetField", "field_name": "name"}],
        }
        container = server.every("/containers", datastore=datastore.id)[0]
        check = {"container_id": container["id"], "description": "One id for each company", "rule": "entityResolution"}
        server.call("POST", "/quality-checks", {**check, "properties": properties})
        start = time.perf_counter()
        scan = datastore.run("scan", enrichment_source_record_limit=len(names))
        seconds = time.perf_counter() - start
        if scan["verdict"] != "failed":
            raise SystemExit(f"The verdict is {scan['verdict']}: {scan['message']}")
        anomaly = server.every("/anomalies", datastore=datastore.id)[0]
        answer = server.call("GET", f"/anomalies/{anomaly['id']}/source-record", limit=len(names))

    entity = {row["id"]: row["_qualytics_entity_id"] for row in json.loads(answer["source_record"])}
    found = sum(original in entity and entity[original] == entity.get(copy) for original, copy in pairs)
    others = len(entity) - 2 * found
    print(
        f"{len(names)} names in {seconds:.1f} s: {found} of {planted} misspellings found, {others} other names matched"
    )


if __name__ == "__main__":
    main()
