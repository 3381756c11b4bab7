use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{Numbers, check_ids};
use crate::harness::{Datastore, id, server};

fn records(scan: &Value) -> u64 {
    scan["status"]["records_processed"].as_u64().unwrap()
}

#[test]
fn only_new_files_are_read_unless_a_check_is_new_or_edited() {
    let t = Numbers::new(&[&[1, 2], &[3, 4, 5]]);
    assert_eq!([t.incremental(), t.incremental()].each_ref().map(records), [5, 0]);
    t.write(2, &[6]);
    assert_eq!((records(&t.incremental()), t.is_passing()), (1, Some(true)));

    let cap = t.add(json!({"rule": "maxValue", "properties": {"value": 9}}));
    assert_eq!(records(&t.incremental()), 6);
    t.edit(&cap, json!({"description": "only words"}));
    assert_eq!(records(&t.incremental()), 0);
    t.edit(&cap, json!({"properties": {"value": 4}}));
    assert_eq!(records(&t.incremental()), 6);
    assert_eq!(t.told(), ["5 Active", "6 Active"]);
    assert_eq!(records(&t.scan()), 6);
}

#[test]
fn a_failure_in_a_skipped_file_stands_until_the_file_is_repaired() {
    let t = Numbers::new(&[&[-1], &[2]]);
    t.incremental();
    t.write(2, &[3]);
    assert_eq!((&t.incremental()["verdict"], t.is_passing()), (&json!("failed"), Some(false)));

    t.write(0, &[1]);
    let scan = t.incremental();
    assert_eq!((records(&scan), &scan["verdict"], t.is_passing()), (1, &json!("passed"), Some(true)));
    assert_eq!(t.told(), ["-1 Resolved"]);
}

#[test]
fn an_equal_row_in_a_new_file_is_a_second_problem_but_a_moved_row_is_not() {
    let t = Numbers::new(&[&[-1], &[-2]]);
    t.incremental();
    t.write(2, &[-1]);
    t.incremental();
    assert_eq!(t.told(), ["-1 Active", "-2 Active", "-1 Active"]);

    (0..3).for_each(|part| fs::remove_file(t.folder.join(Numbers::file(part))).unwrap());
    t.write(3, &[-1, -2, 7]);
    assert_eq!(t.incremental()["status"]["anomalies_identified"], 0);
    assert_eq!(t.told(), ["-1 Active", "-2 Active", "-1 Resolved"]);
}

#[test]
fn a_row_reported_apart_for_two_checks_stays_open_for_both() {
    let t = Numbers::new(&[&[-1]]);
    t.incremental();
    let later = t.add(json!({"rule": "notNegative"}));
    t.incremental();
    t.scan();
    let open: Vec<_> = t.anomalies("").iter().map(check_ids).collect();
    assert_eq!(open, [[id(&t.check)], [id(&later)]]);
}

#[test]
fn dataset_rules_still_judge_the_whole_container() {
    let t = Numbers::new(&[&[1, 2]]);
    t.add(json!({"rule": "unique"}));
    t.incremental();
    t.write(1, &[2]);
    t.incremental();
    assert_eq!(t.told(), ["shape of 2 Active"]);
}

#[test]
fn a_clean_new_file_does_not_resolve_a_shape_anomaly_of_an_old_one() {
    let t = Numbers::new(&[&[-1, -2, 3]]);
    t.edit(&t.check, json!({"coverage": 0.9}));
    t.incremental();
    t.write(1, &[4]);
    t.incremental();
    assert_eq!((t.told(), t.is_passing()), (vec!["shape of 2 Active".into()], Some(false)));

    t.archive(0, "Invalid");
    t.write(2, &[-5, 6, 7]);
    t.incremental();
    assert_eq!(t.told(), ["shape of 2 Invalid", "shape of 1 Active"]);

    t.write(0, &[1, 2, 3]);
    t.write(2, &[5, 6, 7]);
    t.incremental();
    assert_eq!((t.told()[1].as_str(), t.is_passing()), ("shape of 1 Resolved", Some(true)));
}

