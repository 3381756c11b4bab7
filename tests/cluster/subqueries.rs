//! Subqueries of every shape, over several files, against the verdicts that Spark gave.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};

use super::{Cluster, add_expression};
use crate::harness::{Datastore, id};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../spark-sql/tests/data").join(name)
}

/// Tries every fourth, or with `FIELDWARDEN_TEST_ALL_SUBQUERIES` all.
#[test]
fn executors_give_sparks_verdicts() {
    let cluster = Cluster::start("0");
    let shop = Datastore::new(&cluster.server);
    for (table, rows) in [("orders", 14), ("customers", 4)] {
        let file = ParquetRecordBatchReaderBuilder::try_new(File::open(data(&format!("{table}.parquet"))).unwrap());
        for (part, batch) in file.unwrap().with_batch_size(rows).build().unwrap().enumerate() {
            shop.write_batch(&format!("{table}/part-{part}.parquet"), &batch.unwrap());
        }
    }
    shop.catalogue();
    let text = ["conditions.jsonl", "expressions.jsonl"].map(|name| fs::read_to_string(data(name)).unwrap()).concat();
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases =
        cases.filter(|case| case["rejected"] != true && case["expression"].as_str().unwrap().contains("SELECT"));
    let step = if std::env::var_os("FIELDWARDEN_TEST_ALL_SUBQUERIES").is_some() { 1 } else { 4 };
    let mut checks = BTreeMap::new();
    for (number, case) in cases.step_by(step).enumerate() {
        let expression = case["expression"].as_str().unwrap().replace("customers.parquet", "customers");
        let check = add_expression(&shop, "orders", number, &expression);
        checks.insert(id(&check), (case, Vec::new()));
    }

    let scan = cluster.with_all_executors(|| shop.attempt("scan", json!({})));
    for anomaly in shop.anomalies("") {
        let row = shop.source_rows(&anomaly)[0]["id"].as_u64().unwrap();
        for failed in anomaly["failed_checks"].as_array().unwrap() {
            checks.get_mut(&id(&failed["quality_check"])).unwrap().1.push(row);
        }
    }
    let mut mistakes = Vec::new();
    for (check, (case, mut failing)) in checks {
        failing.sort_unstable();
        if json!(failing) != case["false_ids"] {
            mistakes.push(format!("check {check} fails on {failing:?}: {case}"));
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
    // Each plan that stays with the worker has a line. Three of the cases do, and none is among every fourth.
    let stayed = scan["message"].as_str().unwrap_or_default();
    assert_eq!(stayed.lines().count(), if step == 1 { 3 } else { 0 }, "{stayed}");
}
