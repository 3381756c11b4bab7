//! Ways to run an expression as the engine does.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt64Array};
use arrow::compute::{cast, concat_batches, sort_to_indices, take, take_record_batch};
use arrow::datatypes::{DataType, Field, TimeUnit};
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::prelude::SessionContext;
use fieldwarden_spark_sql::{SELF_TABLE, Scope, TableRef, parse, session_builder};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

static ORDERS: LazyLock<RecordBatch> = LazyLock::new(|| read("orders.parquet"));
static CUSTOMERS: LazyLock<RecordBatch> = LazyLock::new(|| read("customers.parquet"));

pub fn data_file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

/// Forty dirty rows, with `id` from 1.
pub fn orders() -> RecordBatch {
    ORDERS.clone()
}

fn read(name: &str) -> RecordBatch {
    let file = File::open(data_file(name)).unwrap();
    let batch = ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap().next().unwrap().unwrap();
    let schema = batch.schema();
    let columns = schema
        .fields()
        .iter()
        .zip(batch.columns())
        .map(|(field, column)| (field.name(), cast(column, &normal_form(field.data_type())).unwrap(), true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

fn normal_form(data_type: &DataType) -> DataType {
    let member = |field: &Arc<Field>| Field::new(field.name(), normal_form(field.data_type()), true);
    match data_type {
        DataType::Timestamp(..) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        DataType::List(element) => DataType::new_list(normal_form(element.data_type()), true),
        DataType::Struct(members) => DataType::Struct(members.iter().map(member).collect()),
        DataType::Map(..) => {
            let entry = vec![Field::new("key", DataType::Utf8, false), Field::new("value", DataType::Utf8, true)];
            DataType::Map(Arc::new(Field::new_struct("entries", entry, false)), false)
        }
        other => other.clone(),
    }
}

fn table(names: &[&str], batch: &RecordBatch) -> TableRef {
    // Each part gets buffers of its own, since a slice counts as large as its whole.
    let part = |start: usize| {
        let rows = UInt64Array::from_iter_values(start as u64..batch.num_rows().min(start + 250) as u64);
        take_record_batch(batch, &rows).unwrap()
    };
    let parts = (0..batch.num_rows()).step_by(250).map(part).collect();
    let source = provider_as_source(Arc::new(MemTable::try_new(batch.schema(), vec![parts]).unwrap()));
    TableRef { names: names.iter().map(ToString::to_string).collect(), source }
}

/// `batch` is the row and the scanned table. The other table is `customers`.
pub fn scope(batch: &RecordBatch) -> Scope {
    let tables = vec![table(&[SELF_TABLE], batch), table(&["customers", "customers.parquet"], &CUSTOMERS)];
    Scope { row: batch.schema(), tables, now: chrono::Utc::now() }
}

/// The rows of `batch` with the further column `row id`.
pub fn numbered(batch: &RecordBatch) -> LogicalPlan {
    let ids: ArrayRef = Arc::new(UInt64Array::from_iter_values(0..batch.num_rows() as u64));
    let schema = batch.schema();
    let names = schema.fields().iter().map(|field| field.name().as_str()).chain(["row id"]);
    let columns = names.zip(batch.columns().iter().cloned().chain([ids])).map(|(name, column)| (name, column, true));
    let source = table(&[], &RecordBatch::try_from_iter_with_nullable(columns).unwrap()).source;
    LogicalPlanBuilder::scan("scanned", source, None).unwrap().build().unwrap()
}

pub fn run(plan: LogicalPlan) -> Result<RecordBatch, String> {
    run_in(&SessionContext::new_with_state(session_builder().build()), plan)
}

pub fn run_in(session: &SessionContext, plan: LogicalPlan) -> Result<RecordBatch, String> {
    let declared = plan.schema().inner().clone();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let batches = runtime.block_on(async { session.execute_logical_plan(plan).await?.collect().await });
    let batches = batches.map_err(|error| error.to_string())?;
    Ok(concat_batches(&batches.first().map_or(declared, RecordBatch::schema), &batches).unwrap())
}

/// The value of `sql` for each row of `batch`.
pub fn evaluate(sql: &str, batch: &RecordBatch) -> Result<ArrayRef, String> {
    let parsed = parse(&sql.replace("{{_qualytics_self}}", SELF_TABLE)).map_err(|error| error.to_string())?;
    let compiled = parsed.compile(&scope(batch)).map_err(|error| error.to_string())?;
    let values = if parsed.has_subquery() {
        let result = run(compiled.plan(numbered(batch), "row id").map_err(|error| error.to_string())?)?;
        take(result.column(1), &sort_to_indices(result.column(0), None, None).unwrap(), None).unwrap()
    } else {
        compiled.program().and_then(|program| program.evaluate(batch)).map_err(|error| error.to_string())?
    };
    assert_eq!((values.len(), values.data_type()), (batch.num_rows(), compiled.data_type()), "{sql}");
    Ok(values)
}

/// The verdict on each of the orders.
pub fn verdicts(sql: &str) -> Result<Vec<Option<bool>>, String> {
    let values = evaluate(sql, &orders())?;
    Ok(values.as_boolean_opt().ok_or("the expression is not a condition")?.iter().collect())
}
