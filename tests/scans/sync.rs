use std::fs;

use serde_json::json;

use super::said;
use crate::harness::{Datastore, Server, server};

fn statuses(datastore: &Datastore) -> Vec<String> {
    let containers = datastore.containers();
    containers
        .iter()
        .map(|one| format!("{} {}", one["name"].as_str().unwrap(), one["status"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_container_that_is_gone_is_kept_until_pruned() {
    let (datastore, _) = Datastore::with_rows(server(), "a.parquet", json!([{"n": 1}]));
    fs::rename(datastore.folder.join("a.parquet"), datastore.folder.join("b.parquet")).unwrap();
    assert!(said(&datastore.run("sync", json!({}))).starts_with("a.parquet is gone"));
    assert_eq!(statuses(&datastore), ["a.parquet Inaccessible", "b.parquet Available"]);
    let told = said(&datastore.run("sync", json!({"prune": true}))).to_owned();
    assert!(told.starts_with("a.parquet is gone") && told.contains("It was deleted"), "{told}");
    assert_eq!(statuses(&datastore), ["b.parquet Available"]);
}

#[test]
fn a_folder_that_has_lost_all_its_containers_at_once_prunes_nothing() {
    let (datastore, _) = Datastore::with_rows(server(), "a.parquet", json!([{"n": 1}]));
    datastore.write("b.csv", "n\n1\n");
    datastore.run("sync", json!({}));
    ["a.parquet", "b.csv"].iter().for_each(|name| fs::remove_file(datastore.folder.join(name)).unwrap());
    assert!(said(&datastore.run("sync", json!({"prune": true}))).contains("`prune` deletes nothing"));
    assert_eq!(statuses(&datastore), ["a.parquet Inaccessible", "b.csv Inaccessible"]);
}

#[test]
fn data_that_is_only_out_of_sight_is_not_pruned() {
    let datastore = Datastore::new(server());
    for name in ["a.csv", "b.csv", "export", "disk/c.csv", "disk/t/part-0.csv", "disk/d_1.csv", "disk/d_2.csv"] {
        datastore.write(name, "n,m\n1,2\n3,4\n");
    }
    datastore.run("sync", json!({}));
    server().post("/containers", json!({"datastore_id": datastore.id, "name": "own", "glob": "*/t/*.csv"}));
    fs::remove_file(datastore.folder.join("b.csv")).unwrap();
    fs::remove_dir_all(datastore.folder.join("disk")).unwrap();
    std::os::unix::fs::symlink("unmounted", datastore.folder.join("disk")).unwrap();
    datastore.write("export", [0; 64]);
    let sync = datastore.run("sync", json!({"prune": true}));
    assert!(said(&sync).contains("c.csv cannot be reached") && said(&sync).contains("b.csv is gone"), "{sync}");
    let mut left = statuses(&datastore);
    left.sort();
    assert_eq!(left.remove(0), "a.csv Available");
    assert_eq!(left, ["c.csv", "d_*.csv", "export", "own", "t"].map(|name| format!("{name} Inaccessible")));
}

#[test]
fn a_scan_is_incomplete_over_rows_in_another_format_but_not_over_a_manifest() {
    let cases = [
        ("t/2026/01/15/part-0.parquet", "t/2026/01/16/part-0.csv", "incomplete"),
        ("t/part-0.parquet", "t/part-1.csv", "incomplete"),
        ("t/day=1/a.parquet", "t/day=1/part-1.csv", "incomplete"),
        ("t/day=1/a.parquet", "t/day=2/more/a.csv", "incomplete"),
        ("t/part-0.snappy.parquet", "t/part-0.csv", "passed"),
        ("t/year=2026/month=1/part-0.parquet", "t/year=2026/manifest.json", "passed"),
        ("t/day=1/part-0.parquet", "t/day=1/meta/stats.json", "passed"),
    ];
    for (own, other, verdict) in cases {
        let datastore = Datastore::new(server());
        datastore.write_rows(own, json!([{"n": 1}]));
        datastore.catalogue();
        datastore.add_check(datastore.container("t"), json!({"rule": "positive", "fields": ["n"]}));
        datastore.write(other, "n\n-1\n");
        let scan = datastore.scan();
        assert!(scan["verdict"] == verdict && said(&scan).contains(other), "{other}: {scan}");
    }
}

#[test]
fn a_scan_names_the_files_that_are_empty_or_in_another_format() {
    let datastore = Datastore::new(server());
    datastore.write_rows("t/day=1/part-0.parquet", json!([{"n": 1}]));
    datastore.catalogue();
    datastore.add_check(datastore.container("t"), json!({"rule": "positive", "fields": ["n"]}));
    datastore.write("t/manifest.json", "{}");
    datastore.write("t/day=1/part-1.parquet", "");
    datastore.write("t/day=1/000000_0", "");
    datastore.write("t/day=1/part-0.csv", "n\n1\n");
    let scan = datastore.scan();
    let told = said(&scan);
    assert!(["000000_0", "skipped: it is empty"].iter().all(|text| told.contains(text)), "{told}");
    assert!(!told.contains("manifest"), "{told}");
    assert!(scan["verdict"] == "passed" && told.contains("part-0.csv: skipped: it is in another format"), "{told}");

    datastore.write("t/day=2/p.csv", "n\n-1\n");
    let scan = datastore.scan();
    assert!(scan["verdict"] == "incomplete" && said(&scan).contains("t/day=2/p.csv"), "{scan}");

    let glob = json!({"datastore_id": datastore.id, "name": "own", "glob": "t/day=2/*"});
    let own = crate::harness::id(&server().post("/containers", glob));
    datastore.run("profile", json!({"ai_effort": "off", "container_ids": [own]}));
    datastore.add_check(own, json!({"rule": "notNull", "fields": ["n"]}));
    datastore.write("t/day=2/q.json", r#"{"n": null}"#);
    assert_eq!(datastore.run("scan", json!({"container_ids": [own]}))["verdict"], "incomplete");
}

#[test]
fn a_folder_that_cannot_be_reached_prunes_nothing() {
    let (datastore, _) = Datastore::with_rows(server(), "a.parquet", json!([{"n": 1}]));
    fs::remove_dir_all(&datastore.folder).unwrap();
    assert_eq!(datastore.attempt("sync", json!({"prune": true}))["result"], "failure");
    assert_eq!(datastore.containers().len(), 1);
    assert_eq!(server().get(&format!("/datastores/{}", datastore.id))["connected"], false);
}

#[test]
fn a_deleted_container_returns_only_with_recreate() {
    let (datastore, container) = Datastore::with_rows(server(), "a.parquet", json!([{"n": 1}]));
    server().delete(&format!("/containers/{container}"));
    datastore.run("sync", json!({}));
    assert!(datastore.containers().is_empty());
    datastore.run("sync", json!({"recreate": true}));
    assert_eq!(statuses(&datastore), ["a.parquet Available"]);
}

#[test]
fn a_file_that_becomes_a_series_keeps_its_checks() {
    let (datastore, container) = Datastore::with_rows(server(), "sales_2026_01.parquet", json!([{"n": 1}]));
    datastore.add_check(container, json!({"rule": "positive", "fields": ["n"]}));
    datastore.write_rows("sales_2026_02.parquet", json!([{"n": -1}]));
    datastore.run("sync", json!({}));
    assert_eq!(statuses(&datastore), ["sales_2026_01.parquet Available"]);
    assert_eq!(datastore.scan()["status"]["anomalies_identified"], 1);
}

#[test]
fn a_field_that_leaves_the_data_is_marked_missing_by_the_next_profile() {
    let (datastore, container) = Datastore::with_rows(server(), "a.parquet", json!([{"a": 1, "b": 2}]));
    datastore.write_rows("a.parquet", json!([{"a": 1}]));
    datastore.run("profile", json!({"ai_effort": "off"}));
    let fields = server().every(&format!("/fields?container_id={container}"));
    assert_eq!(fields.iter().map(|field| &field["status"]).collect::<Vec<_>>(), ["active", "missing"]);
}

#[test]
fn a_profile_does_not_fix_types_that_it_read_with_settings_that_have_since_changed() {
    let server = Server::start_with("state", &["--no-worker"]);
    let (worker, datastore) = (server.worker(&[]), Datastore::new(&server));
    datastore.write("a.csv", "x,y\n1,2\n3,4\n");
    datastore.run("sync", json!({}));
    drop(worker);
    let listing = format!("/containers/listing?datastore={}", datastore.id);

    let profile = datastore.start("profile", json!({"ai_effort": "off"}));
    let held = server.hold("LOCK checks");
    let _worker = server.worker(&[]);
    server.wait_until_stalled(1);
    // Through the API, the edit would also queue the profile that follows here.
    server.sql(r#"UPDATE containers SET overrides = '{"has_header":false}'"#);
    drop(held);
    server.wait(profile);
    assert_eq!(server.get(&listing)[0]["was_profiled"], false);

    assert_eq!(datastore.run("profile", json!({"ai_effort": "off"}))["status"]["records_processed"], 3);
    assert_eq!(server.get(&listing)[0]["was_profiled"], true);
}
