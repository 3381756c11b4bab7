//! Each recorded expression must give Spark's type and values. `exceptions.tsv` lists where only one side fails.

use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use arrow::array::{AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field};
use fieldwarden_spark_sql::{SELF_TABLE, parse, type_name};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;

use super::{assert_current, file};
use crate::support::{evaluate, scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Same,
    /// It calls a function that the page lists as missing.
    Missing,
    /// An error where Spark has a value.
    Refused,
    /// A value where Spark has an error.
    Lenient,
    /// Another value or type, which fails the test.
    Different,
}

pub struct Case {
    pub sql: String,
    pub outcome: Outcome,
    detail: String,
}

pub static EDGES: LazyLock<RecordBatch> = LazyLock::new(|| {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(file("edges.parquet")).unwrap()).unwrap();
    let batch = reader.build().unwrap().next().unwrap().unwrap();
    let (schema, columns, _) = batch.into_parts();
    let columns =
        schema.fields().iter().zip(columns).map(|(f, column)| (f.name(), cast(&column, &renamed(f)).unwrap(), true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
});

/// Parquet has other names than Arrow for the insides of lists and maps.
fn renamed(field: &Field) -> DataType {
    match field.data_type() {
        DataType::List(element) => DataType::new_list(renamed(element), true),
        DataType::Map(entries, _) => DataType::Map(Arc::new(Field::new("entries", renamed(entries), false)), false),
        other => other.clone(),
    }
}

static ANSWERS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let mut files: Vec<_> = fs::read_dir(file("answers")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let text: String = files.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
});

pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let case = |answer: &Value| {
        let sql = answer["sql"].as_str().unwrap().to_owned();
        let judged = catch_unwind(AssertUnwindSafe(|| judge(&sql.replace("edges", SELF_TABLE), answer)));
        let (outcome, detail) = judged.unwrap_or((Outcome::Different, "a panic".into()));
        Case { sql, outcome, detail }
    };
    ANSWERS.iter().map(case).collect()
});

/// A time with no date is today's. So `sql` must give `ours` with today's date, and Spark's with that of the recording.
fn differs_by_day_alone(sql: &str, row: usize, ours: Option<&str>, spark: Option<&str>) -> bool {
    const TIME: &str = "10:30";
    let stamp = EDGES.schema().index_of("stamp").unwrap();
    let on = |day: &str| {
        let (schema, mut columns, _) = EDGES.slice(row, 1).into_parts();
        columns[stamp] = Arc::new(StringArray::from(vec![format!("{day} {TIME}:00")]));
        let values = evaluate(sql, &RecordBatch::try_new(schema, columns).unwrap()).ok()?;
        Some(values.as_string::<i32>().value(0).to_owned())
    };
    let cast = ANSWERS.iter().find(|answer| answer["sql"] == "CAST(stamp AS TIMESTAMP)").unwrap();
    EDGES.column(stamp).as_string::<i32>().iter().nth(row) == Some(Some(TIME))
        && on(&chrono::Utc::now().date_naive().to_string()).as_deref() == ours
        && on(&cast["values"][row].as_str().unwrap()[..10]).as_deref() == spark
}

/// In an answer, `false` is a row on which Spark fails, and one value with a count of `rows` stands for all of them.
fn judge(sql: &str, answer: &Value) -> (Outcome, String) {
    let compiled = parse(sql).and_then(|parsed| parsed.compile(&scope(&EDGES)));
    let mut expected = answer["values"].as_array().cloned().unwrap_or_default();
    if let Some(rows) = answer["rows"].as_u64() {
        expected = vec![expected[0].clone(); rows as usize];
    }
    let fails = |value: &Value| *value == Value::Bool(false);
    let (ours, spark) = match (compiled, answer["type"].as_str()) {
        (Err(_), None) => return (Outcome::Same, String::new()),
        (Ok(_), None) => return (Outcome::Lenient, "Spark rejects it".into()),
        (Err(error), _) if error.message.contains("unknown function") => return (Outcome::Missing, error.message),
        // Spark finds a bad pattern only when a value reaches it.
        (Err(_), _) if expected.iter().any(fails) && !expected.iter().any(Value::is_string) => {
            return (Outcome::Same, String::new());
        }
        (Err(error), _) => return (Outcome::Refused, error.message),
        (Ok(compiled), Some(spark)) => (type_name(compiled.data_type()), spark),
    };
    // An interval's fields show in its text.
    if ours != spark && !(ours.starts_with("interval ") && spark.starts_with("interval ")) {
        return (Outcome::Different, format!("type {ours}, Spark {spark}"));
    }
    let shown = if ours == "binary" { format!("hex(({sql}))") } else { format!("CAST(({sql}) AS STRING)") };
    let texts = |first, rows| {
        let values = evaluate(&shown, &EDGES.slice(first, rows))?;
        Ok::<Vec<_>, String>(values.as_string::<i32>().iter().map(|text| text.map(str::to_owned)).collect())
    };
    let together = texts(0, expected.len());
    let compare = |(row, expected): (usize, &Value)| {
        let actual = match &together {
            Ok(values) => Ok(values[row].clone()),
            Err(_) => texts(row, 1).map(|mut values| values.remove(0)),
        };
        let outcome = match (&actual, fails(expected)) {
            (Err(_), true) => Outcome::Same,
            (Err(_), false) => Outcome::Refused,
            (Ok(_), true) => Outcome::Lenient,
            (Ok(actual), false) if agree(actual.as_deref(), expected.as_str(), sql, spark) => Outcome::Same,
            (Ok(actual), false) if differs_by_day_alone(&shown, row, actual.as_deref(), expected.as_str()) => {
                Outcome::Same
            }
            (Ok(_), false) => Outcome::Different,
        };
        (outcome, format!("row {row}: {actual:?}, Spark {expected}"))
    };
    expected.iter().enumerate().map(compare).max_by_key(|(outcome, _)| *outcome).unwrap()
}

/// Java's own results for these depend on the processor, in the last digit.
const INEXACT: [&str; 11] =
    ["tanh(", "atan2(", "hypot(", "sin(", "cos(", "tan(", "cot(", "sec(", "csc(", "cbrt(", "log10("];

/// Doubles and floats are compared as numbers: Java 17 sometimes prints a digit more than it needs.
fn agree(actual: Option<&str>, expected: Option<&str>, sql: &str, data_type: &str) -> bool {
    let number = |text: Option<&str>| match data_type {
        "double" => text?.parse::<f64>().ok().map(f64::to_bits),
        "float" => text?.parse::<f32>().ok().map(|x| x.to_bits().into()),
        _ => None,
    };
    let slack = if INEXACT.iter().any(|name| sql.starts_with(name)) { 2 } else { 0 };
    actual == expected || number(actual).zip(number(expected)).is_some_and(|(a, b)| a.abs_diff(b) <= slack)
}

#[test]
fn expressions_give_what_spark_gave() {
    let exceptions = CASES.iter().filter(|case| case.outcome > Outcome::Missing);
    for case in exceptions.clone() {
        println!("{:?}\t{}\t{}", case.outcome, case.sql, case.detail);
    }
    assert!(CASES.iter().all(|case| case.outcome != Outcome::Different), "another value is never an exception");
    let listed: String = exceptions.map(|case| format!("{:?}\t{}\n", case.outcome, case.sql)).collect();
    assert_current(&file("exceptions.tsv"), &listed);
}
