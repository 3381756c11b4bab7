//! The rules that group or join, also when their data does not fit in memory.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use fieldwarden_engine::{Engine, EngineSettings, Progress};
use serde_json::{Value, json};

use super::support::{Lake, check, column, messages, records, with};

fn diff(fields: &[&str], mut properties: Value) -> Value {
    properties["ref_container_id"] = 2.into();
    check("dataDiff", fields, properties)
}

#[tokio::test]
async fn a_passthrough_field_may_be_on_one_side_only() {
    let lake = Lake::of(json!([{"id": 1, "cost": 4, "ours": "a"}])).await;
    let lake = lake.with_reference(json!([{"id": 1, "cost": 5, "theirs": 7}])).await;
    let showing = |names| diff(&["cost"], json!({"id_field_names": ["id"], "passthrough_field_names": names}));

    let report = lake.run(showing(json!(["ours", "theirs"]))).await;
    let changed = json!({"_status": "changed", "id": 1, "ours": {"left": "a", "right": null},
        "theirs": {"left": null, "right": 7}, "cost": {"left": 4, "right": 5}});
    assert_eq!(records(&report.findings[0]), [changed]);
    assert_eq!(lake.validate(showing(json!(["nobody"]))).unwrap_err().key, ["properties", "passthrough_field_names"]);
}

#[tokio::test]
async fn a_diff_lists_each_row_with_its_status_and_both_values() {
    let row = |id: i64, cost: Value, note: &str| json!({"id": id, "cost": cost, "note": note});
    let lake = Lake::of(json!([
        row(1, json!(4), "a"),
        row(2, json!(null), "b"),
        row(3, json!(null), "c"),
        row(4, json!(1), "d")
    ]))
    .await;
    let lake = lake
        .with_reference(json!([
            row(5, json!(9.5), "e"),
            row(3, json!(null), "x"),
            row(2, json!(2.0), "b"),
            row(1, json!(4.0), "y")
        ]))
        .await;

    let report =
        lake.run(diff(&["cost"], json!({"id_field_names": ["id"], "passthrough_field_names": ["note"]}))).await;
    assert_eq!(
        messages(&report),
        ["There are 3 records that differ between 'reference' (4 records) and 'target' (4 records) in 'shop'"]
    );
    assert_eq!(
        records(&report.findings[0]),
        [
            json!({"_status": "changed", "id": 2, "note": {"left": "b", "right": "b"}, "cost": {"left": null, "right": 2.0}}),
            json!({"_status": "removed", "id": 4, "note": {"left": "d", "right": null}, "cost": {"left": 1, "right": null}}),
            json!({"_status": "added", "id": 5, "note": {"left": null, "right": "e"}, "cost": {"left": null, "right": 9.5}}),
        ]
    );
    let changed =
        lake.messages(diff(&["cost"], json!({"id_field_names": ["id"], "diff_change_types": ["changed"]}))).await;
    assert!(changed[0].starts_with("There is 1 record that differs"), "{changed:?}");
    assert_eq!(lake.run(diff(&["id", "cost"], json!({}))).await.outcomes[0].failed, 4);
}

#[tokio::test]
async fn without_identifiers_equal_rows_cancel_one_to_one() {
    let lake =
        Lake::of(column("v", json!([10, 10, 20, 31]))).await.with_reference(column("v", json!([30, 20, 10]))).await;
    assert_eq!(lake.run(diff(&["v"], json!({}))).await.outcomes[0].failed, 3);
    let report = lake.run(diff(&["v"], json!({"numeric_comparator": {"epsilon": 1}}))).await;
    assert_eq!(records(&report.findings[0]), [json!({"_status": "removed", "v": {"left": 10, "right": null}})]);
}

