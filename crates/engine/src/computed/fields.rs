//! Computed fields: columns that are added to a table's batches as they are read.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::StreamExt;
use futures::stream::BoxStream;
use model::{Column, ComputedColumn, ContainerInfo, FieldPath, JsonObject, Partition, Schema, Unreadable};
use sources::{
    Batch, Description, FileWarning, Misfit, Outlines, ReadRequest, Statistics, Table, WorkUnit, arrow_schema,
};
use spark_sql::budget::Budget;
use spark_sql::{MAX_HELD_BYTES, bytes_of};

use crate::check::{Gives, Sql};
use crate::metered::{charged, earnings};
use crate::scan::{Rows, spoils};
use crate::{CheckContext, Engine, Error, Result};

/// A computed column, planned against a container's own.
#[derive(Debug)]
pub struct ComputedField {
    pub column: Column,
    sql: Sql,
    budget: Budget,
}

impl ComputedField {
    /// The top-level columns that it is made of.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.sql.row.columns.iter().map(|column| column.name.as_str())
    }
}

pub fn plan_field(computed: &ComputedColumn, own: &Schema) -> Result<ComputedField> {
    plan_field_at(computed, own, Utc::now())
}

fn plan_field_at(computed: &ComputedColumn, own: &Schema, now: DateTime<Utc>) -> Result<ComputedField> {
    let name = &computed.name;
    if own.columns.iter().any(|column| column.name.to_lowercase() == name.to_lowercase()) {
        return Err(Error::new(format!("The container already has a column named '{name}'")));
    }
    let container = ContainerInfo { schema: own.clone(), ..ContainerInfo::default() };
    let sql = Sql::compile(&computed.expression, Gives::Anything, &container, &CheckContext::default(), now)?;
    let sql = sql.written_as(&computed.expression);
    if sql.has_subquery() || !sql.is_deterministic() {
        return Err(Error::new(
            "A computed field depends on its row alone. For a subquery or a random value, use a computed container",
        ));
    }
    let empty = Batch::new(RecordBatch::new_empty(arrow_schema(&sql.row)));
    let kind = sql.evaluate(&Rows::new(&empty, 0, 0))?.data_type().clone();
    let mut schema =
        sources::schema_of(&arrow::datatypes::Schema::new(vec![arrow::datatypes::Field::new(name, kind, true)]))?;
    Ok(ComputedField { column: schema.columns.remove(0), sql, budget: Budget::unlimited() })
}

impl Engine {
    /// A field that can no longer be computed is left out with a warning, so that only its own checks go unasserted.
    pub fn with_fields(&self, table: Arc<dyn Table>, computed: &[ComputedColumn]) -> Arc<dyn Table> {
        self.with_fields_at(table, computed, Utc::now())
    }

    pub(crate) fn with_fields_at(
        &self,
        table: Arc<dyn Table>,
        computed: &[ComputedColumn],
        now: DateTime<Utc>,
    ) -> Arc<dyn Table> {
        if computed.is_empty() {
            return table;
        }
        let (mut fields, mut warnings, mut schema) = (Vec::new(), Vec::new(), table.schema().clone());
        for column in computed {
            match plan_field_at(column, table.schema(), now) {
                Ok(field) => {
                    let budget = self.budget(&format!("computed field '{}'", column.name));
                    fields.push(Arc::new(ComputedField { budget, ..field }));
                }
                Err(error) => warnings.push(format!("the field '{}' cannot be computed: {error}", column.name)),
            }
        }
        schema.columns.extend(fields.iter().map(|field| field.column.clone()));
        Arc::new(WithFields { table, fields, schema, warnings, computed: (computed.to_vec(), now) })
    }
}

#[derive(Debug)]
struct WithFields {
    table: Arc<dyn Table>,
    fields: Vec<Arc<ComputedField>>,
    schema: Schema,
    warnings: Vec<String>,
    computed: (Vec<ComputedColumn>, DateTime<Utc>),
}

impl WithFields {
    fn is_computed(&self, path: &FieldPath) -> bool {
        self.fields.iter().any(|field| path.names().first() == Some(&field.column.name))
    }
}

