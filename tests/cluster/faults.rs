use std::io::{Read, Write};
use std::net::TcpListener;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Cluster, Scheduler, cluster_command, shop};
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
