//! What users are told from one operation to the next.

mod broken;
mod caveats;
mod change;
mod history;
mod incremental;
mod month;
mod reprofiling;
mod runaway;
mod sync;
pub mod wide_rows;

use serde_json::{Value, json};

use crate::harness::{Datastore, id, server};

/// A container `t` of part files with one column `n`, and a check that `n` is positive.
struct Numbers {
    datastore: Datastore,
    container: i64,
    check: Value,
}

impl Numbers {
    fn new(parts: &[&[i64]]) -> Self {
        let mut numbers = Self { datastore: Datastore::new(server()), container: 0, check: Value::Null };
        parts.iter().enumerate().for_each(|(part, values)| numbers.write(part, values));
        numbers.catalogue();
        numbers.container = numbers.container("t");
        numbers.check = numbers.add(json!({"rule": "positive"}));
        numbers
    }

    fn write(&self, part: usize, values: &[i64]) {
        self.write_rows(&Self::file(part), values.iter().map(|n| json!({"n": n})).collect());
    }

    fn file(part: usize) -> String {
        format!("t/part-{part:05}.parquet")
    }

    /// A check on `n`.
    fn add(&self, mut check: Value) -> Value {
        check.as_object_mut().unwrap().entry("fields").or_insert(json!(["n"]));
        self.add_check(self.container, check)
    }

    fn edit(&self, check: &Value, changes: Value) {
        self.client.put(&format!("/quality-checks/{}", id(check)), changes);
    }

    fn incremental(&self) -> Value {
        self.run("scan", json!({"incremental": true}))
    }

    fn is_passing(&self) -> Option<bool> {
        self.check(&self.check)["is_passing"].as_bool()
    }

    fn caveats(&self) -> Value {
        self.check(&self.check)["caveats"].take()
    }

    /// Every anomaly, oldest first: its row's `n` or for a Shape anomaly its count, and its status.
    fn told(&self) -> Vec<String> {
        let describe = |anomaly: &Value| {
            let status = anomaly["status"].as_str().unwrap();
            match anomaly["type"].as_str() {
                Some("record") => format!("{} {status}", self.source_rows(anomaly)[0]["n"]),
                _ => format!("shape of {} {status}", anomaly["anomalous_records_count"]),
            }
        };
        self.anomalies("archived=include").iter().map(describe).collect()
    }

    /// Archives the anomaly at this position of [`Numbers::told`].
    fn archive(&self, position: usize, status: &str) {
        let anomaly = id(&self.anomalies("archived=include")[position]);
        self.client.delete(&format!("/anomalies/{anomaly}?archive=true&status={status}"));
    }
}

impl std::ops::Deref for Numbers {
    type Target = Datastore;

    fn deref(&self) -> &Datastore {
        &self.datastore
    }
}

fn said(operation: &Value) -> &str {
    operation["message"].as_str().unwrap_or_default()
}

/// The ids of an anomaly's failed checks.
fn check_ids(anomaly: &Value) -> Vec<i64> {
    anomaly["failed_checks"].as_array().unwrap().iter().map(|failed| id(&failed["quality_check"])).collect()
}
