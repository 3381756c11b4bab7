use std::fs;
use std::path::Path;

use nix::sys::signal::Signal;
use object_store::ObjectStoreExt;
use object_store::aws::AmazonS3Builder;
use serde_json::{Value, json};

use super::{Cluster, add_expression, assert_same, figures, findings, shop, summary};
use crate::harness::{Client, Datastore, id, server, unique, wait_for};
use crate::sources::{block_on, fresh_name, service};

/// Under one name on every server, since messages quote that.
fn datastore(client: &Client, name: &str, mut connection: Value, root_path: &str) -> Datastore {
    connection["name"] = json!(name);
    let connection = id(&client.post("/connections", connection));
    let body =
        json!({"name": name, "connection_id": connection, "root_path": root_path, "high_count_rollup_threshold": 10});
    Datastore { client: client.clone(), id: id(&client.post("/datastores", body)), folder: Default::default() }
}

fn assert_all_fail(shop: &Datastore, checks: &[Value]) {
    for check in checks.iter().map(|check| shop.check(check)) {
        assert_eq!((&check["is_passing"], &check["last_error"]), (&json!(false), &Value::Null), "{}", check["meaning"]);
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn two_executors_on_s3_find_what_one_worker_finds_even_if_one_is_killed() {
    let (folder, secret) = (fresh_name(), service("PASSWORD"));
    let store = AmazonS3Builder::new().with_endpoint(service("S3")).with_allow_http(true).with_bucket_name("lake");
    let store = store.with_access_key_id("tests").with_secret_access_key(&secret).build().unwrap();
    block_on(async {
        for (name, content) in shop::files() {
            store.put(&format!("{folder}/{name}").into(), content.into()).await.unwrap();
        }
    });
    let s3 = json!({"type": "s3", "uri": "s3://lake", "access_key": "tests", "secret_key": secret,
        "parameters": {"endpoint": service("S3")}});
    let cluster = Cluster::start("0");
    let [alone, spread] = [server(), &cluster.server].map(|server| datastore(server, &folder, s3.clone(), &folder));

    alone.catalogue();
    cluster.with_all_executors(|| spread.catalogue());
    assert_same(&figures(&spread), &figures(&alone));
    assert!(figures(&spread).iter().any(|field| field["name"] == "total" && field["min"] == -1.5));

    shop::add_checks(&alone);
    let (expected_scan, expected) = (summary(&alone.scan()), findings(&alone));
    let checks = shop::add_checks(&spread);
    assert_eq!(summary(&cluster.with_all_executors(|| spread.scan())), expected_scan);
    assert_same(&findings(&spread), &expected);
    assert_all_fail(&spread, &checks);
    let log = cluster.server.process.log();
    for check in &checks[3..checks.len() - 2] {
        assert!(
            log.contains(&format!("grouping or joining on the cluster check={} ", id(check))),
            "{}",
            check["meaning"]
        );
    }

    // With new checks, no anomaly of the first scan can stand in for one that the second misses.
    checks.iter().for_each(|check| spread.client.delete(&format!("/quality-checks/{}?archive=false", id(check))));
    assert_eq!(findings(&spread), [""; 0]);
    shop::add_checks(&spread);
    let (before, scan) = (cluster.tasks_done()[1], spread.start("scan", json!({})));
    let progress = || spread.client.get(&format!("/operations/{scan}"))["status"]["percent_complete"].as_f64().unwrap();
    wait_for("some progress", || (cluster.tasks_done()[1] > before + 2 && progress() > 0.0).then_some(()));
    cluster.executors[1].stop(Signal::SIGKILL);
    assert!(progress() < 100.0, "the scan ended before the executor was killed");
    assert_eq!(summary(&spread.client.wait(scan)), expected_scan);
    assert_same(&findings(&spread), &expected);
    cluster.scheduler.wait_for_executors(1);

    let processes = cluster.executors.iter().chain([&cluster.server.process, &cluster.scheduler.process]);
    let shown: String =
        processes.map(|process| process.log()).chain([cluster.scheduler.status().to_string()]).collect();
    assert!(shown.contains("TaskExec") && !shown.contains(&secret));
}

/// The same files for a worker alone and for the cluster.
fn twins(cluster: &Cluster, files: &[(String, Vec<u8>)]) -> [Datastore; 2] {
    let name = unique("twin");
    [server(), &cluster.server].map(|server| {
        let folder = server.new_folder();
        let connection = json!({"type": "file", "uri": format!("file://{}", folder.display())});
        let twin = Datastore { folder, ..datastore(server, &name, connection, "/") };
        files.iter().for_each(|(name, content)| twin.write(name, content));
        twin
    })
}

/// Runs an operation on both, and gives the cluster's.
#[track_caller]
fn both([alone, spread]: &[Datastore; 2], kind: &str, settings: Value) -> Value {
    let (expected, operation) = (alone.attempt(kind, settings.clone()), spread.attempt(kind, settings));
    assert_eq!(summary(&operation), summary(&expected));
    assert_same(&findings(spread), &findings(alone));
    operation
}

fn files_in(folder: &Path, name: &str, files: &mut Vec<(String, Vec<u8>)>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{name}/{}", entry.file_name().to_str().unwrap());
        match entry.path().is_dir() {
            true => files_in(&entry.path(), &name, files),
            false => files.push((name, fs::read(entry.path()).unwrap())),
        }
    }
}

#[test]
fn text_files_delta_tables_and_computed_fields_read_the_same_on_executors() {
    let day = |day: u32| {
        let row = |n: u32| format!("{};{n},5;{:02}/03/2026;Zurich and a few more words\n", day * 10_000 + n, 13 + day);
        let text = format!("id;price;sold;city\n{}", (0..2500).map(row).collect::<String>());
        // Only reading all of the file shows this byte, so the warning must come back from an executor.
        (format!("till/day={day}/part-0.csv"), [text.as_bytes(), b"7;-1,5;20/03/2026;Z\xfcrich\n"].concat())
    };
    let events = (0..300).map(|n| format!("{}\n", shop::order(n))).collect::<String>();
    let mut files: Vec<_> = (0..3).map(day).chain([("events.json".into(), events.into_bytes())]).collect();
    files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../sources/tests/stores/data/sales"), "sales", &mut files);
    let cluster = Cluster::start("0");
    let twins = twins(&cluster, &files);
    both(&twins, "sync", json!({}));
    cluster.with_all_executors(|| both(&twins, "profile", json!({"ai_effort": "low", "infer_as_draft": true})));
    assert_same(&figures(&twins[1]), &figures(&twins[0]));

    for twin in &twins {
        let [till, events, sales] = ["till", "events.json", "sales"].map(|name| twin.container(name));
        let doubled = json!({"name": "doubled", "container_id": till, "transformation": "customExpression",
            "properties": {"column_expression": "price * 2"}});
        twin.client.post("/computed-fields", doubled);
        twin.add_check(till, json!({"rule": "notNegative", "fields": ["doubled"]}));
        twin.add_check(till, json!({"rule": "unique", "fields": ["id"]}));
        twin.add_check(
            till,
            json!({"rule": "satisfiesExpression", "properties": {"expression": "dayofmonth(sold) = 13 + day"}}),
        );
        twin.add_check(events, json!({"rule": "positive", "fields": ["items.quantity"]}));
        twin.add_check(sales, json!({"rule": "expectedValues", "fields": ["city"], "properties": {"list": ["Oslo"]}}));
    }
    let scan = cluster.with_all_executors(|| both(&twins, "scan", json!({})));
    assert!(scan["message"].as_str().unwrap().contains("some bytes are not UTF-8"), "{}", scan["message"]);
    assert!(findings(&twins[1]).len() > 5);

    twins.iter().for_each(|twin| twin.write(&day(3).0, day(3).1));
    both(&twins, "scan", json!({"incremental": true}));
    both(&twins, "scan", json!({"max_records_analyzed_per_partition": 10}));
    both(&twins, "profile", json!({"ai_effort": "off"}));
    assert_same(&figures(&twins[1]), &figures(&twins[0]));
}

#[test]
fn what_cannot_be_read_or_evaluated_fails_the_same_checks_in_the_same_words() {
    let part = |file: u64| {
        (
            format!("orders/part-{file}.json"),
            (0..50).map(|n| format!("{}\n", shop::order(file * 50 + n))).collect::<String>().into_bytes(),
        )
    };
    let cluster = Cluster::start("0");
    let twins = twins(&cluster, &(0..3).map(part).collect::<Vec<_>>());
    let mut errors = Vec::new();
    for twin in &twins {
        twin.catalogue();
        let orders = twin.container("orders");
        let sql = |expression: &str| json!({"rule": "satisfiesExpression", "properties": {"expression": expression}});
        let checks = [
            sql("id <= (SELECT max(id) FROM orders)"),
            sql("status = (SELECT status FROM orders)"),
            json!({"rule": "existsIn", "fields": ["customer"], "properties": {"ref_container_id": orders, "field_name": "id"}}),
            json!({"rule": "unique", "fields": ["id"]}),
        ];
        let checks = checks.map(|check| twin.add_check(orders, check));
        twin.write("orders/part-3.json", "{\"id\": \"seven\"}\n");
        assert_eq!(twin.attempt("scan", json!({}))["verdict"], "incomplete");
        errors.push(checks.map(|check| twin.check(&check)["last_error"].clone()));
    }
    assert_eq!(errors[1], errors[0]);
    assert!(errors[1][0].as_str().unwrap().contains("does not fit the field's type"), "{errors:?}");
    assert!(errors[1][1].is_string() && errors[1][2].is_string() && errors[1][3].is_null(), "{errors:?}");
    assert_same(&findings(&twins[1]), &findings(&twins[0]));
}

#[test]
fn small_data_stays_with_the_worker_and_so_does_what_executors_cannot_read() {
    let cluster = Cluster::start("1MiB");
    let row = |n: u64| json!({"id": n, "kind": n % 5001, "padding": "x".repeat(100)});
    let files = [
        ("large.json".to_owned(), (0..12_000).map(|n| format!("{}\n", row(n))).collect::<String>().into_bytes()),
        ("kinds.parquet".to_owned(), shop::parquet(&(0..5000).map(|n| json!({"id": n})).collect::<Vec<_>>())),
    ];
    let twins = twins(&cluster, &files);
    for twin in &twins {
        twin.catalogue();
        let known = json!({"ref_container_id": twin.container("kinds.parquet"), "field_name": "id"});
        twin.add_check(
            twin.container("large.json"),
            json!({"rule": "existsIn", "fields": ["kind"], "properties": known}),
        );
        twin.add_check(twin.container("kinds.parquet"), json!({"rule": "unique", "fields": ["id"]}));
    }
    let passes = || cluster.server.process.log().matches("reading on the cluster").count();
    assert_eq!(passes(), 1);
    assert_eq!(both(&twins, "scan", json!({}))["message"], Value::Null);
    assert_eq!((passes(), findings(&twins[1]).len()), (2, 2));
    assert!(!cluster.server.process.log().contains("grouping or joining"), "the small reference travels as a set");

    let spread = &twins[1];
    let made = json!({"container_type": "computed_file", "name": "made", "datastore_id": spread.id,
        "source_container_id": spread.container("large.json"), "select_clause": "id"});
    let made = id(&spread.client.post("/containers", made));
    spread.add_check(made, json!({"rule": "positive", "fields": ["id"]}));
    let scan = spread.scan();
    assert_eq!(
        scan["message"],
        "made: the worker did some of the work itself, since executors read files and Delta tables, not database \
         tables or computed containers"
    );
    assert_eq!(findings(spread).len(), 3);
}

#[test]
fn a_window_that_would_change_on_its_way_stays_with_the_worker() {
    let cluster = Cluster::start("0");
    let row = |n: u64| json!({"id": n, "reading": n.is_multiple_of(4).then_some(n)});
    let part = |file: u64| {
        (format!("meter/part-{file}.parquet"), shop::parquet(&(file * 6..file * 6 + 6).map(row).collect::<Vec<_>>()))
    };
    let twins = twins(&cluster, &[part(0), part(1)]);
    let windows = [
        "last_value(reading) IGNORE NULLS OVER (ORDER BY id)",
        "lag(reading) IGNORE NULLS OVER (ORDER BY id)",
        "lag(id) OVER (ORDER BY id) + 2 * lag(id) OVER (ORDER BY id DESC)",
        "nth_value(id, 2) OVER (ORDER BY id ROWS 2 PRECEDING) + nth_value(id, 2) OVER (ORDER BY id DESC ROWS 3 PRECEDING)",
        "median(id) OVER (PARTITION BY id % 2)",
    ];
    let [_, scan] = twins.each_ref().map(|twin| {
        twin.run("sync", json!({}));
        for (number, window) in windows.iter().enumerate() {
            let expression = format!(
                "(id, 1) IN (SELECT id, sign(v % 3) FROM (SELECT id, {window} AS v FROM meter) WHERE v IS NOT NULL)"
            );
            add_expression(twin, "meter", number, &expression);
        }
        twin.scan()
    });
    assert_same(&findings(&twins[1]), &findings(&twins[0]));
    let message = scan["message"].as_str().unwrap();
    assert!(
        message.contains("the worker did some of the work itself, since executors cannot run the plan of check"),
        "{message}"
    );
    assert!(message.matches("does not survive being sent").count() < windows.len(), "{message}");
}

#[test]
fn an_outer_join_with_no_equality_sees_all_of_its_other_side() {
    let cluster = Cluster::start("0");
    let orders = |file: i64| (file * 20..file * 20 + 20).map(|n| json!({"id": n, "total": n * 5})).collect::<Vec<_>>();
    let bands = |lo: i64| (0..30).map(|n| json!({"lo": lo + n, "hi": lo + n + 1})).collect::<Vec<_>>();
    let files = [("orders", 0, orders(0)), ("orders", 1, orders(1)), ("bands", 0, bands(0)), ("bands", 1, bands(120))];
    let twins =
        twins(&cluster, &files.map(|(name, at, rows)| (format!("{name}/part-{at}.parquet"), shop::parquet(&rows))));
    let joined = |how: &str| format!("FROM orders o {how} JOIN bands b ON o.total BETWEEN b.lo AND b.hi");
    let expressions = [
        format!("id IN (SELECT o.id {})", joined("LEFT ANTI")),
        format!("id IN (SELECT o.id {} WHERE b.lo IS NULL)", joined("LEFT")),
        format!("id * 3 > (SELECT count(*) {})", joined("FULL")),
        format!("id > (SELECT count(*) {})", joined("LEFT SEMI")),
    ];
    for twin in &twins {
        twin.run("sync", json!({}));
        for (number, expression) in expressions.iter().enumerate() {
            add_expression(twin, "orders", number, expression);
        }
    }
    let scan = both(&twins, "scan", json!({}));
    assert_eq!((&scan["verdict"], &scan["message"]), (&json!("failed"), &Value::Null));
}
