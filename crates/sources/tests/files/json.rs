use fieldwarden_sources::ReadRequest;
use futures::TryStreamExt;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::lake::{Contents, Lake, assert_says, paths, to_json};

#[tokio::test]
async fn types_come_from_all_values() {
    let cases = [
        ("1", "9223372036854775807", "Long", json!([1, i64::MAX])),
        ("1", "18446744073709551615", "Decimal(38,0)", json!([1, u64::MAX])),
        ("1", "2.5e0", "Double", json!([1.0, 2.5])),
        ("1.50", r#""a""#, "String", json!(["1.50", "a"])),
        ("true", "1", "String", json!(["true", "1"])),
        (r#""12""#, r#""13""#, "String", json!(["12", "13"])),
        (r#"{"b": 1}"#, "[2]", "String", json!([r#"{"b": 1}"#, "[2]"])),
        (r#""2024-01-31""#, "null", "Date", json!(["2024-01-31", null])),
        (r#""2024-01-31""#, r#""2024-01-31T01:00:00+01:00""#, "Timestamp", json!(vec!["2024-01-31T00:00:00Z"; 2])),
        ("[]", r#"["2024-01-31", null]"#, "Array[String]", json!([[], ["2024-01-31", null]])),
        ("[[1], []]", "null", "Array[Array[Long]]", json!([[[1], []], null])),
        ("{}", r#"{"b": {"c": 1}}"#, "Struct{b: Struct{c: Long}}", json!([{"b": null}, {"b": {"c": 1}}])),
        (r#""\u00e9\ud83d\ude00\n\"\\""#, r#""\ud83d!""#, "String", json!(["é😀\n\"\\", "\u{fffd}!"])),
    ];
    for (first, second, data_type, values) in cases {
        let contents = Lake::with("t.json", format!("{{\"a\": {first}}}\n{{\"\\u0061\" :{second}}}")).read().await;
        assert_eq!((contents.types(), contents.column("a")), (format!("a: {data_type}"), values));
        assert_eq!(contents.misfits, [""; 0]);
    }
}

#[tokio::test]
async fn a_whole_number_that_a_float_cannot_hold_is_a_misfit() {
    // Then come 2^53 + 2, and 2^63 as a program writes it: exactly, and with the fewest digits.
    let values = [
        "0.5",
        "9007199254740993",
        "-9007199254740993",
        "9007199254740994",
        "9223372036854775808",
        "9223372036854776000",
    ];
    let json = values.map(|value| format!("{{\"a\": {value}}}\n")).concat();
    for (name, text) in [("t.json", json), ("t.csv", format!("a\n{}\n", values.join("\n")))] {
        let contents = Lake::with(name, text).read().await;
        assert_eq!(contents.column("a"), json!([0.5, null, null, 9007199254740994.0, 2_f64.powi(63), 2_f64.powi(63)]));
        assert_eq!(contents.misfits.len(), 2, "{name}");
        assert!(contents.misfits.iter().all(|misfit| misfit.contains("9007199254740993")), "{name}");
    }
}

#[tokio::test]
async fn nan_is_a_number_and_not_a_misfit() {
    let contents = Lake::with("t.json", r#"{"a": NaN} {"a": -Infinity} {"a": 1}"#).read().await;
    assert_eq!((contents.types().as_str(), contents.misfits.len()), ("a: Double", 0));
}

#[tokio::test]
async fn records_that_are_no_objects_are_one_column() {
    assert_eq!(Lake::with("t.json", "[1, null, 3]").read().await.column("value"), json!([1, null, 3]));
    assert_eq!(Lake::with("t.json", " [ ] ").read().await.rows.len(), 0);
    let arrays = Lake::with("t.json", "[1, 2]\n[3]\n");
    assert_says(&arrays.read().await.warnings(), &["json_format"]);
    assert_eq!(arrays.read_with(json!({"json_format": "lines"})).await.column("value"), json!([[1, 2], [3]]));
}

#[tokio::test]
async fn an_object_whose_keys_are_data_is_a_map() {
    let lines: String = (0..3000).map(|n| format!("{{\"id\": {n}, \"seen\": {{\"user{n}\": {n}}}}}\n")).collect();
    let contents = Lake::with("t.jsonl", lines).read().await;
    assert_eq!(contents.types(), "id: Long, seen: Map[String, Long]");
    assert_eq!(contents.rows[2999]["seen"], json!({"user2999": 2999}));
}

#[tokio::test]
async fn a_repeated_key_keeps_its_last_value_with_a_warning() {
    let contents = Lake::with("t.json", r#"{"a": [{"b": 1}], "a": [{"c": 2}]} {"a": []}"#).read().await;
    assert_eq!(contents.column("a"), json!([[{"b": null, "c": 2}], []]));
    assert_says(&contents.warnings(), &["repeats a key"]);
}

#[tokio::test]
async fn broken_lines_fail_the_file_but_cost_no_other_row() {
    let lines = "{\"a\": [1]}\n{\"a\": [2, 3], \"b\": \"cut\n{\"a\": [4]}\nnonsense\n{\"a\": [5]}\n{\"a\": [6";
    let contents = Lake::with("t.jsonl", lines).read().await;
    assert_eq!(contents.column("a"), json!([[1], [4], [5]]));
    assert_eq!(contents.failures, ["t.jsonl: the record at line 2 is not a valid JSON object, and 2 more are broken"]);
    assert_says(&Lake::with("t.json", "[{\"a\": 1},\n{\"a\": 2}").failure().await, &["line 2 is cut short"]);
}

#[tokio::test]
async fn a_scan_reports_misfits_with_their_place() {
    let lake = Lake::with("t.jsonl", r#"{"buyer": {"age": 1}, "items": [{"units": 1, "tags": ["a"]}]}"#);
    let later = r#"{"buyer": "Zoe", "items": [{"units": 2}, {"units": 2.5, "tags": 7}]} {"items": {"units": 1}}"#;
    let mut contents = lake.scan_after(|lake| _ = lake.write("t.jsonl", later)).await;
    contents.misfits.sort();
    assert_eq!(
        contents.misfits,
        ["0 buyer[]=Zoe", "0 items.tags[1]=7", "0 items.units[1]=2.5", r#"1 items[]={"units": 1}"#]
    );

    let table = contents.table;
    let request = ReadRequest { fields: paths(&["buyer.age", "items.units"]), ..Default::default() };
    let batch = table.read(&table.units(0).await.unwrap()[0], &request).try_next().await.unwrap().unwrap();
    assert_eq!(to_json(&batch.rows)[0], json!({"buyer": null, "items": [{"units": 2}, {"units": null}]}));
    assert_eq!((batch.absent, batch.misfits.len()), (paths(&["buyer.age"]), 3));
    assert_eq!(batch.source.unwrap().whole_rows(&[1]).unwrap().misfits[0].text, r#"{"units": 1}"#);
}

/// A value whose shape follows from its key, with parts left out at random.
fn random_value(random: &mut StdRng, key: usize, depth: usize) -> Value {
    match key % 5 {
        _ if random.random_ratio(1, 6) => Value::Null,
        0 if depth < 3 => (0..random.random_range(0..3)).map(|_| random_value(random, depth + 1, depth + 1)).collect(),
        1 if depth < 3 => random_object(random, depth + 1),
        2 => json!(random.random::<i64>()),
        3 => json!(random.random::<f64>()),
        _ => json!("aé\"\\\n}{,: 😀bcdefghijklmnop".chars().filter(|_| random.random()).collect::<String>()),
    }
}

fn random_object(random: &mut StdRng, depth: usize) -> Value {
    let keys: Vec<usize> = (0..4).map(|_| random.random_range(0..7)).collect();
    keys.into_iter().map(|key| (format!("k{key}"), random_value(random, key, depth))).collect()
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(keys) => {
            keys.iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k.clone(), without_nulls(v))).collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

#[tokio::test]
async fn random_records_come_back_the_same_in_every_form() {
    let mut random = StdRng::seed_from_u64(7);
    let records: Vec<Value> = (0..500).map(|_| random_object(&mut random, 0)).collect();
    let each = |text: fn(&Value) -> String| records.iter().map(text).collect::<String>();
    for text in [each(|r| format!("{r}\n")), each(|r| format!("{r:#}")), format!("{:#}", json!(records))] {
        let Contents { rows, failures, misfits, .. } = Lake::with("t.json", text).read().await;
        assert_eq!((failures, misfits), (vec![], vec![]));
        assert_eq!(without_nulls(&json!(rows)), without_nulls(&json!(records)));
    }
}
