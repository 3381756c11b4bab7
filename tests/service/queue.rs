use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::two_bad_rows;
use crate::harness::{Client, Server, wait_for};

fn result(server: &Server, operation: i64) -> Value {
    server.get(&format!("/operations/{operation}"))["result"].clone()
}

#[test]
fn one_datastore_keeps_its_order_while_another_goes_ahead() {
    let server = Server::start();
    let ((slow, container), (other, _)) = (two_bad_rows(&server), two_bad_rows(&server));
    let held = server.hold_container(container);
    let [first, second, third] = ["scan", "sync", "scan"].map(|kind| slow.start(kind, json!({})));

    assert_eq!(other.scan()["verdict"], "failed");
    assert_eq!([first, second, third].map(|id| result(&server, id)), ["running", "queued", "queued"]);
    let shown = |key| server.get(&format!("/operations/{first}"))["status"][key].clone();
    wait_for("progress", || (shown("records_processed") == 3).then_some(()));
    assert_eq!((shown("total_containers"), shown("containers_analyzed")), (json!(1), json!(0)));

    drop(held);
    let ended = [first, second, third].map(|id| server.wait(id));
    let time =
        |operation: &Value, key: &str| chrono::DateTime::parse_from_rfc3339(operation[key].as_str().unwrap()).unwrap();
    assert!(ended.iter().all(|operation| operation["result"] == "success"));
    assert!(ended.windows(2).all(|pair| time(&pair[0], "end_time") <= time(&pair[1], "start_time")));
}

#[test]
fn abort_keeps_finished_containers_and_resume_does_the_rest() {
    let server = Server::start();
    let (datastore, _) = two_bad_rows(&server);
    datastore.write_rows("b.parquet", json!([{"m": -1}]));
    datastore.catalogue();
    let second = datastore.container("b.parquet");
    let check = datastore.add_check(second, json!({"rule": "positive", "fields": ["m"]}));
    let held = server.hold_container(second);
    let (running, queued) = (datastore.start("scan", json!({})), datastore.start("scan", json!({})));
    server.wait_until_stalled(1);

    assert_eq!(server.put(&format!("/operations/abort/{queued}"), Value::Null)["result"], "aborted");
    server.put(&format!("/operations/abort/{running}"), Value::Null);
    let aborted = server.wait(running);
    drop(held);
    assert_eq!((&aborted["result"], &aborted["verdict"]), (&json!("aborted"), &json!("incomplete")));
    assert_eq!(datastore.anomalies("").len(), 2);
    assert_eq!(datastore.check(&check)["is_passing"], Value::Null);

    server.put(&format!("/operations/run/{running}"), Value::Null);
    let resumed = server.wait(running);
    assert_eq!((&resumed["result"], &resumed["status"]["records_processed"]), (&json!("success"), &json!(4)));
    assert_eq!(datastore.anomalies("").len(), 3);
    assert_eq!(server.get("/container-scans")["total"], 2);
}

#[test]
fn a_worker_that_was_paused_past_its_lease_stores_nothing() {
    let server = Server::start_with("state", &["--no-worker"]);
    let paused = server.worker(&[]);
    let (datastore, _) = two_bad_rows(&server);
    let held = server.hold("LOCK scanned_files");
    let scan = datastore.start("scan", json!({"archive_duplicate_anomalies": false}));
    server.wait_until_stalled(1);
    paused.signal(Signal::SIGSTOP);
    drop(held);

    let _other = server.worker(&[]);
    wait_for("the other worker", || {
        server.sql("UPDATE operations SET lease_until = now() WHERE result = 'running' AND attempts = 1");
        (result(&server, scan) == "success").then_some(())
    });
    paused.signal(Signal::SIGCONT);
    paused.wait_for_log("went to another worker");

    assert_eq!(datastore.anomalies("archived=include").len(), 2);
    assert_eq!(server.get("/container-scans")["total"], 1);
}

