use std::fs;

use serde_json::{Value, json};

use super::{complaint, output, two_bad_rows};
use crate::harness::{Client, Process, Server, fieldwarden, server};

#[test]
fn a_second_server_shares_a_database_and_a_key_through_variables() {
    let first = Server::start_with("state", &["--no-worker"]);
    let secret = |name| fs::read_to_string(first.data_dir.join(name)).unwrap().trim().to_owned();
    let url = first.database_url("postgres");
    let home = tempfile::tempdir().unwrap();
    let mut command = fieldwarden();
    command.arg("serve").current_dir(&home).env("FIELDWARDEN_ALLOW_DIR", &first.lake);
    command.envs([("FIELDWARDEN_DATABASE_URL", &url), ("FIELDWARDEN_KEY", &secret("key"))]);
    command.envs([("FIELDWARDEN_LISTEN", "127.0.0.1:0"), ("FIELDWARDEN_LOG_FORMAT", "json")]);
    command.envs([("FIELDWARDEN_MEMORY_LIMIT", "512MiB"), ("FIELDWARDEN_CORS_ORIGIN", "http://127.0.0.1:9/")]);
    let process = Process::spawn(command, &home.path().join("log"));
    let origin = process.wait_for_log("listening on ").split('"').next().unwrap().to_owned();
    let second = Client::new(origin, first.token.clone());

    let (datastore, _) = two_bad_rows(&first);
    datastore.scan();
    let answer = second.send(second.request("GET", "/anomalies").header("Origin", "http://127.0.0.1:9"));
    assert_eq!(answer.json()["total"], 2);
    assert_eq!(answer.headers["access-control-allow-origin"], "http://127.0.0.1:9");

    assert!(!home.path().join(".fieldwarden/postgres").exists());
    let log = process.log();
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok_and(|line| line["level"].is_string())));
    assert!(!log.contains(&secret("key")) && !log.contains(&secret("postgres.password")));
}

#[test]
fn the_data_folder_is_no_datastore_even_inside_an_allowed_folder() {
    let server = Server::start_with("lake/state", &[]);
    let connect = |folder: &std::path::Path| {
        server.call(
            "POST",
            "/connections",
            json!({"type": "file", "name": "c", "uri": format!("file://{}", folder.display())}),
        )
    };
    assert_eq!(connect(&server.data_dir).status, 422);

    fs::write(server.data_dir.join("inside.json"), "{\"a\": 1}").unwrap();
    fs::write(server.lake.join("beside.json"), "{\"a\": 1}").unwrap();
    let datastore =
        server.post("/datastores", json!({"name": "d", "connection_id": connect(&server.lake).json()["id"]}));
    let sync = server.post("/operations/run", json!({"type": "sync", "datastore_id": datastore["id"]}));
    server.wait(crate::harness::id(&sync));
    let names: Vec<_> = server.every("/containers").iter().map(|container| container["name"].clone()).collect();
    assert_eq!(names, ["beside.json"]);
}

#[test]
fn bad_settings_are_refused_with_the_fix_and_without_the_secret() {
    let home = tempfile::tempdir().unwrap();
    let taken = server().origin.trim_start_matches("http://");
    let cases = [
        (["serve", "--memory-limit", "lots"], "such as 512MiB"),
        (["serve", "--allow-dir", "absent"], "No such file or directory"),
        (["serve", "--cors-origin", "app.example.com"], "give a scheme and a host"),
        (["serve", "--key", "hunter2"], "64 hexadecimal digits"),
        (["serve", "--database-url", "me:hunter2"], "must be like postgres://"),
        (["serve", "--keep-profiles", "0"], "leave the setting out to keep everything"),
        (["rotate-key", "--new-key", "hunter2"], "64 hexadecimal digits"),
        (["backup", "--without-key", "a.tar"], "there is no database in .fieldwarden"),
        (["serve", "--listen", taken], "cannot listen on"),
        (["worker", "--data-dir", "absent"], "there is no key in absent"),
        (["token", "--data-dir", "absent"], "there is no key in absent"),
    ];
    for (arguments, fix) in cases {
        let refusal = complaint(fieldwarden().args(arguments).current_dir(&home));
        assert!(refusal.contains(fix) && !refusal.contains("hunter2"), "{arguments:?}: {refusal}");
    }
    assert_eq!(home.path().read_dir().unwrap().count(), 0);
}

#[test]
fn openapi_prints_what_the_server_serves() {
    let printed: Value = serde_json::from_str(&output(fieldwarden().arg("openapi"))).unwrap();
    assert_eq!(printed, server().get("/openapi.json"));
}

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_the_cluster_feature_refuses_a_scheduler() {
    let refused = crate::harness::fieldwarden().args(["worker", "--scheduler", "127.0.0.1:50050"]).output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("build it with `--features cluster`"));
}
