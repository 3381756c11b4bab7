"""TPC-H rows with rare faults, spread so that nearly every row group holds one. Scale 1 is 6 million line items."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb

from loopback import Json


@dataclass(frozen=True)
class Workload:
    file: str
    suite: str

    def cases(self) -> list[Json]:
        """Each has the `check`, and the SQL for which a row `fails` it."""
        lines = (Path(__file__).parent / "suites" / f"{self.suite}.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def checks(self) -> list[Json]:
        return [case["check"] for case in self.cases()]


WORKLOADS = {
    "flat": Workload("lineitem.parquet", "flat"),
    "nested": Workload("orders.parquet", "nested"),
    "csv": Workload("lineitem.csv", "flat"),
    "json": Workload("orders.json", "nested"),
    "profile": Workload("lineitem.parquet", "flat"),
}


def rare(salt: int) -> str:
    """Holds for about one line item in 50,000, the same on every run."""
    return f"(l_orderkey * 7919 + l_linenumber * 104729 + {salt} * 1237) % 50021 = 0"


LINEITEM = f"""
SELECT * REPLACE (
    CASE WHEN {rare(1)} THEN -l_quantity ELSE l_quantity END AS l_quantity,
    CASE WHEN {rare(2)} THEN 0.55::DECIMAL(15,2) ELSE l_discount END AS l_discount,
    CASE WHEN {rare(3)} THEN 'DRONE' ELSE l_shipmode END AS l_shipmode,
    CASE WHEN {rare(4)} THEN NULL ELSE l_suppkey END AS l_suppkey,
    CASE WHEN {rare(5)} THEN l_shipdate - 3 ELSE l_receiptdate END AS l_receiptdate,
    CASE WHEN {rare(6)} THEN 'see #' || l_comment ELSE l_comment END AS l_comment)
FROM raw
"""

ORDER_KEYS = 6_000_000
"""The range of the order keys at scale 1."""


def orders(first: int, last: int) -> str:
    return f"""
WITH items AS (
    SELECT l_orderkey,
        list({{'sku': CASE WHEN {rare(7)} THEN 'sku?' ELSE 'SKU-' END
                      || lpad((l_partkey % 10000)::VARCHAR, 4, '0'),
              'quantity': l_quantity::INTEGER,
              'price': (l_extendedprice / abs(l_quantity))::DOUBLE,
              'note': l_comment}} ORDER BY l_linenumber) AS line_items,
        list(lower(l_shipmode) ORDER BY l_linenumber) FILTER (l_linenumber <= 3) AS tags
    FROM lineitem WHERE l_orderkey BETWEEN {first} AND {last} GROUP BY l_orderkey)
SELECT o_orderkey AS order_id, o_orderstatus AS status, o_orderdate AS placed_on,
    {{'name': 'Customer ' || o_custkey,
     'country': CASE WHEN o_orderkey % 50021 = 7 THEN 'XX'
                     ELSE ['CA', 'DE', 'GB', 'IN', 'JP', 'US'][o_custkey % 6 + 1] END,
     'email': 'c' || o_custkey || CASE WHEN o_orderkey % 50021 = 9 THEN ' at ' ELSE '@' END
              || 'example.com'}} AS customer,
    line_items, tags
FROM raw JOIN items ON l_orderkey = o_orderkey WHERE o_orderkey BETWEEN {first} AND {last} ORDER BY o_orderkey
"""


@dataclass(frozen=True)
class Data:
    """A folder in which each data set is written when it is first asked for."""

    folder: Path

    def of(self, workload: str, scale: int = 1) -> Path:
        file = WORKLOADS[workload].file
        path = self.folder / f"scale-{scale}" / file
        if path.exists():
            return path
        if file == "lineitem.parquet":
            return self._from_tpch(path, "lineitem", scale, [LINEITEM], {})
        if file == "orders.parquet":
            # In slices, since DuckDB builds its lists in memory.
            slices = [orders(n * ORDER_KEYS + 1, (n + 1) * ORDER_KEYS) for n in range(scale)]
            return self._from_tpch(path, "orders", scale, slices, {"lineitem": self.of("flat", scale)})
        return self.write(path, "FROM rows", {"rows": self.of(WORKLOADS[workload].suite, scale)})

    def write(self, name: Path | str, query: str, views: dict[str, Path] | None = None, options: str = "") -> Path:
        """The query's rows, in the format of the name's extension."""
        path = self.folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f"partial-{path.name}")
            shutil.rmtree(partial, ignore_errors=True)
            with duckdb.connect(config={"temp_directory": str(self.folder / "spill")}) as db:
                db.sql("SET enable_progress_bar = false")
                for view, source in (views or {}).items():
                    db.read_parquet(str(source)).create_view(view)
                db.execute(f"COPY ({query}) TO ? {options}", [str(partial)])
            partial.rename(path)
        return path

    def _from_tpch(self, path: Path, table: str, scale: int, queries: list[str], views: dict[str, Path]) -> Path:
        raw = self.folder / "raw"
        shutil.rmtree(raw, ignore_errors=True)
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", str(scale), f"--tables={table}", f"--output-dir={raw}"], check=True)
        views = {**views, "raw": raw / f"{table}.parquet"}
        if len(queries) == 1:
            self.write(path, queries[0], views)
        else:
            for number, query in enumerate(queries):
                self.write(raw / f"slice-{number:03}.parquet", query, views)
            self.write(path, "FROM slices", {"slices": raw / "slice-*.parquet"})
        shutil.rmtree(raw)
        return path
