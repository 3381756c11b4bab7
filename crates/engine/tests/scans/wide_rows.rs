//! Queries whose batches would take gigabytes. One that is not cut up overflows Arrow's 2 GiB for a column of text.

use std::sync::Arc;
use std::time::Duration;

use fieldwarden_engine::{Engine, EngineSettings, Progress};
use model::{CheckOutcome, ComputedColumn};
use serde_json::json;

use super::support::{Lake, check, expression};

/// One row, whose `big` has a million bytes.
const BIG: &str = "(SELECT 0 AS k, repeat(max(s), 100000) AS big FROM target)";

pub async fn lake(rows: i64) -> Lake {
    Lake::of((0..rows).map(|id| json!({"id": id, "k": id % 2, "s": "aaaaaaaaaa"})).collect()).await
}

pub fn engine(mebibytes: usize) -> Engine {
    let (memory_limit, check_time_limit) = (Some(mebibytes << 20), Some(Duration::from_secs(600)));
    Engine::with_threads(EngineSettings { memory_limit, check_time_limit, spill_dir: None }, 2).unwrap()
}

/// Only the row with `id` 0 fails, as long as `claim` holds.
async fn outcome(engine: &Engine, lake: &Lake, claim: &str) -> CheckOutcome {
    let request = lake.request(&[expression(&format!("{claim} AND id > 0"))]).await;
    engine.scan(request, Progress::default()).await.unwrap().outcomes.remove(0)
}

pub async fn all_hold(engine: &Engine, lake: &Lake, claims: &[String]) {
    for claim in claims {
        let outcome = outcome(engine, lake, claim).await;
        assert_eq!((outcome.error, outcome.failed, outcome.complete), (None, 1, true), "{claim:.300}");
    }
}

pub async fn all_fail(engine: &Engine, lake: &Lake, words: &str, claims: &[String]) {
    for claim in claims {
        let outcome = outcome(engine, lake, claim).await;
        let error = outcome.error.unwrap_or_default();
        assert!(error.contains(words) && !outcome.complete, "{claim:.300}: {error}");
    }
}