/// The batch with exactly the columns of `wanted`, of which `fields` are computed here.
fn extend(mut batch: Batch, fields: &[Arc<ComputedField>], wanted: &Schema) -> Result<Batch> {
    let (rows, mut misfits) = (Rows::new(&batch, 0, 0), Vec::new());
    let (mut columns, mut bytes) = (Vec::new(), 0);
    for column in &wanted.columns {
        let only = Schema::new(vec![column.clone()]);
        let Some(field) = fields.iter().find(|field| field.column.name == column.name) else {
            columns.push(rows.narrowed(&only)?.column(0).clone());
            continue;
        };
        field.budget.earn(earnings(&batch));
        // The table was opened by other work than this read, which is what an abort stops.
        let values = charged(&field.budget.inside_current(), || field.sql.evaluate(&rows))?;
        bytes += bytes_of(&values, 0..values.len());
        if bytes > MAX_HELD_BYTES {
            let limit = MAX_HELD_BYTES >> 20;
            return Err(Error::new(format!("The computed fields of one batch would exceed the limit of {limit} MiB")));
        }
        let values = sources::normalize(&values, &field.column.data_type)?;
        // What is made of a misfit is no value either.
        let spoiled = rows.spoiled(&field.sql.needs).map(|rows| arrow::array::BooleanArray::new(rows, None));
        let values = spoiled.map_or(Ok(values.clone()), |spoiled| arrow::compute::nullif(&values, &spoiled))?;
        let whole = Batch::new(RecordBatch::try_from_iter([(&column.name, values)])?);
        columns.push(Rows::new(&whole, 0, 0).narrowed(&only)?.column(0).clone());
        let inherit =
            |misfit: &Misfit| Misfit { path: FieldPath::column(&column.name), indexes: Vec::new(), ..misfit.clone() };
        let inherited = batch
            .misfits
            .chunk_by(|a, b| a.row == b.row)
            .filter_map(|row| row.iter().find(|m| spoils(m, &field.sql.needs)));
        misfits.extend(inherited.map(inherit));
    }
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    batch.rows = RecordBatch::try_new_with_options(arrow_schema(wanted), columns, &options)?;
    batch.misfits.extend(misfits);
    batch.misfits.sort_by_key(|misfit| misfit.row);
    Ok(batch)
}

#[async_trait]
impl Table for WithFields {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn partitions(&self) -> &[Partition] {
        self.table.partitions()
    }

    fn unreadable(&self) -> &[Unreadable] {
        self.table.unreadable()
    }

    fn warnings(&self) -> Vec<String> {
        [self.table.warnings(), self.warnings.clone()].concat()
    }

    fn detected(&self) -> JsonObject {
        self.table.detected()
    }

    fn partition_keys(&self) -> Vec<String> {
        self.table.partition_keys()
    }

    fn recipe(&self) -> Option<String> {
        let steady = self.fields.iter().map(|field| (!field.sql.may_read_clock()).then_some(&field.sql.written));
        Some(format!("{}{:?}", self.table.recipe()?, steady.collect::<Option<Vec<_>>>()?))
    }

    fn is_remote(&self) -> bool {
        self.table.is_remote()
    }

    fn outlines(&self) -> Option<&Outlines> {
        self.table.outlines()
    }

    fn describe(&self, partitions: &[usize]) -> Option<Description> {
        let mut description = self.table.describe(partitions)?;
        description.computed = Some(self.computed.clone());
        Some(description)
    }

    fn file_warnings(&self) -> Vec<FileWarning> {
        self.table.file_warnings()
    }

    fn warn(&self, partition: usize, text: String) {
        self.table.warn(partition, text);
    }

    async fn last_updated(&self) -> sources::Result<Option<DateTime<Utc>>> {
        self.table.last_updated().await
    }

    /// The rules about a schema judge what the source delivers.
    async fn partition_schema(&self, partition: usize) -> sources::Result<Schema> {
        self.table.partition_schema(partition).await
    }

    async fn units(&self, partition: usize) -> sources::Result<Vec<WorkUnit>> {
        self.table.units(partition).await
    }

    fn read(&self, unit: &WorkUnit, request: &ReadRequest) -> BoxStream<'static, sources::Result<Batch>> {
        let wanted = self.schema.select(&request.fields);
        let is_wanted =
            |field: &&Arc<ComputedField>| wanted.columns.iter().any(|column| column.name == field.column.name);
        let fields: Vec<_> = self.fields.iter().filter(is_wanted).cloned().collect();
        let mut own = request.clone();
        own.fields.retain(|path| !self.is_computed(path));
        own.fields.extend(fields.iter().flat_map(|field| field.sql.needs.iter().map(|need| need.read.clone())));
        let batches = self.table.read(unit, &own).map(move |batch| {
            // The reader's own whole rows would lack the computed columns.
            let batch = Batch { source: None, ..batch? };
            if fields.is_empty() {
                Ok(batch)
            } else {
                extend(batch, &fields, &wanted).map_err(|error| sources::Error::new(error.message))
            }
        });
        batches.boxed()
    }

    async fn fetch(&self, unit: &WorkUnit, offsets: &[u64]) -> sources::Result<Batch> {
        extend(self.table.fetch(unit, offsets).await?, &self.fields, &self.schema)
            .map_err(|error| sources::Error::new(error.message))
    }

    async fn statistics(&self, unit: &WorkUnit, field: &FieldPath) -> Option<Statistics> {
        if self.is_computed(field) { None } else { self.table.statistics(unit, field).await }
    }
}