#[test]
fn an_operation_that_keeps_killing_its_worker_fails_and_frees_the_queue() {
    let server = Server::start_with("state", &["--no-worker"]);
    let mut worker = server.worker(&[]);
    let (datastore, container) = two_bad_rows(&server);
    let held = server.hold_container(container);
    let scan = datastore.start("scan", json!({}));
    for attempt in 1..=3 {
        server.wait_until_stalled(attempt);
        worker.stop(Signal::SIGKILL);
        worker = server.worker(&[]);
    }

    let failed = server.wait(scan);
    assert_eq!(failed["result"], "failure");
    assert!(failed["message"].as_str().unwrap().contains("each of 3 attempts"), "{failed}");
    drop(held);
    assert_eq!(datastore.scan()["status"]["anomalies_identified"], 2);
}

#[test]
fn sigterm_hands_a_long_operation_back_for_the_next_start() {
    let mut server = Server::start();
    let (mut datastore, container) = two_bad_rows(&server);
    let held = server.hold_container(container);
    let scan = datastore.start("scan", json!({}));
    server.wait_until_stalled(1);

    assert!(server.process.stop(Signal::SIGTERM).success());
    drop(held);
    server.restart(Signal::SIGTERM);
    datastore.client = Client::clone(&server);

    assert_eq!(server.wait(scan)["result"], "success");
    assert_eq!(server.sql(&format!("SELECT attempts FROM operations WHERE id = {scan}")), ["1"]);
    assert_eq!(datastore.anomalies("").len(), 2);
}

#[test]
fn what_is_edited_or_deleted_during_a_scan_gets_no_result_from_it() {
    let server = Server::start();
    let (datastore, container) = two_bad_rows(&server);
    let add = |rule| datastore.add_check(container, json!({"rule": rule, "fields": ["n"], "properties": {"value": 0}}));
    let (edited, deleted) = (add("minValue"), add("maxValue"));
    // The scan stalls after it has loaded its checks, and before it takes the container.
    let stalled_scan = || {
        let held = server.hold("LOCK scanned_files");
        let scan = datastore.start("scan", json!({}));
        server.wait_until_stalled(1);
        (held, scan)
    };

    let (held, scan) = stalled_scan();
    server.put(&format!("/quality-checks/{}", edited["id"]), json!({"properties": {"value": -9}}));
    server.delete(&format!("/quality-checks/{}?archive=false", deleted["id"]));
    drop(held);
    let scan = server.wait(scan);
    assert_eq!(scan["verdict"], "incomplete");
    assert_eq!(
        scan["message"],
        format!("a.parquet: check {} was edited during the scan, so it has no result", edited["id"])
    );
    assert_eq!(datastore.check(&edited)["is_passing"], Value::Null);
    let failed_checks: Vec<_> =
        datastore.anomalies("").iter().map(|a| a["failed_checks"].as_array().unwrap().len()).collect();
    assert_eq!(failed_checks, [1, 1]);

    let (held, scan) = stalled_scan();
    std::thread::scope(|scope| {
        scope.spawn(|| server.delete(&format!("/containers/{container}")));
        server.wait_until_stalled(2);
        drop(held);
    });
    assert_eq!(server.wait(scan)["verdict"], "incomplete");
    assert_eq!(server.sql("SELECT count(*) FROM anomalies"), ["0"]);
}

#[test]
fn a_client_that_polls_without_a_pause_sees_a_running_operation_and_then_its_end() {
    let server = Server::start();
    let (datastore, container) = two_bad_rows(&server);
    let held = server.hold_container(container);
    let scan = datastore.start("scan", json!({}));
    server.wait_until_stalled(1);
    assert!((0..5).all(|_| result(&server, scan) == "running"));

    drop(held);
    let mut answers = std::iter::repeat_with(|| server.get(&format!("/operations/{scan}"))).take(10_000);
    let ended = answers.find(|operation| !operation["end_time"].is_null()).unwrap();
    assert_eq!((&ended["result"], &ended["status"]["anomalies_identified"]), (&json!("success"), &json!(2)));
}