#[tokio::test]
async fn an_aggregate_that_is_null_fails_and_is_shown() {
    let lake = Lake::of(column("v", json!([1, 2])))
        .await
        .with_reference(json!([{"w": 3.5, "k": "a"}, {"w": 1.0, "k": "b"}]))
        .await;
    let compare = |comparison| {
        let properties = json!({"expression": "sum(v)", "comparison": comparison, "ref_container_id": 2, "ref_expression": "sum(w)", "ref_filter": "k = 'a'"});
        check("aggregationComparison", &[], properties)
    };
    let message = |value, words| {
        format!(
            "The target expression 'sum(v)' evaluates to {value} which is not {words} the reference expression 'sum(w)' value of 3.5"
        )
    };
    assert_eq!(lake.validate(compare("less than")).unwrap().spec.properties["comparison"], "lt");
    assert_eq!(lake.validate(compare("lt")).unwrap().spec.fields, ["v"]);
    assert!(lake.messages(compare("lt")).await.is_empty());
    assert_eq!(lake.messages(compare("gte")).await, [message("3", "greater than or equal to")]);
    assert_eq!(
        lake.messages(with(compare("lt"), "filter", "v > 5")).await,
        [message("null", "less than") + " [filter: v > 5]"]
    );
}

#[tokio::test]
async fn required_values_takes_coverage_as_the_share_of_the_list() {
    let lake = Lake::of(column("v", json!([1, 2, 9]))).await;
    let required = check("requiredValues", &["v"], json!({"list": [1, 1.0, 2, 3]}));
    let report = lake.run(required.clone()).await;
    assert_eq!(messages(&report), ["For the field 'v', required values are missing in 33.333% of filtered records"]);
    assert_eq!(records(&report.findings[0]), [json!({"missing": "3"})]);
    assert!(lake.messages(with(required, "coverage", 0.66)).await.is_empty());
}

#[tokio::test]
async fn a_float_sum_allows_for_rounding_but_not_for_nan() {
    let sum = |value: f64| check("sum", &["v"], json!({"value": value}));
    for (values, kind, value, fails) in [
        (json!([0.1, 0.2]), "float", 0.3, 0),
        (json!([0.1, 0.2, -0.3]), "double", 0.0, 0),
        (json!([0.1, 0.2]), "double", 0.3000001, 1),
        (json!([1, "NaN"]), "double", 1.0, 1),
        (json!(["inf"]), "double", 1.0, 1),
    ] {
        assert_eq!(
            Lake::typed(column("v", values.clone()), json!({"v": kind})).await.messages(sum(value)).await.len(),
            fails,
            "{values}"
        );
    }
}

fn entities(targets: Value) -> Value {
    check("entityResolution", &[], json!({"distinct_field_name": "id", "target_fields": targets}))
}

fn name_target(options: Value) -> Value {
    let mut target = json!({"upickle_type": "StringTargetField", "field_name": "name"});
    target.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    target
}

#[tokio::test]
async fn entities_chain_and_never_cross_an_exact_target() {
    let row = |id: i64, name: &str, city: Value| json!({"id": id, "name": name, "city": city});
    let york = || json!("York");
    let lake = Lake::of(json!([
        row(1, "aaaaaaaaaa", york()),
        row(1, "aaaaaaabbb", york()),
        row(2, " AAAABBBBBB", york()),
        row(3, "aaaaaaaaaa", json!("Hull")),
        row(4, "zz", json!(null)),
        row(5, "zz", json!(null))
    ]))
    .await;
    let report = lake.run(entities(json!([name_target(json!({})), {"upickle_type": "StringTargetField", "field_name": "city", "match_type": "exact"}]))).await;

    assert_eq!(messages(&report), ["1 entities resolved from 'name, city' have more than one value of 'id'"]);
    let shown: Vec<_> = records(&report.findings[0])
        .iter()
        .map(|row| (row["id"].clone(), row["_qualytics_entity_id"].clone()))
        .collect();
    assert_eq!(shown, [(json!(1), json!(1)), (json!(2), json!(1))]);
}

