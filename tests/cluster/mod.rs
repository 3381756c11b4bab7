//! A scheduler and executors as processes of their own give what a worker gives alone.

mod faults;
mod results;
mod runaway;
mod shop;
mod subqueries;

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Client, Datastore, Process, Server, id, unique, wait_for, without_settings};

const LOG: &str = "info,sqlx=warn,fieldwarden_cluster=debug,fieldwarden_engine=debug";

struct Cluster {
    // In the order in which they stop.
    executors: Vec<Process>,
    server: Server,
    scheduler: Scheduler,
}

struct Scheduler {
    process: Process,
    address: String,
    logs: TempDir,
}

fn cluster_command(arguments: &[&str]) -> Command {
    let mut command = without_settings(env!("CARGO_BIN_EXE_fieldwarden-cluster"));
    command.args(arguments);
    command
}

impl Scheduler {
    /// It logs every plan.
    fn start(listen: &str) -> Self {
        let logs = tempfile::tempdir().unwrap();
        let command = cluster_command(&["scheduler", "--listen", listen, "--executor-timeout", "6", "--log", "info"]);
        let process = Process::spawn(command, &logs.path().join("scheduler.log"));
        Self { address: process.wait_for_log(" listening on "), process, logs }
    }

    fn status(&self) -> Value {
        let http = Client::new(String::new(), String::new()).http;
        http.get(format!("http://{}/status", self.address)).send().unwrap().json().unwrap()
    }

    fn wait_for_executors(&self, count: usize) {
        wait_for("the executors", || (self.status()["executors"].as_array().unwrap().len() == count).then_some(()));
    }

    /// One with a single thread, on this server's database.
    fn executor(&self, server: &Server) -> Process {
        self.executor_with(server, &[])
    }

    fn executor_with(&self, server: &Server, flags: &[&str]) -> Process {
        let mut command = cluster_command(&["executor", "--scheduler", &self.address, "--threads", "1", "--log", LOG]);
        command.arg("--data-dir").arg(&server.data_dir).arg("--allow-dir").arg(&server.lake).args(flags);
        Process::spawn(command, &self.logs.path().join(unique("executor.log")))
    }
}

impl Cluster {
    /// With two executors.
    fn start(threshold: &str) -> Self {
        let scheduler = Scheduler::start("127.0.0.1:0");
        let flags = ["--scheduler", &scheduler.address, "--cluster-threshold", threshold, "--log", LOG];
        let server = Server::start_with("state", &flags);
        let executors = vec![scheduler.executor(&server), scheduler.executor(&server)];
        scheduler.wait_for_executors(2);
        Self { executors, server, scheduler }
    }

    /// How many each executor has finished.
    fn tasks_done(&self) -> Vec<usize> {
        self.executors.iter().map(|executor| executor.log().matches("task done").count()).collect()
    }

    /// Does `work`, and requires that each executor had a part in it.
    #[track_caller]
    fn with_all_executors<T>(&self, work: impl FnOnce() -> T) -> T {
        let (before, result, after) = (self.tasks_done(), work(), self.tasks_done());
        assert!(before.iter().zip(&after).all(|(before, after)| after > before), "from {before:?} to {after:?} tasks");
        result
    }
}

/// All that a user sees of the open anomalies, without ids and times.
fn findings(datastore: &Datastore) -> Vec<String> {
    let finding = |anomaly: &Value| {
        let failed = anomaly["failed_checks"].as_array().unwrap().iter();
        let failed: Vec<_> = failed.map(|failed| json!([failed["message"], failed["locations"]])).collect();
        let (count, row) = (&anomaly["anomalous_records_count"], &anomaly["partition"]["row"]);
        json!([failed, count, row, datastore.source_rows(anomaly)]).to_string()
    };
    let mut findings: Vec<_> = datastore.anomalies("").iter().map(finding).collect();
    findings.sort();
    findings
}

/// Every figure of the latest profile of each field.
fn figures(datastore: &Datastore) -> Vec<Value> {
    let mut containers = datastore.containers();
    containers.sort_by_key(|container| container["name"].to_string());
    let of = |container: &Value| datastore.client.every(&format!("/containers/{}/field-profiles", id(container)));
    let mut profiles: Vec<_> = containers.iter().flat_map(of).collect();
    profiles.iter_mut().for_each(forget_ids);
    profiles
}

fn forget_ids(value: &mut Value) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(forget_ids),
        Value::Object(members) => {
            members.retain(|key, _| !(key == "id" || key == "created" || key.ends_with("_id")));
            members.values_mut().for_each(forget_ids);
        }
        _ => {}
    }
}

/// What an operation says of itself.
fn summary(operation: &Value) -> Value {
    json!([operation["result"], operation["verdict"], operation["message"], operation["status"]])
}

#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(on_cluster: &[T], alone: &[T]) {
    on_cluster.iter().zip(alone).for_each(|(on_cluster, alone)| assert_eq!(on_cluster, alone));
    assert_eq!(on_cluster.len(), alone.len());
}

/// Its filter keeps every row, and by `number` keeps checks on the same fields from overlapping.
fn add_expression(datastore: &Datastore, container: &str, number: usize, expression: &str) -> Value {
    let check = json!({"rule": "satisfiesExpression", "filter": format!("{number} >= 0"),
        "properties": {"expression": expression}});
    datastore.add_check(datastore.container(container), check)
}
