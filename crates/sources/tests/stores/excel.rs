use std::fs::{self, File};
use std::io::Write;

use fieldwarden_sources::TableOptions;
use serde_json::json;
use zip::write::SimpleFileOptions;

use super::support::{assert_fails, container, data, folder, names, open, rows, table, types};

#[tokio::test]
async fn every_kind_of_workbook_gives_the_table_below_its_title() {
    for name in ["report.xlsx", "report-1904.xlsx", "report.xls", "report.ods"] {
        let table = open(&data(name)).await.unwrap();
        assert_eq!(
            types(&*table),
            "id: Long, zip: String, price: Double, paid: Boolean, day: Date, at: Timestamp, note: String",
            "{name}"
        );
        assert_eq!(
            rows(&*table).await,
            [
                "1|02134|2.5|true|2026-01-31|2026-01-31T08:30:15Z|café",
                "2|10001|3.0|false|1999-12-31|2026-02-01T00:00:00Z|NULL"
            ],
            "{name}"
        );
        assert_eq!((&table.detected()["skip_rows"], &table.detected()["has_header"]), (&json!(2), &json!(true)));
    }
}

#[tokio::test]
async fn number_cells_beside_typed_amounts_are_numbers_or_give_a_warning() {
    let table = open(&data("amounts.xlsx")).await.unwrap();
    assert_eq!(types(&*table), "signed: String, grouped: Double, mixed: String, unclear: String");
    assert_eq!(rows(&*table).await, ["2.5|2.5|2.5|2.125", "$1,000.25|1000.25|1,5|1,5"]);
    let warnings = table.warnings().concat();
    for warning in
        ["'signed' is read as text: it holds amounts", "'mixed' is read as text", "'unclear' mixes number cells"]
    {
        assert!(warnings.contains(warning), "{warnings}");
    }
}

#[tokio::test]
async fn each_sheet_with_data_is_a_container_and_error_cells_are_misfits() {
    let dir = tempfile::tempdir().unwrap();
    fs::copy(data("untidy.xlsx"), dir.path().join("book.xlsx")).unwrap();
    let source = folder(dir.path()).await;
    assert_eq!(names(&source).await, ["book.xlsx/Broken", "book.xlsx/Typed in"]);

    let typed = table(&source, "book.xlsx/Typed in").await;
    assert_eq!(types(&*typed), "count: Long, day: Date, mixed: String, opens: String, due date: Long");
    assert_eq!(rows(&*typed).await, ["1|2026-01-02|5|08:30:00|46024", "2|2026-01-03|n/a|17:00:05|46025"]);
    assert!(typed.warnings().concat().contains("column 'due date' is read as numbers; if they are dates"));

    let broken = table(&source, "book.xlsx/Broken").await;
    assert_eq!(rows(&*broken).await, ["1|0.5", "2|NULL|!ratio=#DIV/0!", "3|NULL|!ratio==A4/2"]);
    assert!(broken.warnings().concat().contains("column 'ratio' has #DIV/0! in place of a value, first in row 3"));

    let def = container(&source, "book.xlsx/Typed in", json!({"null_values": ["n/a"]})).await;
    let with_nulls = source.table(&def, &TableOptions::default()).await.unwrap();
    assert!(types(&*with_nulls).contains("mixed: Long"));
}

#[tokio::test]
async fn what_is_no_workbook_or_unpacks_without_end_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.xlsx");
    fs::write(&path, "<html><table></table></html>").unwrap();
    assert_fails(open(&path).await, "it is not a workbook");
    fs::write(&path, &fs::read(data("report.xlsx")).unwrap()[..3000]).unwrap();
    assert_fails(open(&path).await, "the workbook cannot be opened");

    // Copies of one packed part, which spares packing 300 MiB.
    let mut one = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    one.start_file("part", SimpleFileOptions::default().compression_level(Some(6))).unwrap();
    one.write_all(&vec![b' '; 10 << 20]).unwrap();
    let (mut one, mut all) = (one.finish_into_readable().unwrap(), zip::ZipWriter::new(File::create(&path).unwrap()));
    (0..30).for_each(|n| all.raw_copy_file_rename(one.by_index(0).unwrap(), format!("xl/part{n}.xml")).unwrap());
    all.finish().unwrap();
    assert_fails(open(&path).await, "decompresses to more than the limit");
}
