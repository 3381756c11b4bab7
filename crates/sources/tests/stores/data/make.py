"""Writes the files in this folder with other programs' writers.

Needs: pip install deltalake pyarrow openpyxl xlsxwriter xlwt odfpy
"""

import datetime as dt
import decimal
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import deltalake
import odf.opendocument
import odf.table
import odf.text
import openpyxl
import pyarrow as pa
import pyarrow.orc
import xlsxwriter
import xlwt

HERE = Path(__file__).parent

# A title, an empty row, and a table that starts in the second column and has an empty row in it.
REPORT: list[list[Any]] = [
    ["Orders in January"],
    [],
    [None, "id", "zip", "price", "paid", "day", "at", "note"],
    [None, 1, "02134", 2.5, True, dt.date(2026, 1, 31), dt.datetime(2026, 1, 31, 8, 30, 15), "café"],
    [],
    [None, 2, "10001", 3, False, dt.date(1999, 12, 31), dt.datetime(2026, 2, 1), None],
]


def write_xlsx(name: str, options: dict[str, bool]) -> None:
    book = xlsxwriter.Workbook(HERE / name, {"default_date_format": "yyyy-mm-dd hh:mm", **options})
    sheet = book.add_worksheet()
    for number, row in enumerate(REPORT):
        sheet.write_row(number, 0, row)
    book.close()


def write_xls() -> None:
    book = xlwt.Workbook()
    sheet, dates = book.add_sheet("Orders"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for number, row in enumerate(REPORT):
        for column, value in enumerate(row):
            if value is not None:
                sheet.write(number, column, value, dates if isinstance(value, dt.date) else xlwt.Style.default_style)
    book.save(HERE / "report.xls")


def ods_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return odf.table.TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    if isinstance(value, (int, float)):
        return odf.table.TableCell(valuetype="float", value=value)
    if isinstance(value, dt.date):
        return odf.table.TableCell(valuetype="date", datevalue=value.isoformat())
    if value is None:
        return odf.table.TableCell()
    cell = odf.table.TableCell(valuetype="string")
    cell.addElement(odf.text.P(text=value))
    return cell


def write_ods() -> None:
    book, table = odf.opendocument.OpenDocumentSpreadsheet(), odf.table.Table(name="Orders")
    for values in REPORT:
        row = odf.table.TableRow()
        for value in values or [None]:
            row.addElement(ods_cell(value))
        table.addElement(row)
    book.spreadsheet.addElement(table)
    book.save(str(HERE / "report.ods"))


def write_untidy() -> None:
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    typed, broken = book.create_sheet("Typed in"), book.create_sheet("Broken")
    typed.append(["count", "day", "mixed", "opens", "due date"])
    typed.append([1, dt.date(2026, 1, 2), 5, dt.time(8, 30), 46024])
    typed.append(["2", "2026-01-03", "n/a", dt.time(17, 0, 5), 46025])
    broken.append(["id", "ratio"])
    for row in ([1, 0.5], [2, "#DIV/0!"], [3, "=A4/2"]):
        broken.append(row)
    book.save(HERE / "untidy.xlsx")


def write_amounts() -> None:
    book = openpyxl.Workbook()
    book.active.append(["signed", "grouped", "mixed", "unclear"])
    book.active.append([2.5, 2.5, 2.5, 2.125])
    book.active.append(["$1,000.25", "1,000.25", "1,5", "1,5"])
    book.save(HERE / "amounts.xlsx")


def write_orc() -> None:
    item = pa.struct([("sku", pa.string()), ("sent", pa.timestamp("us"))])
    far = dt.datetime(9999, 12, 31, 23, 59, 59)
    columns = {
        "id": pa.array([1, 2, 3], pa.int32()),
        "total": pa.array([decimal.Decimal("12345678901234567890.25"), None, 0], pa.decimal128(25, 2)),
        "until": pa.array([far, None, dt.datetime(1969, 12, 31, 23, 59, 58)], pa.timestamp("us")),
        "exact": pa.array([1_700_000_000_123_456_789, None, None], pa.timestamp("ns", "UTC")),
        "items": pa.array([[{"sku": "a", "sent": far}, None], None, []], pa.list_(item)),
        "tags": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int64())),
    }
    for codec in ("uncompressed", "zlib", "snappy", "lz4", "zstd"):
        pyarrow.orc.write_table(pa.table(columns), HERE / f"nested-{codec}.orc", compression=codec)
    many = pa.table({"id": range(30_000), "name": [f"n{number // 1000}" for number in range(30_000)]})
    pyarrow.orc.write_table(many, HERE / "stripes.orc", stripe_size=1, batch_size=10_000)


def write_early_orc() -> None:
    """Times around 1970 in every kind of run, each beside its microseconds."""
    second = 10**9
    shapes: list[Callable[[int], int]] = [
        lambda n: -second // 2,
        lambda n: -(n**3 * 7919 % 10**12),
        lambda n: -86_400 * second - n * n * 1001,
        lambda n: (n - 300) * 1_000_003_000,
        lambda n: -(n * 37 % 100 + (n % 50 == 0) * 10**8) * second - second // 4,
        lambda n: -(n // 4) * second - 999_999_000 // 10 ** (n // 4 % 9),
    ]
    nanos = [None if n % 70 == 0 else shape(n) for shape in shapes for n in range(600)]
    columns = {
        "micros": pa.array([time and time // 1000 for time in nanos], pa.int64()),
        "at": pa.array(nanos, pa.timestamp("ns")),
        "all": pa.array([[time] for time in nanos], pa.list_(pa.timestamp("ns", "UTC"))),
    }
    for version, codec in (("0.11", "uncompressed"), ("0.12", "zstd")):
        pyarrow.orc.write_table(
            pa.table(columns), HERE / f"early-{version}.orc", file_version=version, compression=codec
        )


def write_delta() -> None:
    """Partitioned, with a delete, a checkpoint, and a column that only later files have."""
    folder = HERE / "sales"
    shutil.rmtree(folder, ignore_errors=True)
    first = pa.table({"id": [1, 2, 3, 4], "city": ["São Paulo", "São Paulo", "a/b=c", None]})
    deltalake.write_deltalake(folder, first, partition_by=["city"])
    deltalake.DeltaTable(folder).delete("id = 2")
    deltalake.DeltaTable(folder).create_checkpoint()
    later = pa.table({"id": [5], "city": ["Oslo"], "vip": [True]})
    deltalake.write_deltalake(folder, later, mode="append", schema_mode="merge")


if __name__ == "__main__":
    write_xlsx("report.xlsx", {})
    write_xlsx("report-1904.xlsx", {"date_1904": True, "constant_memory": True})
    write_xls()
    write_ods()
    write_untidy()
    write_amounts()
    write_orc()
    write_early_orc()
    write_delta()