#[test]
fn a_sampled_file_does_not_count_as_seen() {
    let t = Numbers::new(&[&[1, -2]]);
    t.run("scan", json!({"incremental": true, "max_records_analyzed_per_partition": 1}));
    t.incremental();
    assert_eq!(t.told(), ["-2 Active"]);
}

#[test]
fn files_left_out_by_time_are_neither_read_nor_taken_for_gone() {
    let t = Numbers::new(&[&[-1], &[2, 3]]);
    let old = File::options().write(true).open(t.folder.join(Numbers::file(0))).unwrap();
    old.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)).unwrap();
    t.scan();
    assert_eq!(records(&t.run("scan", json!({"greater_than_time": "2020-01-01T00:00:00Z"}))), 2);
    assert_eq!((t.told(), t.is_passing()), (vec!["-1 Active".into()], Some(false)));
    assert_eq!(t.containers()[0]["metrics"]["records"], 3);
}

#[test]
fn a_partition_filter_resolves_only_in_the_files_that_it_reads() {
    let lake = Datastore::new(server());
    let write =
        |n: i64| (1..=2).for_each(|day| lake.write_rows(&format!("t/day={day}/part-0.parquet"), json!([{"n": n}])));
    write(-1);
    lake.catalogue();
    let check = lake.add_check(lake.container("t"), json!({"rule": "positive", "fields": ["n"]}));
    lake.scan();
    write(1);
    assert_eq!(records(&lake.run("scan", json!({"partition_filter": "day = 2"}))), 1);

    let open: Vec<_> = lake.anomalies("").iter().map(|anomaly| lake.source_rows(anomaly)[0]["day"].clone()).collect();
    assert_eq!((open, &lake.check(&check)["is_passing"]), (vec![json!(1)], &json!(false)));
}

#[test]
fn a_table_is_read_from_where_each_check_left_off() {
    let (server, runtime) = (server(), tokio::runtime::Runtime::new().unwrap());
    let file = server.new_folder().join("shop.sqlite");
    let execute = |statement: &'static str| {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(&file).create_if_missing(true);
        runtime.block_on(async {
            let mut connection = sqlx::ConnectOptions::connect(&options).await.unwrap();
            sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
            sqlx::Connection::close(connection).await.unwrap();
        });
    };
    execute("CREATE TABLE t (batch INTEGER, n INTEGER); INSERT INTO t VALUES (1, -1), (1, 2), (2, 3)");
    let name = crate::harness::unique("sqlite");
    let connection = json!({"type": "sqlite", "name": name, "uri": format!("file://{}", file.display())});
    let stored = server.post("/datastores", json!({"name": name, "connection": connection}));
    let datastore = Datastore { client: (**server).clone(), id: id(&stored), folder: file.clone() };
    datastore.catalogue();
    let container = datastore.container("t");
    let field = json!({"container_type": "table", "incremental_field_name": "batch", "incremental_identifier_type": "batch-value"});
    server.put(&format!("/containers/{container}"), field);
    let check = datastore.add_check(container, json!({"rule": "positive", "fields": ["n"]}));
    let t = Numbers { datastore, container, check };

    assert_eq!(records(&t.incremental()), 3);
    execute("INSERT INTO t VALUES (3, 3)");
    assert_eq!((records(&t.incremental()), t.is_passing()), (1, Some(false)));
    assert_eq!(t.caveats(), json!([]));
    t.run("scan", json!({"greater_than_batch": 2}));
    assert_eq!(t.caveats(), json!(["partial"]));

    t.add(json!({"rule": "unique"}));
    execute("INSERT INTO t VALUES (4, -4); UPDATE t SET n = 1 WHERE n = -1");
    t.incremental();
    let mut told = t.told();
    told.sort();
    assert_eq!(told, ["-1 Active", "-4 Active", "shape of 2 Active"]);
    t.scan();
    assert_eq!(t.told()[0], "-1 Resolved");
}
