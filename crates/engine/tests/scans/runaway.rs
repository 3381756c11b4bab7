//! Checks that would take hours or terabytes. A test that hangs has found a loop that cannot be stopped.
//!
//! Each check here can reach one cap only. If it could reach two, the machine's speed would decide which comes first.

use std::time::Duration;

use fieldwarden_engine::{Engine, EngineSettings, Progress};
use model::{ComputedColumn, ScanReport};
use serde_json::{Value, json};

use super::support::{Lake, check, expression, with};

/// Each of these takes about a million steps on `s`, just too few for the limit on one value.
const BACKTRACKING: &str = r"^(a|aa)+\1b";

fn engine(limit: Duration) -> Engine {
    Engine::new(EngineSettings { check_time_limit: Some(limit), ..EngineSettings::default() }).unwrap()
}

async fn lake(rows: i64) -> Lake {
    Lake::of((0..rows).map(|id| json!({"id": id, "s": format!("{}{id}", "a".repeat(24))})).collect()).await
}

async fn scan(engine: &Engine, lake: &Lake, checks: &[Value]) -> ScanReport {
    engine.scan(lake.request(checks).await, Progress::default()).await.unwrap()
}

/// Every one of `checks` must fail with these words, and one more check find its one bad row.
async fn fail_alone(lake: &Lake, limit: Duration, words: &str, mut checks: Vec<Value>) {
    checks.push(check("positive", &["id"], json!({})));
    let mut outcomes = scan(&engine(limit), lake, &checks).await.outcomes;
    let honest = outcomes.pop().unwrap();
    assert_eq!((honest.error, honest.failed, honest.complete), (None, 1, true));
    for (outcome, check) in outcomes.iter().zip(checks) {
        let error = outcome.error.as_deref().unwrap_or_default();
        assert!(error.contains(words) && !outcome.complete, "{:.300}: {error}", check.to_string());
    }
}

const SHORT: Duration = Duration::from_millis(200);
const TIME_LIMIT: &str = "stopped at its time limit: 0.2 s";

#[tokio::test]
async fn a_slow_pattern_or_expression_is_stopped() {
    let pattern = BACKTRACKING.replace('\\', r"\\");
    let mut checks = Vec::from(
        [
            &format!("regexp_extract(s, '{pattern}') = ''"),
            "levenshtein(repeat(s, 100), reverse(repeat(s, 100))) > 0",
            "aggregate(sequence(id, id + 999), 0L, (a, x) -> aggregate(sequence(x, x + 999), a, (b, y) -> b + y)) > 0",
            "forall(sequence(id, id + 99), x -> forall(sequence(x, x + 99), y -> forall(sequence(y, y + 99), z -> z + x > 0)))",
            "CASE WHEN id = 0 THEN repeat(s, 30000) END RLIKE '(?<=a)(?!.*0$)'",
        ]
        .map(expression),
    );
    checks.push(check("matchesPattern", &["s"], json!({"pattern": BACKTRACKING})));
    checks.push(with(check("notNull", &["s"], json!({})), "filter", format!("s RLIKE '{pattern}'")));
    fail_alone(&lake(1000).await, SHORT, TIME_LIMIT, checks).await;
}

#[tokio::test]
async fn a_subquery_that_joins_everything_is_stopped() {
    let tables = "target a, target b, target c, target d";
    let mut checks = Vec::from(
        [
            &format!("id < (SELECT count(*) FROM {tables})"),
            "NOT EXISTS (SELECT 1 FROM range(1000000) a, range(1000000) b WHERE a.id + b.id < -_row.id)",
            "id < (SELECT count(*) FROM range(100000) a JOIN range(100000) b ON a.id % 2 = b.id % 2)",
            "id < (SELECT max(n) FROM (SELECT sum(sqrt(id)) OVER (ORDER BY id ROWS 900000 PRECEDING) n FROM range(1000000)))",
        ]
        .map(expression),
    );
    let sum = format!("count(*) + (SELECT count(*) FROM {tables})");
    let compared = json!({"expression": sum, "comparison": "lt", "ref_container_id": 1, "ref_expression": "count(*)"});
    checks.push(check("aggregationComparison", &[], compared));
    fail_alone(&lake(1000).await, SHORT, TIME_LIMIT, checks).await;
}

