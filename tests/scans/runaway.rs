use serde_json::{Value, json};

use crate::harness::{Datastore, Server, id};

const JOINED: &str = "FROM t a, t b, t c, t d";
const SLOW: &str =
    "aggregate(sequence(n, n + 9999), 0L, (a, x) -> aggregate(sequence(x, x + 9999), a, (b, y) -> b + y))";

#[track_caller]
fn assert_stopped(said: &Value, what: &str) {
    let said = said.to_string();
    assert!(said.contains(&format!("The {what} was stopped at its time limit: 1 s")), "{said}");
}

#[test]
fn whatever_runs_away_is_stopped_and_the_service_goes_on() {
    let server = Server::start_with("state", &["--check-time-limit", "1"]);
    let (datastore, container) =
        Datastore::with_rows(&server, "t.parquet", (0..1000).map(|n| json!({"n": n})).collect());
    let runaway = |expression: &str| json!({"container_id": container, "rule": "satisfiesExpression", "properties": {"expression": expression}});
    let honest = datastore.add_check(container, json!({"rule": "positive", "fields": ["n"]}));
    let slow = datastore.add_check(container, runaway(&format!("{SLOW} > 0")));
    let filter = format!("n < (SELECT count(*) {JOINED})");
    let stopped = [slow, datastore.add_check(container, json!({"rule": "notNull", "fields": ["n"], "filter": filter}))];

    assert_eq!(datastore.scan()["verdict"], "incomplete");
    for check in stopped.iter().map(|check| datastore.check(check)) {
        assert!(check["is_passing"].is_null());
        assert_stopped(&check["last_error"], "check");
    }
    assert_eq!((datastore.check(&honest)["is_passing"].as_bool(), datastore.anomalies("").len()), (Some(false), 1));

    let tried = server.post("/quality-checks/dry-run", runaway(&format!("{SLOW} > 1")));
    assert_eq!(tried["verdict"], "incomplete");
    assert_stopped(&tried["error"], "check");

    let filter = format!("{SLOW} < 0").replace('+', "%2B");
    let preview = server.call("GET", &format!("/containers/{container}/source-records?filter={filter}"), Value::Null);
    assert_stopped(&json!(preview.text()), "filter");

    let query = format!("SELECT a.n {JOINED}").replace("t ", "`t.parquet` ");
    let made =
        json!({"container_type": "computed_table", "name": "made", "datastore_id": datastore.id, "query": query});
    let made = id(&server.post("/containers", made));
    let profile = datastore.attempt("profile", json!({"container_names": ["made"], "ai_effort": "off"}));
    assert_stopped(&profile["message"], "query");
    server.delete(&format!("/containers/{made}"));
    datastore.catalogue();
}
