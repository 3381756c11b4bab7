//! What users and other processes do while an operation runs. `queue` has the edits of a single check.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::two_bad_rows;
use crate::harness::{Client, Datastore, Process, Server, id, wait_for};

/// Gives the scan that had loaded its checks, and not yet stored anything, when `act` ran.
fn scan_during(server: &Server, datastore: &Datastore, act: impl FnOnce()) -> Value {
    let held = server.hold("LOCK scanned_files");
    let scan = datastore.start("scan", json!({}));
    server.wait_until_stalled(1);
    act();
    drop(held);
    server.wait(scan)
}

#[test]
fn a_scan_of_data_that_is_no_longer_the_datastores_does_not_pass() {
    let server = Server::start();
    let (datastore, container) = Datastore::with_rows(&server, "a.jsonl", json!([{"n": 1}]));
    let check = datastore.add_check(container, json!({"rule": "positive", "fields": ["n"]}));
    let path = format!("/datastores/{}", datastore.id);
    let renamed = scan_during(&server, &datastore, || drop(server.put(&path, json!({"name": "renamed"}))));
    assert_eq!(renamed["verdict"], "passed");

    datastore.write_rows("moved/a.jsonl", json!([{"n": 1}]));
    let elsewhere = server.new_folder();
    fs::create_dir(elsewhere.join("moved")).unwrap();
    fs::write(elsewhere.join("moved/a.jsonl"), "{\"n\": -1}\n").unwrap();
    let uri = format!("file://{}", elsewhere.display());
    for (path, edit) in [(path.as_str(), json!({"root_path": "/moved"})), ("/connections/1", json!({"uri": uri}))] {
        let scan = scan_during(&server, &datastore, || drop(server.put(path, edit)));
        assert_eq!(scan["verdict"], "incomplete", "{scan}");
        assert_eq!(datastore.check(&check)["is_passing"], Value::Null);
    }
    assert_eq!(datastore.run("scan", json!({"incremental": true}))["verdict"], "failed");
}

#[test]
fn a_table_in_another_database_is_not_taken_as_judged() {
    let server = Server::start();
    let folder = server.new_folder();
    let database = |name: &str, n: i64| {
        let path = folder.join(name);
        let sql = format!("CREATE TABLE t (batch integer, n integer); INSERT INTO t VALUES (1, {n})");
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let file = sqlx::SqlitePool::connect(&format!("sqlite://{}?mode=rwc", path.display())).await.unwrap();
            sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&file).await.unwrap();
            file.close().await;
        });
        format!("file://{}", path.display())
    };
    server.post("/connections", json!({"type": "sqlite", "name": "c", "uri": database("test.db", 1)}));
    let made = server.post("/datastores", json!({"name": "d", "connection_id": 1}));
    let datastore = Datastore { client: Client::clone(&server), id: id(&made), folder: folder.clone() };
    datastore.catalogue();
    server.put("/containers/1", json!({"incremental_field_name": "batch"}));
    datastore.add_check(1, json!({"rule": "positive", "fields": ["n"]}));
    assert_eq!(datastore.run("scan", json!({"incremental": true}))["verdict"], "passed");

    server.put("/connections/1", json!({"uri": database("live.db", -1)}));
    assert_eq!(datastore.run("scan", json!({"incremental": true}))["verdict"], "failed");
}

#[test]
fn a_container_whose_reading_changes_during_its_scan_gets_no_verdict_from_it() {
    let server = Server::start();
    let datastore = Datastore::new(&server);
    datastore.write("a.csv", "n,m\n1,2\n3,4\n");
    datastore.catalogue();
    datastore.add_check(1, json!({"rule": "positive", "fields": ["n"]}));
    let edit = |body: Value| scan_during(&server, &datastore, || drop(server.put("/containers/1", body)));
    assert_eq!(edit(json!({"description": "Numbers"}))["verdict"], "passed");
    assert_eq!(edit(json!({"treat_empty_as_null": false}))["verdict"], "incomplete");
    assert_eq!(server.get("/containers/1")["description"], "Numbers");
}

#[test]
fn a_delete_that_meets_a_scan_as_it_stores_waits_for_it_and_leaves_nothing() {
    let server = Server::start();
    // With a flow, storing a scan also refers to its datastore.
    server.post("/flows", json!({"name": "f", "trigger_type": "Anomaly"}));
    for kind in ["quality-checks", "containers", "datastores"] {
        let (datastore, _) = two_bad_rows(&server);
        let held = server.hold("LOCK container_scans IN SHARE MODE");
        datastore.start("scan", json!({}));
        server.wait_until_stalled(1);
        let query = if kind == "quality-checks" { "?archive=false" } else { "" };
        std::thread::scope(|scope| {
            scope.spawn(|| server.delete(&format!("/{kind}/{}{query}", datastore.id)));
            server.wait_until_stalled(2);
            drop(held);
        });
        wait_for("the scan to end", || (server.get("/operations?finished=false")["total"] == 0).then_some(()));
        assert_eq!(server.sql("SELECT count(*) FROM anomalies"), ["0"], "{kind}");
        assert_eq!(server.get("/anomalies")["total"], 0, "{kind}");
    }
    assert!(!fs::read_to_string(server.data_dir.join("postgres.log")).unwrap().contains("deadlock"));
}