fn listed(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

#[tokio::test]
async fn a_wide_row_that_is_repeated_is_taken_a_few_at_a_time() {
    let sum = |from: &str| format!("(SELECT sum(octet_length(big) + id) FROM {from}) = 3004498500");
    let running = "max(CASE WHEN id = 0 THEN repeat(s, 100000) END) OVER (ORDER BY id)";
    let claims = [
        sum(&format!("target, {BIG} b")),
        sum(&format!("{BIG} b, target")),
        sum(&format!("target t JOIN {BIG} b ON t.k * 0 = b.k")),
        sum(&format!("{BIG} b FULL JOIN target t ON t.k * 0 = b.k")),
        sum(&format!("target t LEFT JOIN {BIG} b ON t.k >= b.k")),
        sum(&format!("{BIG} b LATERAL VIEW explode(sequence(0, 2999)) e AS id")),
        sum(&format!("(SELECT id, {running} AS big FROM target)")),
        "startswith((SELECT repeat(max(s), 100000) FROM target), s)".into(),
        format!("EXISTS (SELECT 1 FROM {BIG} b WHERE b.k = _row.k * 0 AND startswith(big, _row.s))"),
    ];
    all_hold(&engine(2048), &lake(3000).await, &claims).await;
}

#[tokio::test]
async fn wide_rows_are_filtered_and_sorted_a_few_at_a_time() {
    let wide = "(SELECT id, k, repeat(s, 80000) AS big FROM target LIMIT 9999)";
    let claims = [
        format!("(SELECT sum(octet_length(big) + id) FROM {wide} WHERE k < 2) = 2404498500"),
        format!(
            "(SELECT sum(octet_length(big) + n) FROM (SELECT big, row_number() OVER (ORDER BY -id) n FROM {wide})) = 2404501500"
        ),
    ];
    all_hold(&engine(2048), &lake(3000).await, &claims).await;
}

#[tokio::test]
async fn a_sort_that_lacks_the_memory_to_merge_large_batches_takes_smaller_ones() {
    let wide = "(SELECT id, repeat(s, 1500) AS text FROM target LIMIT 99999)";
    let numbered = format!("(SELECT text, row_number() OVER (ORDER BY -id) AS n FROM {wide})");
    let claim = format!("(SELECT sum(octet_length(text) + n) FROM {numbered}) = 1400020000");
    all_hold(&engine(1024), &lake(40_000).await, &[claim]).await;
}

#[tokio::test]
async fn long_arrays_among_short_and_missing_ones_keep_their_rows_and_places() {
    let array = "CASE id % 4 WHEN 0 THEN sequence(id, id + 20000) WHEN 1 THEN array(id) WHEN 2 THEN array() END";
    let rows = |generator: &str| format!("FROM target LATERAL VIEW {generator}({array}) e AS place, n");
    let claims = [
        format!("(SELECT count(*) {} WHERE n = id + place) = 60006", rows("posexplode")),
        format!("(SELECT count(DISTINCT id, place) {}) = 60006", rows("posexplode")),
        format!("(SELECT count(*) {}) = 60012", rows("OUTER posexplode")),
    ];
    all_hold(&engine(2048), &lake(12).await, &claims).await;
}

#[tokio::test]
async fn a_select_list_shares_one_cap() {
    let (engine, lake) = (engine(2048), lake(3000).await);
    let lengths = listed(20, |n| format!("octet_length(c{n})"));
    let columns = listed(20, |n| format!("repeat(s, {}) AS c{n}", 2000 + n));
    let claim =
        format!("(SELECT min(array_min(array({lengths}))) FROM (SELECT {columns} FROM target LIMIT 9999)) = 20000");
    all_hold(&engine, &lake, &[claim]).await;

    let huge = format!("(SELECT k, concat({}) AS huge FROM {BIG})", listed(60, |_| "big".into()));
    let distinct = |columns: String| format!("(SELECT count(*) FROM (SELECT DISTINCT {columns} FROM {huge})) = 1");
    let longest = listed(20, |n| format!("max(huge) FILTER (WHERE k <= {n})"));
    let claims = [
        distinct(listed(20, |n| format!("concat(huge, '{n}') AS c{n}"))),
        format!("(SELECT size(array({longest})) FROM {huge}) = 20"),
    ];
    all_fail(&engine, &lake, "row of a query would exceed the limit of 512 MiB", &claims).await;
}

#[tokio::test]
async fn a_window_needs_memory_for_one_partition() {
    let (engine, lake) = (engine(8), lake(1000).await);
    let rows = "(SELECT a.id * 300 + b.id AS n FROM target a, (SELECT id FROM target WHERE id < 300) b)";
    let counted = |by: &str| format!("(SELECT n, count(*) OVER ({by}) AS size FROM {rows})");
    let claims = [
        format!("(SELECT count(*) FROM {} WHERE size = 3) = 300000", counted("PARTITION BY n DIV 3")),
        format!("(SELECT count(*) FROM {} WHERE size = 2000) = 300000", counted("PARTITION BY n DIV 2000")),
    ];
    all_hold(&engine, &lake, &claims).await;

    let once = "CASE WHEN id = 0 THEN repeat(s, 100000) END";
    let repeated =
        |call: String| format!("(SELECT sum(octet_length(big)) FROM (SELECT {call} AS big FROM target)) > 0");
    all_fail(&engine, &lake, "the rows of a window", &[format!("(SELECT max(n + size) FROM {}) > 0", counted(""))])
        .await;
    let claims = [
        repeated(format!("max({once}) OVER ()")),
        repeated(format!("max({once}) OVER (ORDER BY s)")),
        "(SELECT max(size(texts)) FROM (SELECT collect_list(repeat(s, 1000)) OVER (ORDER BY id) AS texts FROM target)) > 0".into(),
    ];
    all_fail(&self::engine(512), &lake, "the rows of a window", &claims).await;
    let thrice = repeated(format!("max(concat({once}, {once}, {once})) OVER ()"));
    all_fail(&self::engine(64 << 10), &lake, "results would exceed the limit of 2 GiB", &[thrice]).await;
    all_fail(&self::engine(512), &lake, "256 MiB", &[repeated("listagg(repeat(s, 100)) OVER ()".into())]).await;
}

#[tokio::test]
async fn a_window_over_small_partitions_of_long_rows_fits() {
    let rows = "(SELECT id, repeat(s, 100) AS text FROM target LIMIT 99999)";
    let sum = |by: &str, size: i64| {
        let counted = format!("(SELECT text, count(*) OVER (PARTITION BY {by}) AS size FROM {rows})");
        format!("(SELECT sum(size + length(text)) FROM {counted}) = {}", 40_000 * (1000 + size))
    };
    all_hold(&engine(256), &lake(40_000).await, &[sum("id % 100", 400), sum("id", 1)]).await;
}

#[tokio::test]
async fn what_a_window_made_before_its_plan_started_over_no_longer_counts() {
    let sizes =
        "(SELECT id, size(collect_list(repeat(s, 200)) OVER (ORDER BY id ROWS 999 PRECEDING)) AS n FROM target)";
    let rows = format!("(SELECT id, n, repeat('x', IF(id = 419, 1000000, 0)) AS big FROM {sizes} LIMIT 9999)");
    let exploded = format!("{rows} LATERAL VIEW explode(sequence(0, IF(id = 419, 400, 0))) e AS m");
    let claim = format!("(SELECT sum(n + octet_length(big) + m) FROM {exploded}) = 401336610");
    all_hold(&engine(2048), &lake(420).await, &[claim]).await;
}

#[tokio::test]
async fn the_select_lists_of_a_query_share_one_cap_on_a_row() {
    let huge = format!("(SELECT concat({}) AS huge FROM {BIG})", listed(60, |_| "big".into()));
    let branches = |count: usize| {
        let branches: Vec<_> = (0..count).map(|n| format!("SELECT concat(huge, '{n}') AS text FROM one")).collect();
        format!("(WITH one AS {huge} SELECT count(text) FROM ({} LIMIT 99)) = {count}", branches.join(" UNION ALL "))
    };
    let (engine, lake) = (engine(2048), lake(2).await);
    let tags: Vec<_> = (0..30).map(|n| format!("SELECT 'tag {n}' AS tag, id + {n} AS n FROM target")).collect();
    let tagged = format!("(SELECT max(length(tag) + n) FROM ({}))", tags.join(" UNION ALL "));
    let beside_narrow_lists = format!("{} AND {tagged} = 36", branches(1));
    all_hold(&engine, &lake, &[branches(2), beside_narrow_lists]).await;
    all_fail(&engine, &lake, "its share of the 1024 MiB", &[branches(20)]).await;
}

#[tokio::test]
async fn a_long_cell_that_is_not_the_result_costs_a_window_nothing() {
    let rows = "(SELECT id, k, CASE WHEN id = 5 THEN repeat('z', 1000000) ELSE s END AS text FROM target)";
    let least = |over: &str| {
        format!("(SELECT sum(length(least)) FROM (SELECT min(text) OVER ({over}) AS least FROM {rows})) = 30000")
    };
    let claims = ["", "PARTITION BY k", "ORDER BY k", "ORDER BY id ROWS 3 PRECEDING"].map(least);
    all_hold(&engine(64), &lake(3000).await, &claims).await;
}

#[tokio::test]
async fn the_rows_that_a_streaming_window_keeps_are_counted() {
    let (engine, lake) = (engine(16), lake(600).await);
    let sum = |call: &str| {
        format!(
            "(SELECT sum(n + coalesce(found, 0)) FROM (SELECT n, {call} AS found FROM (SELECT a.id + b.id AS n, a.k FROM target a, target b))) > 0"
        )
    };
    let kept = ["count(*) OVER (ORDER BY k)", "lag(n, 999999) OVER (ORDER BY n)", "lead(n, 999999) OVER (ORDER BY n)"];
    all_fail(&engine, &lake, "raise --memory-limit", &kept.map(sum)).await;
    all_hold(&engine, &lake, &["count(*) OVER (ORDER BY n)", "lag(n, 9) OVER (ORDER BY n)"].map(sum)).await;
}

#[tokio::test]
async fn computed_fields_share_one_cap() {
    let (engine, lake) = (engine(2048), lake(1000).await);
    let mut request = lake.request(&vec![check("notNull", &["id"], json!({})); 3]).await;
    let field = |n: usize| ComputedColumn { name: format!("c{n}"), expression: "repeat(s, 20000)".into() };
    let fields: Vec<_> = (0..3).map(field).collect();
    request.checks.iter_mut().zip(&fields).for_each(|(check, field)| check.spec.fields = vec![field.name.clone()]);
    request.table = engine.with_fields(Arc::clone(&request.table), &fields);
    request.context.container.schema = request.table.schema().clone();
    let error = engine.scan(request, Progress::default()).await.unwrap_err().message;
    assert!(error.contains("The computed fields of one batch would exceed the limit of 512 MiB"), "{error}");
}