#[tokio::test]
async fn a_subquery_that_must_hold_a_join_of_everything_is_stopped() {
    let tables = "target a, target b, target c, target d";
    let text = format!("NOT EXISTS (SELECT 1 FROM {tables} WHERE a.id + b.id + c.id + d.id < -_row.id)");
    fail_alone(&lake(1000).await, Duration::from_secs(600), "raise --memory-limit", vec![expression(&text)]).await;
}

#[tokio::test]
async fn resolving_entities_by_long_texts_is_stopped() {
    let text =
        |id: u64| (0..40).map(|word| format!("{:x}", (id + 7).wrapping_pow(word + 20) >> 16)).collect::<String>();
    let lake = Lake::of((0..1000).map(|id| json!({"id": id, "s": text(id)})).collect()).await;
    let target = json!({"upickle_type": "StringTargetField", "field_name": "s"});
    let entities = check("entityResolution", &[], json!({"distinct_field_name": "id", "target_fields": [target]}));
    fail_alone(&lake, SHORT, TIME_LIMIT, vec![entities]).await;
}

#[tokio::test]
async fn what_one_row_cannot_hold_fails_its_check() {
    let mega = "repeat(s, 40000)";
    let many = vec![format!("concat({})", [mega; 10].join(", ")); 100].join(", ");
    let checks = [
        &format!("size(array({many})) > 0"),
        &format!("size(transform(sequence(id, id + 99999), x -> {mega})) > 0"),
        &format!("size(array_sort(array_repeat({mega}, 100), (a, b) -> 0)) > 0"),
        "length(aggregate(sequence(id, id + 99), s, (a, x) -> a || a)) > 0",
    ];
    fail_alone(&lake(2).await, Duration::from_secs(600), "MiB", checks.map(expression).into()).await;
}

#[tokio::test]
async fn rows_that_are_too_large_together_are_taken_a_few_at_a_time() {
    let checks = [
        "length(repeat(s, 20000)) < 540000",
        "length(CASE WHEN id >= 0 THEN repeat('x', 500000) END) + id < 500100",
        "forall(array_repeat(id, 10), x -> length(repeat(s, 2000) || x) < 54000)",
    ];
    let report = scan(&engine(Duration::from_secs(600)), &lake(600).await, &checks.map(expression)).await;
    let found: Vec<_> = report.outcomes.into_iter().map(|outcome| (outcome.error, outcome.failed)).collect();
    assert_eq!(found, [(None, 500), (None, 500), (None, 500)]);
}

#[tokio::test]
async fn the_time_that_a_check_may_take_grows_with_its_data() {
    let checks = [
        check("matchesPattern", &["s"], json!({"pattern": r"^a+\d{1,4}$"})),
        check("unique", &["s"], json!({})),
        expression("id IN (SELECT id + 1 FROM target)"),
    ];
    let report = scan(&engine(SHORT), &lake(200_000).await, &checks).await;
    let found: Vec<_> = report.outcomes.into_iter().map(|outcome| (outcome.error, outcome.failed)).collect();
    assert_eq!(found, [(None, 190_000), (None, 0), (None, 1)]);
}

#[tokio::test]
async fn an_abandoned_scan_frees_its_threads_long_before_the_limit() {
    let (engine, lake) = (engine(Duration::from_secs(86_400)), lake(1000).await);
    let endless = [
        "aggregate(sequence(id, id + 9999), 0L, (a, x) -> aggregate(sequence(x, x + 9999), a, (b, y) -> b + y)) > 0",
        "id < (SELECT count(*) FROM target a, target b, target c, target d, target e)",
    ];
    for text in endless {
        // Enough of them to take every thread.
        let scans = (0..std::thread::available_parallelism().unwrap().get()).map(|_| async {
            scan(&engine, &lake, &[expression(text)]).await;
        });
        assert!(tokio::time::timeout(Duration::from_secs(2), futures::future::join_all(scans)).await.is_err());
        assert_eq!(scan(&engine, &lake, &[expression("id > 0")]).await.outcomes[0].failed, 1);
    }
}