#[test]
fn a_scan_says_that_its_container_was_deleted() {
    let server = Server::start();
    let (datastore, container) = two_bad_rows(&server);
    let held = server.hold("LOCK scanned_files");
    let scan = datastore.start("scan", json!({}));
    server.wait_until_stalled(1);
    std::thread::scope(|scope| {
        scope.spawn(|| server.delete(&format!("/containers/{container}")));
        server.wait_until_stalled(2);
        drop(held);
    });
    let scan = server.wait(scan);
    assert!(scan["message"].as_str().is_some_and(|said| said.contains("was deleted meanwhile")), "{scan}");
}

#[test]
fn deleting_a_datastore_stops_its_scan_and_frees_the_worker() {
    let server = Server::start_with("state", &["--concurrency", "1"]);
    let ((gone, _), (other, _)) = (two_bad_rows(&server), two_bad_rows(&server));
    let held = server.hold("LOCK scanned_files");
    let scans = [gone.start("scan", json!({})), gone.start("scan", json!({}))];
    server.wait_until_stalled(1);
    std::thread::scope(|scope| {
        scope.spawn(|| server.delete(&format!("/datastores/{}", gone.id)));
        server.wait_until_stalled(2);
        drop(held);
    });
    assert_eq!(other.scan()["verdict"], "failed");
    assert!(scans.iter().all(|id| server.call("GET", &format!("/operations/{id}"), Value::Null).status == 404));
    assert_eq!(server.sql("SELECT count(*) FROM anomalies"), ["2"]);
}

#[test]
fn many_scans_of_one_container_on_several_workers_raise_each_anomaly_once() {
    let server = Server::start();
    let _workers = [server.worker(&[]), server.worker(&[])];
    let (datastore, container) = two_bad_rows(&server);
    let scans = std::thread::scope(|scope| {
        let scans = [(); 8].map(|()| scope.spawn(|| datastore.run("scan", json!({"container_ids": [container]}))));
        scans.map(|scan| scan.join().unwrap())
    });
    assert!(scans.iter().all(|scan| scan["verdict"] == "failed"));
    assert_eq!(scans.iter().map(|scan| scan["status"]["anomalies_identified"].as_u64().unwrap()).sum::<u64>(), 2);
    assert_eq!(datastore.anomalies("archived=include").len(), 2);
}

#[test]
fn servers_that_start_at_once_migrate_once_and_agree_on_a_key() {
    let host = Server::start_with("state", &["--no-worker"]);
    host.sql("CREATE DATABASE fresh");
    let (url, folder) = (host.database_url("fresh"), host.lake.with_file_name("shared"));
    let servers = [1, 2, 3, 4].map(|number| {
        let mut command = crate::harness::fieldwarden();
        command.args(["serve", "--listen", "127.0.0.1:0", "--database-url", &url, "--data-dir"]).arg(&folder);
        Process::spawn(command, &host.lake.join(format!("{number}.log")))
    });
    let origins = servers.each_ref().map(|server| server.wait_for_log("listening on "));
    let token = fs::read_to_string(folder.join("admin.token")).unwrap();
    for origin in origins {
        let client = Client::new(origin.split(' ').next().unwrap().into(), token.trim().into());
        assert_eq!((&client.get("/teams")["total"], &client.get("/users")["total"]), (&json!(1), &json!(1)));
    }
}

#[test]
fn a_worker_that_freezes_while_it_holds_locks_is_cut_loose() {
    let server = Server::start_with("state", &["--no-worker", "--lease", "5"]);
    // As it stores anomalies, and as it scores the datastore.
    for table in ["check_results", "scores"] {
        let frozen = server.worker(&[]);
        let (datastore, _) = two_bad_rows(&server);
        let held = server.hold(&format!("LOCK {table} IN SHARE MODE"));
        let scan = datastore.start("scan", json!({"archive_duplicate_anomalies": false}));
        server.wait_until_stalled(1);
        frozen.signal(Signal::SIGSTOP);
        drop(held);

        let _other = server.worker(&[]);
        server.sql("UPDATE operations SET lease_until = now() WHERE result = 'running' AND attempts = 1");
        assert_eq!(server.wait(scan)["verdict"], "failed");
        assert!(frozen.stop(Signal::SIGTERM).success());
        assert_eq!(datastore.anomalies("archived=include").len(), 2);
    }
}
