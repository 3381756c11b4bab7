use std::sync::{Arc, LazyLock};
use std::time::Duration;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::compute::concat_batches;
use datafusion::logical_expr::LogicalTableSource;
use spark_sql::budget::Budget;
use spark_sql::{JavaRegex, Program, SELF_TABLE, Scope, TableRef, parse, plan_query};

/// A column of each type, with its extreme values.
static EDGES: LazyLock<RecordBatch> = LazyLock::new(|| {
    let file = include_bytes!("../../crates/spark-sql/tests/against_spark/edges.parquet");
    let batches = super::files::read("parquet", file).unwrap();
    concat_batches(&batches[0].schema(), &batches).unwrap()
});

fn scope(rows: &RecordBatch) -> Scope {
    let names = vec!["edges".into(), SELF_TABLE.into()];
    let tables = vec![TableRef { names, source: Arc::new(LogicalTableSource::new(EDGES.schema())) }];
    Scope { row: rows.schema(), tables, now: chrono::DateTime::UNIX_EPOCH }
}

/// An input that outlasts this by much has found a loop that cannot be stopped.
fn briefly<T>(work: impl FnOnce() -> T) -> T {
    Budget::new(Duration::from_millis(200), "too slow".into()).enter(work)
}

/// An expression or a query. One without a subquery is also evaluated.
pub fn sql(text: &str) {
    let scope = scope(&EDGES);
    let Ok(parsed) = parse(text) else { return drop(plan_query(text, scope.tables, scope.now)) };
    let Ok(compiled) = parsed.compile(&scope) else { return };
    let Ok(program) = compiled.program() else { return };
    // The first row to fail hides the others, so they are also tried in parts.
    let (whole, parts) = (EDGES.clone(), (0..EDGES.num_rows() - 2).step_by(3).map(|start| EDGES.slice(start, 3)));
    briefly(|| {
        for rows in [whole].into_iter().chain(parts) {
            let Ok(values) = program.evaluate(&rows) else { continue };
            assert_eq!((values.len(), values.data_type()), (rows.num_rows(), compiled.data_type()));
            if rows.num_rows() == EDGES.num_rows() {
                break;
            }
        }
    });
}

/// A line with a regular expression, and then a text. Every way of matching must give the same answer.
pub fn pattern(input: &str) {
    let (pattern, text) = input.split_once('\n').unwrap_or((input, ""));
    let Ok(regex) = JavaRegex::new(pattern) else { return };
    let Ok(matches) = briefly(|| regex.is_match(text)) else { return };
    let mut found = false;
    let visited = briefly(|| {
        regex.each_match(text, |groups| {
            found = true;
            assert_eq!(groups.len(), regex.group_count() + 1);
            assert!(groups.iter().flatten().all(|group| text.get(group.clone()).is_some()));
            true
        })
    });
    assert!(visited.is_err() || found == matches);
    if let Some((sizes, accepts)) = regex.one_class() {
        assert!(matches || !sizes.contains(&text.len()) || text.bytes().any(|byte| !accepts[usize::from(byte)]));
    }
    // A look-ahead that always holds sends the pattern to the backtracking engine.
    if let Ok(backtracking) = JavaRegex::new(&format!("(?=(?s:.)?){pattern}"))
        && !pattern.starts_with(['*', '+', '?', '{'])
    {
        assert_eq!(briefly(|| backtracking.is_match(text)).unwrap_or(matches), matches);
    }
}

/// A line with a date pattern, and then a text to read with it.
pub fn date_pattern(input: &str) {
    fn rows(pattern: &str, text: &str) -> RecordBatch {
        let column = |value| Arc::new(StringArray::from(vec![value; EDGES.num_rows()])) as ArrayRef;
        let columns = [("ts", EDGES["ts"].clone()), ("pattern", column(pattern)), ("text", column(text))];
        RecordBatch::try_from_iter_with_nullable(columns.map(|(name, values)| (name, values, true))).unwrap()
    }
    static PROGRAMS: LazyLock<[Program; 3]> = LazyLock::new(|| {
        [
            "to_timestamp(text, pattern)",
            "to_timestamp_ntz(text, pattern)",
            "to_timestamp(date_format(ts, pattern), pattern)",
        ]
        .map(|sql| parse(sql).unwrap().compile(&scope(&rows("", ""))).unwrap().program().unwrap())
    });
    let (pattern, text) = input.split_once('\n').unwrap_or((input, ""));
    let rows = rows(pattern, text);
    for (program, rows) in PROGRAMS.iter().zip([rows.slice(0, 1), rows.slice(0, 1), rows]) {
        assert!(program.evaluate(&rows).map_or(true, |values| values.len() == rows.num_rows()));
    }
}
