use std::io::{Read, Write};
use std::net::TcpListener;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Cluster, Scheduler, add_expression, cluster_command, shop};
use crate::harness::{Datastore, Server, id, server, wait_for};

/// Synced, which needs no cluster, and with one row that fails one check.
fn one_bad_row(server: &Server) -> (Datastore, Value) {
    let datastore = Datastore::new(server);
    datastore.write_rows("a.parquet", json!([{"n": 1}, {"n": -1}]));
    datastore.run("sync", json!({}));
    let check = datastore.add_check(datastore.container("a.parquet"), json!({"rule": "positive", "fields": ["n"]}));
    (datastore, check)
}

#[track_caller]
fn assert_fails(datastore: &Datastore, kind: &str, cause: &str) {
    let operation = datastore.attempt(kind, json!({}));
    assert_eq!(operation["result"], "failure", "{operation}");
    assert!(operation["message"].as_str().unwrap().contains(cause), "{}", operation["message"]);
}

#[test]
fn a_cluster_that_cannot_work_says_why_and_works_once_it_is_mended() {
    let scheduler = Scheduler::start("127.0.0.1:0");
    let address = scheduler.address.clone();
    let own = Server::start_with("state", &["--scheduler", &address, "--cluster-threshold", "0"]);
    let (datastore, check) = one_bad_row(&own);
    assert_fails(&datastore, "scan", &format!("The scheduler at {address} has no executor"));
    assert_ne!(datastore.check(&check)["is_passing"], true);

    let stranger = scheduler.executor(server());
    scheduler.wait_for_executors(1);
    assert_fails(&datastore, "scan", "Give all the same build, database and key");
    assert!(stranger.stop(Signal::SIGTERM).success());
    scheduler.wait_for_executors(0);

    let executor = scheduler.executor(&own);
    scheduler.wait_for_executors(1);
    scheduler.process.stop(Signal::SIGKILL);
    assert_fails(&datastore, "profile", &format!("The scheduler at {address} cannot be reached"));
    executor.wait_for_log("Waiting for it");
    let scheduler = Scheduler::start(&address);
    scheduler.wait_for_executors(1);
    assert_eq!((&datastore.scan()["verdict"], datastore.anomalies("").len()), (&json!("failed"), 1));
}

#[test]
fn workers_and_executors_refuse_a_scheduler_of_another_version() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let body = r#"{"version": "0.0.1"}"#;
            let _ = stream.read(&mut [0; 4096]);
            let _ =
                write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    let own = Server::start_with("state", &["--scheduler", &address, "--cluster-threshold", "0"]);
    let cause =
        format!("The scheduler at {address} is version 0.0.1, but this process is {}", env!("CARGO_PKG_VERSION"));
    assert_fails(&one_bad_row(&own).0, "scan", &cause);

    let refused =
        cluster_command(&["executor", "--scheduler", &address, "--data-dir"]).arg(&own.data_dir).output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains(&cause));
}

#[test]
fn an_abort_cancels_the_job_and_frees_the_executors() {
    let cluster = Cluster::start("0");
    let slow = Datastore::new(&cluster.server);
    slow.write("numbers.parquet", shop::parquet(&(0..100_000).map(|n| json!({"n": n})).collect::<Vec<_>>()));
    slow.run("sync", json!({}));
    let count =
        |text: &str| cluster.executors.iter().map(|executor| executor.log().matches(text).count()).sum::<usize>();
    let lambdas =
        "aggregate(sequence(n, n + 9999), 0L, (a, x) -> aggregate(sequence(x, x + 9999), a, (b, y) -> b + y))";
    for (endless, stage) in [
        ("n < (SELECT count(*) FROM numbers a JOIN numbers b ON a.n + b.n > 0)".to_owned(), "stage=2 task="),
        (format!("n < (SELECT max({lambdas}) FROM numbers)"), "reading a share"),
    ] {
        let check = json!({"rule": "satisfiesExpression", "properties": {"expression": endless}});
        let check = slow.add_check(slow.container("numbers.parquet"), check);
        let (before, scan) = (count(stage), slow.start("scan", json!({})));
        wait_for("the work to start", || (count(stage) > before).then_some(()));
        assert_eq!(cluster.scheduler.status()["running_jobs"], 1);

        cluster.server.put(&format!("/operations/abort/{scan}"), Value::Null);
        assert_eq!(cluster.server.wait(scan)["result"], "aborted");
        wait_for("the job to end", || (cluster.scheduler.status()["running_jobs"] == 0).then_some(()));
        wait_for("its tasks to stop", || (count("rows started") == count("rows ended")).then_some(()));
        cluster.server.delete(&format!("/quality-checks/{}", id(&check)));
    }
    assert!(!cluster.scheduler.process.log().contains("whose worker has gone"));
    assert_eq!(one_bad_row(&cluster.server).0.scan()["verdict"], "failed");
}

#[test]
fn an_executor_short_of_memory_joins_rightly_or_names_the_limit() {
    let scheduler = Scheduler::start("127.0.0.1:0");
    let own = Server::start_with("state", &["--scheduler", &scheduler.address, "--cluster-threshold", "0"]);
    let datastore = Datastore::new(&own);
    datastore.write("target/part-0.csv", (0..200_000).fold("v\n".to_owned(), |text, v| format!("{text}{v}\n")));
    datastore.write("reference/part-0.csv", "lo,hi\n0,10\n");
    datastore.write("reference/part-1.csv", "lo,hi\n20,30\n");
    datastore.run("sync", json!({}));
    let range = "a.v BETWEEN b.lo AND b.hi";
    let holding = [
        format!("(SELECT count(*) FROM target a LEFT JOIN reference b ON {range} WHERE b.lo IS NULL) = 199978"),
        format!("(SELECT count(*) FROM (SELECT v FROM target GROUP BY v) a JOIN reference b ON {range}) = 22"),
        format!("(SELECT count(*) FROM (SELECT DISTINCT v FROM target) a FULL JOIN reference b ON {range}) = 200000"),
    ];
    let add = |(number, text): (usize, &String)| add_expression(&datastore, "target", number, text);
    let checks: Vec<_> = holding.iter().enumerate().map(add).collect();

    let refused = ["2MiB", "4MiB", "256MiB"].map(|limit| {
        let executor = scheduler.executor_with(&own, &["--memory-limit", limit]);
        scheduler.wait_for_executors(1);
        let verdict = datastore.scan()["verdict"].clone();
        let errors: Vec<_> =
            checks.iter().filter_map(|check| datastore.check(check)["last_error"].as_str().map(String::from)).collect();
        assert!(errors.iter().all(|error| error.contains("raise --memory-limit")), "{limit}: {errors:?}");
        assert_eq!(verdict, if errors.is_empty() { "passed" } else { "incomplete" }, "{limit}");
        assert!(executor.stop(Signal::SIGTERM).success());
        scheduler.wait_for_executors(0);
        errors.len()
    });
    assert!(refused[0] > 0 && refused[2] == 0, "{refused:?}");
}