#[tokio::test]
async fn an_abandoned_scan_stops_its_computed_fields() {
    let (engine, lake) = (engine(Duration::from_secs(86_400)), lake(1000).await);
    let endless =
        "aggregate(sequence(id, id + 9999), 0L, (a, x) -> aggregate(sequence(x, x + 9999), a, (b, y) -> b + y))";
    let scans = (0..engine.threads()).map(|_| async {
        let mut request = lake.request(&[check("notNull", &["id"], json!({}))]).await;
        request.checks[0].spec.fields = vec!["slow".into()];
        let slow = ComputedColumn { name: "slow".into(), expression: endless.into() };
        request.table = engine.with_fields(request.table, &[slow]);
        request.context.container.schema = request.table.schema().clone();
        engine.scan(request, Progress::default()).await
    });
    assert!(tokio::time::timeout(Duration::from_secs(2), futures::future::join_all(scans)).await.is_err());
    assert_eq!(scan(&engine, &lake, &[expression("id > 0")]).await.outcomes[0].failed, 1);
}

#[tokio::test]
async fn a_plan_with_more_operators_than_a_task_has_turns_ends() {
    let step = |n: usize| format!("t{n} AS (SELECT max(id) + 1 AS id FROM t{} GROUP BY id % 2)", n - 1);
    let steps = (1..=45).map(step).collect::<Vec<_>>().join(", ");
    let text = format!("id + 45 < (WITH t0 AS (SELECT id FROM target), {steps} SELECT max(id) FROM t45)");
    assert_eq!(lake(3).await.failing(expression(&text)).await.len(), 1);
}

#[tokio::test]
async fn an_expression_that_explodes_before_it_meets_a_row_is_refused() {
    let lake = lake(1).await;
    let doubled = (0..14).fold("id".to_owned(), |inner, _| format!("int({inner} BETWEEN 0 AND 9)"));
    let nested =
        (0..20).fold("x".to_owned(), |inner, _| format!("transform(array(struct(x AS a, x AS b)), x -> {inner})"));
    let slow = vec!["levenshtein(space(3000), repeat('x', 3000)) > 0"; 1900].join(" AND ");
    for (text, words) in [
        (format!("{doubled} IN ({})", vec!["id"; 20_000].join(",")), "100000 operations"),
        (format!("size(array({})) > 0", vec!["space(999999)"; 5000].join(",")), "100000 operations"),
        (format!("size(transform(array(id), x -> {nested})) > 0"), "100000 members"),
        (slow, "limit of 5 seconds"),
    ] {
        let refusal = lake.validate(expression(&text)).unwrap_err().message;
        assert!(refusal.contains(words), "{text:.100}: {refusal:.300}");
    }
    let listed = (1..15_000).map(|id| id.to_string()).collect::<Vec<_>>().join(",");
    assert_eq!(lake.failing(expression(&format!("id IN ({listed})"))).await.len(), 1);
}

#[tokio::test]
async fn a_join_with_no_equality_is_right_or_names_the_memory_limit() {
    let lake = Lake::empty();
    lake.write_text("target/part-0.csv", &(0..200_000).fold("v\n".to_owned(), |text, v| format!("{text}{v}\n")));
    lake.write_text("reference/part-0.csv", "lo,hi\n0,10\n20,30\n");
    let lake = lake.profiled().await;
    let range = "a.v BETWEEN b.lo AND b.hi";
    let checks = [
        format!("(SELECT count(*) FROM target a LEFT JOIN reference b ON {range} WHERE b.lo IS NULL) = 199978"),
        format!("(SELECT count(*) FROM (SELECT v FROM target GROUP BY v) a JOIN reference b ON {range}) = 22"),
        "EXISTS (SELECT 1 FROM reference b WHERE _row.v BETWEEN b.lo AND b.hi) = (v < 31 AND (v < 11 OR v > 19))"
            .into(),
    ];
    let checks = checks.map(|text| expression(&text));
    let mut refused = Vec::new();
    for mebibytes in [2, 4, 256] {
        let settings = EngineSettings { memory_limit: Some(mebibytes << 20), ..EngineSettings::default() };
        let outcomes = scan(&Engine::new(settings).unwrap(), &lake, &checks).await.outcomes;
        for outcome in &outcomes {
            let is_refused = outcome.error.as_ref().map(|error| error.contains("raise --memory-limit"));
            assert!(is_refused.unwrap_or(outcome.failed == 0), "{mebibytes} MiB: {outcome:?}");
        }
        refused.push(outcomes.iter().filter(|outcome| outcome.error.is_some()).count());
    }
    assert!(refused[0] > 0 && refused[2] == 0, "{refused:?}");
}
