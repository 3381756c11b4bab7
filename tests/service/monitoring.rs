//! Metrics, readiness and draining.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::two_bad_rows;
use crate::harness::{Client, Process, Server, wait_for};

const METRICS: [&str; 2] = ["--metrics-listen", "127.0.0.1:0"];

/// The address that `--metrics-listen` opened.
struct Port(Client);

impl Port {
    fn of(process: &Process) -> Self {
        Self(Client::new(process.wait_for_log("metrics are at ").replace("/metrics", ""), String::new()))
    }

    fn get(&self, path: &str) -> (u16, String) {
        let answer = self.0.send(self.0.http.get(format!("{}{path}", self.0.origin)));
        (answer.status, answer.text())
    }

    /// From a scrape that the database answered in time.
    fn value(&self, series: &str) -> Option<f64> {
        let is_up = |text: &String| text.contains("fieldwarden_database_up 1");
        let text = wait_for("a scrape", || Some(self.get("/metrics").1).filter(is_up));
        text.lines().find_map(|line| line.strip_prefix(&format!("fieldwarden_{series} "))?.parse().ok())
    }
}

#[test]
fn metrics_tell_silence_from_good_news_and_name_nothing() {
    let server = Server::start_with("state", &["--no-worker", METRICS[0], METRICS[1]]);
    let worker = server.worker(&METRICS);
    let (api, of_worker) = (Port::of(&server.process), Port::of(&worker));
    let (datastore, _) = two_bad_rows(&server);
    let containers = |verdict| api.value(&format!(r#"containers{{datastore="1",verdict="{verdict}"}}"#));
    let stalest = r#"stalest_scan_timestamp_seconds{datastore="1"}"#;
    assert_eq!((containers("none"), api.value(stalest), api.value("workers")), (Some(1.0), Some(0.0), Some(1.0)));

    let started = chrono::Utc::now().timestamp() as f64;
    datastore.scan();
    assert_eq!((containers("none"), containers("failed")), (Some(0.0), Some(1.0)));
    assert!(api.value(stalest).unwrap() >= started);
    let last = r#"last_operation_timestamp_seconds{datastore="1",type="scan",result="success"}"#;
    assert!(api.value(last).unwrap() >= started);
    assert_eq!(of_worker.value(r#"open_anomalies{datastore="1"}"#), Some(2.0));
    let rows =
        wait_for("the count", || of_worker.value(r#"records_processed_total{type="scan"}"#).filter(|rows| *rows > 0.0));
    assert_eq!((rows, of_worker.value(r#"operations_total{type="scan",result="success"}"#)), (3.0, Some(1.0)));

    worker.stop(Signal::SIGKILL);
    datastore.start("scan", json!({}));
    server.sql("UPDATE operations SET created = now() - interval '1 hour' WHERE result = 'queued'");
    wait_for("the worker to be missed", || (api.value("workers") == Some(0.0)).then_some(()));
    assert!(api.value("operations_queued") == Some(1.0) && api.value("longest_queued_seconds").unwrap() >= 3600.0);

    server.call("GET", "/anomalies/987654", Value::Null);
    server.call("HUSH", "/hush", Value::Null);
    assert_eq!(api.value(r#"http_requests_total{method="GET",route="/anomalies/{id}",status="404"}"#), Some(1.0));
    assert_eq!(api.value(r#"http_requests_total{method="other",route="other",status="404"}"#), Some(1.0));
    let text = server.call("GET", "/metrics", Value::Null).text();
    let name = datastore.folder.file_name().unwrap().to_str().unwrap();
    assert!([name, "a.parquet", "admin", "hush", "/987654"].iter().all(|word| !text.contains(word)), "{text}");
    let manual = include_str!("../../docs/monitoring.md");
    for metric in text.lines().filter_map(|line| line.strip_prefix("# TYPE fieldwarden_")?.split(' ').next()) {
        assert!(
            manual.contains(&format!("`{metric}`")) && text.contains(&format!("HELP fieldwarden_{metric} ")),
            "{metric}"
        );
    }
    for rest in include_str!("../../examples/prometheus-rules.yml").split("fieldwarden_").skip(1) {
        let metric = rest.split(|c: char| !c.is_ascii_lowercase() && c != '_').next().unwrap();
        assert!(manual.contains(&format!("`{metric}`")), "an example rule reads {metric}");
    }

    server.delete("/datastores/1");
    assert_eq!(api.value(stalest), None);
    assert_eq!(api.get("/api/anomalies").0, 404);
}

#[test]
fn metrics_show_a_pass_that_covers_little_and_a_flow_that_has_lost_its_owner() {
    let server = Server::start_with("state", &METRICS);
    let (port, (datastore, _)) = (Port::of(&server.process), two_bad_rows(&server));
    assert_eq!(port.value(r#"operations_total{type="scan",result="failure"}"#), Some(0.0));
    server.post("/flows", json!({"name": "f", "trigger_type": "Anomaly"}));
    let silences =
        || [r#"checks_with_caveat{datastore="1",caveat="partial"}"#, "flows_silenced"].map(|it| port.value(it));
    assert_eq!(silences(), [Some(0.0); 2]);

    datastore.run("scan", json!({"max_records_analyzed_per_partition": 1}));
    let leaver = server.post("/users", json!({"name": "leaver", "role": "Member"}))["id"].clone();
    server.sql(&format!("UPDATE flows SET owner_id = {leaver}"));
    server.sql("DELETE FROM team_users");
    assert_eq!(silences(), [Some(1.0); 2]);
    // A datastore that has been deleted sends nothing that the owner could miss.
    server.sql("UPDATE flows SET definition = jsonb_set(definition::jsonb, '{datastore_ids}', '[987654]')");
    assert_eq!(silences(), [Some(1.0), Some(0.0)]);
    server.delete(&format!("/users/{leaver}"));
    assert_eq!(silences(), [Some(1.0); 2]);
}

#[test]
fn a_worker_without_its_database_is_alive_but_not_ready_and_still_stops() {
    let mut server = Server::start_with("state", &["--no-worker"]);
    let worker = server.worker(&METRICS);
    let port = Port::of(&worker);
    let becomes = |status| wait_for("the health to change", || (port.get("/health").0 == status).then_some(()));
    becomes(204);

    server.process.stop(Signal::SIGTERM);
    becomes(503);
    assert_eq!(port.get("/live").0, 204);
    let text = port.get("/metrics").1;
    assert!(text.contains("fieldwarden_database_up 0") && !text.contains("fieldwarden_workers"), "{text}");

    server.restart(Signal::SIGTERM);
    becomes(204);
    assert_eq!(two_bad_rows(&server).0.scan()["verdict"], "failed");
    server.process.stop(Signal::SIGTERM);
    assert!(worker.stop(Signal::SIGTERM).success());
}

#[test]
fn a_draining_server_is_not_ready_but_answers_and_finishes_what_it_began() {
    let server = Server::start_with("state", &["--drain-delay", "600"]);
    let (datastore, container) = two_bad_rows(&server);
    let held = server.hold_container(container);
    let running = datastore.start("scan", json!({}));
    server.wait_until_stalled(1);

    server.process.signal(Signal::SIGTERM);
    server.process.wait_for_log("stopping");
    assert_eq!(server.call("GET", "/health", Value::Null).json()["detail"], "The server is stopping");
    let later = datastore.start("scan", json!({}));
    drop(held);
    assert_eq!(server.wait(running)["verdict"], "failed");
    assert_eq!(server.get(&format!("/operations/{later}"))["result"], "queued");

    // The second signal ends the wait.
    server.process.signal(Signal::SIGTERM);
    wait_for("the server to end", || server.process.has_ended().then_some(()));
    assert!(server.process.stop(Signal::SIGTERM).success());
}

#[test]
fn a_request_in_flight_is_answered_before_the_server_ends() {
    let server = Server::start_with("state", &["--drain-timeout", "600"]);
    let held = server.hold("LOCK tags");
    std::thread::scope(|scope| {
        scope.spawn(|| server.post("/global-tags", json!({"name": "last"})));
        server.wait_until_stalled(1);
        server.process.signal(Signal::SIGTERM);
        let address = server.origin.trim_start_matches("http://");
        wait_for("the port to close", || std::net::TcpStream::connect(address).err());
        drop(held);
    });
    wait_for("the server to end", || server.process.has_ended().then_some(()));
    assert!(server.process.stop(Signal::SIGTERM).success());
}
