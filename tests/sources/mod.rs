//! The same data gives the same anomalies wherever it lives.
//!
//! The ignored tests need the servers of `.ci/services`.

mod buckets;
mod credentials;
mod databases;
mod delta;
mod mock;
mod read_once;
#[path = "../../crates/fieldwarden/src/commands/demo/shop.rs"]
mod shop;

use serde_json::{Value, json};

use crate::harness::{Client, Datastore, id, message, unique};

/// One of the variables that `.ci/services` sets.
pub fn service(name: &str) -> String {
    std::env::var(format!("FIELDWARDEN_TEST_{name}")).expect("run eval \"$(.ci/services start)\" first")
}

/// A name that no earlier run has left on the servers.
pub fn fresh_name() -> String {
    format!("t{:x}", rand::random::<u64>())
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// A new connection, and a datastore on it with the keys of `place`.
fn connect(client: &Client, mut connection: Value, mut place: Value) -> Datastore {
    connection["name"] = json!(unique("source"));
    (place["name"], place["connection_id"]) =
        (connection["name"].clone(), json!(id(&client.post("/connections", connection))));
    Datastore { client: client.clone(), id: id(&client.post("/datastores", place)), folder: Default::default() }
}

fn test_connection(datastore: &Datastore) -> Value {
    datastore.client.post(&format!("/datastores/{}/connection", datastore.id), Value::Null)
}

/// Takes a container from sync to scan, and gives each anomaly's message and rows.
fn findings(datastore: &Datastore, container: &str, checks: &[Value]) -> Vec<(String, Vec<Value>)> {
    assert_eq!(test_connection(datastore)["connected"], true, "{}", test_connection(datastore));
    datastore.catalogue();
    let container = datastore.container(container);
    for check in checks {
        datastore.add_check(container, check.clone());
    }
    let scan = datastore.scan();
    assert_eq!((&scan["verdict"], &scan["message"]), (&json!("failed"), &Value::Null));
    let finding = |anomaly: &Value| (message(anomaly).to_owned(), datastore.source_rows(anomaly));
    let mut findings: Vec<_> = datastore.anomalies("").iter().map(finding).collect();
    findings.sort_by_key(|(message, rows)| (message.clone(), json!(rows).to_string()));
    findings
}