#[tokio::test]
async fn each_option_of_a_target_changes_what_matches() {
    let matches = async |names: &[&str], options: Value| {
        let lake = Lake::of(names.iter().zip(1..).map(|(name, id)| json!({"id": id, "name": name})).collect()).await;
        lake.run(entities(json!([name_target(options)]))).await.outcomes[0].failed
    };
    let common = [
        "oak holdings limited",
        "fir holdings limited",
        "yew holdings limited",
        "elm holdings limited",
        "box holdings limited",
    ];
    for (names, option, without, with) in [
        (&["acme", "acme trading company"][..], "pair_substrings", 0, 2),
        (&["Knight", "Nite"], "pair_homophones", 0, 2),
        (&common, "consider_term_frequency", 5, 0),
    ] {
        assert_eq!(
            (matches(names, json!({})).await, matches(names, json!({option: true})).await),
            (without, with),
            "{option}"
        );
    }

    let lake = Lake::typed(
        json!([{"id": 1, "n": 100, "t": "2024-01-31 23:00:00"}, {"id": 2, "n": 104, "t": "2024-02-01 01:00:00"}]),
        json!({"t": "timestamp"}),
    )
    .await;
    let number = |way, offset: f64| json!({"upickle_type": "NumericTargetField", "field_name": "n", "match_type": way, "offset": offset});
    let time = |way, key: &str, value: Value| json!({"upickle_type": "DateTimeTargetField", "field_name": "t", "match_type": way, key: value});
    let targets = [
        (number("absolute", 4.0), 2),
        (number("absolute", 3.9), 0),
        (number("relative", 0.05), 2),
        (time("offset", "offset_seconds", json!(7200)), 2),
        (time("granularity", "granularity", json!("Weekly")), 2),
        (time("granularity", "granularity", json!("Monthly")), 0),
    ];
    for (target, failed) in targets {
        assert_eq!(lake.run(entities(json!([target]))).await.outcomes[0].failed, failed, "{target}");
    }
}

#[tokio::test]
async fn blocking_finds_slips_among_thousands_of_names() {
    use rand::{Rng, SeedableRng};
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut names: Vec<String> = (0..3000).map(|_| (0..16).map(|_| random.random_range('a'..='z')).collect()).collect();
    for original in 0..50 {
        let mut slip = names[original].clone();
        slip.replace_range(original % 16..original % 16 + 1, "#");
        names.push(slip);
    }
    let lake = Lake::of(names.iter().zip(1..).map(|(name, id)| json!({"id": id, "name": name})).collect()).await;
    assert_eq!(
        lake.messages(entities(json!([name_target(json!({}))]))).await,
        ["50 entities resolved from 'name' have more than one value of 'id'"]
    );
}

#[tokio::test]
async fn groupings_and_joins_spill_rather_than_fail() {
    const ROWS: i64 = 120_000;
    let keys =
        |keys: Vec<i64>| RecordBatch::try_from_iter([("k", Arc::new(Int64Array::from(keys)) as ArrayRef)]).unwrap();
    let lake = Lake::empty();
    lake.write("target/part-0.parquet", &keys((0..ROWS).map(|row| row * 7919 % ROWS).chain([5, -1]).collect()));
    lake.write("reference/part-0.parquet", &keys((0..ROWS).collect()));
    let checks = [
        check("unique", &["k"], json!({})),
        check("existsIn", &["k"], json!({"ref_container_id": 2, "field_name": "k"})),
        diff(&["k"], json!({})),
        check("distinctCount", &["k"], json!({"comparison": "eq", "value": ROWS + 1})),
    ];
    let lake = lake.profiled().await;
    let small = Engine::new(EngineSettings {
        memory_limit: Some(8 << 20),
        spill_dir: Some(lake.path("spill")),
        ..EngineSettings::default()
    })
    .unwrap();
    let report = small.scan(lake.request(&checks).await, Progress::default()).await.unwrap();

    let outcomes: Vec<_> =
        report.outcomes.iter().map(|outcome| (outcome.error.as_deref(), outcome.violated, outcome.failed)).collect();
    assert_eq!(outcomes, [(None, true, 2), (None, true, 1), (None, true, 2), (None, false, 0)]);
}
