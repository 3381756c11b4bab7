//! Executors hold a check to the caps of a worker alone.

use serde_json::json;

use super::{Scheduler, add_expression};
use crate::harness::{Datastore, Process, Server, wait_for};
use crate::scans::wide_rows::repeat_a_long_array;

fn with_one_executor(flags: &[&str]) -> (Scheduler, Server, Process) {
    let scheduler = Scheduler::start("127.0.0.1:0");
    let server = Server::start_with("state", &["--scheduler", &scheduler.address, "--cluster-threshold", "0"]);
    let executor = scheduler.executor_with(&server, flags);
    scheduler.wait_for_executors(1);
    (scheduler, server, executor)
}

#[test]
fn a_join_or_grouping_that_runs_away_is_stopped_at_its_time_limit() {
    let (_scheduler, server, executor) = with_one_executor(&["--check-time-limit", "1"]);
    let (datastore, container) =
        Datastore::with_rows(&server, "t.parquet", (0..1000).map(|n| json!({"n": n})).collect());
    let lambdas =
        "aggregate(sequence(n, n + 9999), 0L, (a, x) -> aggregate(sequence(x, x + 9999), a, (b, y) -> b + y))";
    let endless = [
        "n < (SELECT count(*) FROM t a, t b, t c, t d)".to_owned(),
        "NOT EXISTS (SELECT 1 FROM t a, t b, t c WHERE a.n + b.n + c.n < -_row.n)".to_owned(),
        format!("n < (SELECT max(size) FROM (SELECT count(*) AS size FROM t GROUP BY {lambdas}))"),
        format!("{lambdas} IN (SELECT n FROM t)"),
    ];
    let stopped: Vec<_> =
        (0..).zip(&endless).map(|(number, text)| add_expression(&datastore, "t.parquet", number, text)).collect();
    let honest = datastore.add_check(container, json!({"rule": "positive", "fields": ["n"]}));

    assert_eq!(datastore.scan()["verdict"], "incomplete");
    for check in stopped.iter().map(|check| datastore.check(check)) {
        let error = check["last_error"].as_str().unwrap_or_default();
        assert!(
            error.contains("The check was stopped at its time limit: 1 s") && check["is_passing"].is_null(),
            "{check}"
        );
    }
    assert_eq!((datastore.check(&honest)["is_passing"].as_bool(), datastore.anomalies("").len()), (Some(false), 1));
    let count = |text: &str| executor.log().matches(text).count();
    wait_for("the tasks to stop", || (count("rows started") == count("rows ended")).then_some(()));
}

#[test]
fn the_time_of_a_task_grows_with_the_files_of_its_job() {
    let (_scheduler, server, _executor) = with_one_executor(&["--check-time-limit", "1"]);
    let datastore = Datastore::new(&server);
    // With one file, there would be no shuffle.
    for (name, numbers) in [("t/part-0.csv", 0..60_000), ("t/part-1.csv", 60_000..120_000)] {
        datastore.write(name, numbers.fold("n\n".to_owned(), |text, n| format!("{text}{n}\n")));
    }
    datastore.run("sync", json!({}));
    // The slow part comes after a shuffle, where a task reads no file.
    let slow = "(SELECT count(*) FROM (SELECT n, count(*) c FROM t GROUP BY n) WHERE sha2(repeat(string(n + c), 100), 256) != '')";
    let check = add_expression(&datastore, "t", 0, &format!("n + 1 < {slow}"));
    assert_eq!(datastore.scan()["verdict"], "failed", "{}", datastore.check(&check)["last_error"]);
    assert_eq!(datastore.anomalies("").len(), 1);
}

#[test]
fn a_join_that_repeats_a_long_array_gives_its_verdict_in_little_memory() {
    let (_scheduler, server, executor) = with_one_executor(&[]);
    repeat_a_long_array(&server, &executor);
}
