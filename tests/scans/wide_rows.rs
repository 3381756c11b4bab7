use serde_json::json;

use crate::harness::{Datastore, Process, Server, id};

/// A third of what DataFusion alone would put in one batch of these queries.
const MOST_BYTES: u64 = 1 << 30;
const LIST: &str = "(SELECT 0 AS k, sequence(min(n), 124999) AS list FROM numbers)";

fn numbers(server: &Server, rows: i64) -> Datastore {
    let datastore = Datastore::new(server);
    for part in 0..2 {
        let rows = (0..rows).filter(|n| n % 2 == part).map(|n| json!({"n": n}));
        datastore.write_rows(&format!("numbers/part-{part}.parquet"), rows.collect());
    }
    datastore.catalogue();
    datastore
}

#[track_caller]
fn assert_stayed_small(process: &Process) {
    let peak = process.peak_memory();
    assert!(peak.is_none_or(|bytes| bytes < MOST_BYTES), "{peak:?}");
}

/// Scans with checks that repeat a long array for each row. `runner` is the process that runs their plans.
pub fn repeat_a_long_array(server: &Server, runner: &Process) {
    let datastore = numbers(server, 3000);
    let found = |rows: String| format!("(SELECT count(*) FROM {rows} WHERE list[n] = n) = 3000");
    let claims = [
        "(SELECT sequence(min(n), 124999) FROM numbers)[n] = n".to_owned(),
        found(format!("numbers JOIN {LIST} l ON n * 0 = k")),
        found(format!("{LIST} l LATERAL VIEW explode(sequence(0, 2999)) e AS n")),
        // The wide rows are shuffled for a second join.
        format!(
            "(SELECT sum(list[m]) FROM (SELECT n, list FROM numbers, {LIST} l WHERE n < 80) JOIN (SELECT n AS m FROM numbers) ON n = m) = 3160"
        ),
    ];
    for claim in claims {
        let check = json!({"rule": "satisfiesExpression", "properties": {"expression": format!("{claim} AND n != 7")}});
        let check = datastore.add_check(datastore.container("numbers"), check);
        let scan = datastore.scan();
        assert_eq!(
            (&scan["verdict"], &datastore.check(&check)["last_error"]),
            (&json!("failed"), &json!(null)),
            "{claim}"
        );
        let anomalies = datastore.anomalies(&format!("quality_check={}", id(&check)));
        let rows: Vec<_> = anomalies.iter().flat_map(|anomaly| datastore.source_rows(anomaly)).collect();
        assert_eq!(rows, [json!({"n": 7})], "{claim}");
        server.delete(&format!("/quality-checks/{}", id(&check)));
    }
    assert_stayed_small(runner);
}

#[test]
fn a_join_that_repeats_a_long_array_gives_its_verdict_in_little_memory() {
    let server = Server::start();
    repeat_a_long_array(&server, &server.process);
}

#[test]
fn the_branches_of_a_union_share_the_memory_for_their_batches() {
    let server = Server::start();
    let datastore = numbers(&server, 8000);
    let branch = |n: usize| format!("SELECT repeat('x', {} + n % 2) AS text FROM numbers", 20_000 + n);
    let branches = (0..20).map(branch).collect::<Vec<_>>().join(" UNION ALL ");
    let claim = format!("(SELECT count(DISTINCT crc32(text)) FROM ({branches} LIMIT 999999)) = 21");
    let check = json!({"rule": "satisfiesExpression", "properties": {"expression": claim}});
    let check = datastore.add_check(datastore.container("numbers"), check);
    assert_eq!(datastore.scan()["verdict"], "passed", "{}", datastore.check(&check)["last_error"]);
    assert_stayed_small(&server.process);
}

#[test]
fn a_computed_table_that_meets_a_wide_row_late_has_each_row_once() {
    let server = Server::start();
    let datastore = numbers(&server, 40_000);
    let query = "SELECT n, octet_length(text) + m AS size FROM (SELECT n, repeat('x', IF(n = 39999, 1000000, 0)) AS text \
        FROM numbers) LATERAL VIEW explode(sequence(0, IF(n = 39999, 3000, 0))) e AS m";
    let made =
        json!({"container_type": "computed_table", "name": "made", "datastore_id": datastore.id, "query": query});
    let made = id(&server.post("/containers", made));
    datastore.run("profile", json!({"container_names": ["made"], "ai_effort": "off"}));
    let whole = json!({"expression": "count(*) * 2", "comparison": "eq", "ref_container_id": made,
        "ref_expression": "count(DISTINCT n, size) + 43000"});
    let check = datastore.add_check(made, json!({"rule": "aggregationComparison", "properties": whole}));
    datastore.run("scan", json!({"container_names": ["made"]}));
    assert_eq!(datastore.check(&check)["is_passing"], true);
    assert_stayed_small(&server.process);
}

#[test]
fn a_few_long_cells_do_not_make_the_batches_of_all_rows_tiny() {
    let server = Server::start_with("state", &["--log", "info,sqlx=warn,fieldwarden_engine::guard=debug"]);
    let datastore = numbers(&server, 40_000);
    let portions = |every: usize| {
        let texts =
            format!("(SELECT n, repeat('x', IF(n % {every} = 0, 1000000, 0)) AS text FROM numbers LIMIT 99999)");
        let claim =
            format!("(SELECT count(before) FROM (SELECT lag(text) OVER (ORDER BY n) AS before FROM {texts})) = 39999");
        let check = json!({"rule": "satisfiesExpression", "properties": {"expression": claim}});
        let check = datastore.add_check(datastore.container("numbers"), check);
        assert_eq!(datastore.scan()["verdict"], "passed", "{}", datastore.check(&check)["last_error"]);
        server.delete(&format!("/quality-checks/{}", id(&check)));
        let rows = |line: &str| line.split_once("starts over")?.1.split_once("rows=")?.1.trim().parse::<usize>().ok();
        server.process.log().lines().filter_map(rows).collect::<Vec<_>>()
    };
    assert_eq!(portions(1000), [0; 0]);
    let portions = portions(125);
    assert!(!portions.is_empty() && portions.iter().all(|&rows| rows >= 100), "{portions:?}");
}
