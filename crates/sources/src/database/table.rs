use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::compute::concat_batches;
use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use model::{Column, DataType, FieldPath, JsonObject, Partition, Schema, Unreadable};

use super::Database;
use super::decode::decode;
use super::dialect::{Dialect, Relation, Spelling};
use super::incremental::Incremental;
use super::rows::Rows;
use super::settings::{INCREMENTAL_FIELD, INFER_TYPES};
use super::survey::own_schema;
use crate::merge::keep_profiled;
use crate::stores::in_background;
use crate::{
    Batch, Error, Misfit, ReadRequest, Result, Table, TableOptions, WorkUnit, arrow_schema, arrow_type, parse,
};

/// A table or view as it was when it was opened: one partition of one unit.
#[derive(Debug)]
pub(super) struct DatabaseTable {
    dialect: Arc<dyn Dialect>,
    relation: Relation,
    rows: Rows,
    incremental: Option<Incremental>,
    partition: [Partition; 1],
    own_schema: Schema,
    schema: Schema,
    warnings: Vec<String>,
}

impl DatabaseTable {
    pub async fn open(database: &Database, name: &str, overrides: &JsonObject, options: &TableOptions) -> Result<Self> {
        let (dialect, table) = (database.dialect.clone(), name.to_owned());
        let (session, relation) = in_background(async move {
            let mut session = dialect.connect().await?;
            let relation = dialect.open(&mut session, &table).await?;
            Ok((session, relation))
        })
        .await?;
        if relation.columns.is_empty() {
            return Err(Error::new("it has no column that this user may read"));
        }
        let (dialect, mut warnings) = (database.dialect.clone(), relation.warnings.clone());
        let incremental = match Incremental::find(&relation, overrides) {
            Err(problem) if options.newer_than.is_none() => {
                warnings.push(problem.message);
                None
            }
            found => found?,
        };
        let filter = match (&options.newer_than, &incremental) {
            (Some(newer_than), Some(field)) => Some(field.condition(&*dialect, newer_than)?),
            (Some(_), None) => {
                warnings.push(format!("all rows were read, since the container has no {INCREMENTAL_FIELD}"));
                None
            }
            (None, _) => None,
        };
        let rows = Rows::new(session, &relation, filter, database.fetch_size);
        let infer_text = overrides.get(INFER_TYPES).is_some_and(|infer| infer == true);
        let own_schema = own_schema(&relation, &rows, options.profiled.as_ref(), infer_text, &mut warnings).await?;
        let mut schema = own_schema.clone();
        if let Some(profiled) = &options.profiled {
            keep_profiled(&mut schema.columns, &profiled.columns, options.trust_profiled);
        }
        // Nothing short of reading it proves that a table is unchanged, so no two openings share a version.
        let partition =
            [Partition { path: name.to_owned(), version: uuid::Uuid::new_v4().to_string(), ..Default::default() }];
        let warnings = warnings.into_iter().map(|warning| format!("{name}: {warning}")).collect();
        Ok(Self { dialect, relation, rows, incremental, partition, own_schema, schema, warnings })
    }

    fn decoder(&self, schema: Schema, text: Schema) -> Decoder {
        let is_wanted = |name: &String| schema.columns.iter().chain(&text.columns).any(|column| column.name == *name);
        let read = self.relation.columns.iter().enumerate().filter(|(_, column)| is_wanted(&column.name));
        let (columns, names) = read.map(|(index, column)| (index, column.name.clone())).unzip();
        Decoder { columns, names, schema, text, spelling: self.relation.spelling }
    }
}

/// Turns pages into the batches of one request.
struct Decoder {
    /// The relation's columns that a page holds, and their names.
    columns: Vec<usize>,
    names: Vec<String>,
    schema: Schema,
    text: Schema,
    spelling: Spelling,
}

impl Decoder {
    fn batch(&self, page: &RecordBatch) -> Result<Batch> {
        let mut batch = self.typed(page, &self.schema)?;
        if !self.text.columns.is_empty() {
            let as_text = |column: &Column| Column::new(&column.name, DataType::String);
            let text = self.typed(page, &Schema::new(self.text.columns.iter().map(as_text).collect()))?;
            batch.absent.extend(text.absent);
            batch.text = Some(text.rows);
        }
        Ok(batch)
    }

    fn typed(&self, page: &RecordBatch, schema: &Schema) -> Result<Batch> {
        let (mut arrays, mut misfits, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for column in &schema.columns {
            let path = FieldPath::column(&column.name);
            let Some(place) = self.names.iter().position(|name| *name == column.name) else {
                arrays.push(new_null_array(&arrow_type(&column.data_type), page.num_rows()));
                absent.push(path);
                continue;
            };
            let (values, strays) = decode(page.column(place).as_binary(), &column.data_type, self.spelling);
            arrays.push(values);
            misfits.extend(strays.into_iter().map(|stray| Misfit { path: path.clone(), ..stray }));
        }
        misfits.sort_by_key(|misfit| misfit.row);
        let options = RecordBatchOptions::new().with_row_count(Some(page.num_rows()));
        let rows = RecordBatch::try_new_with_options(arrow_schema(schema), arrays, &options)?;
        Ok(Batch { misfits, absent, ..Batch::new(rows) })
    }
}

#[async_trait]
impl Table for DatabaseTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn partitions(&self) -> &[Partition] {
        &self.partition
    }

    fn unreadable(&self) -> &[Unreadable] {
        &[]
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    async fn last_updated(&self) -> Result<Option<DateTime<Utc>>> {
        let (dialect, table) = (self.dialect.clone(), self.partition[0].path.clone());
        let field = self.incremental.as_ref().filter(|field| field.is_time);
        let latest = field.map(|field| field.highest(&*dialect, &self.relation));
        let time = in_background(async move {
            // The table's own connection may be in the middle of a view.
            let mut session = dialect.connect().await?;
            match (dialect.recorded_update(&mut session, &table).await?, latest) {
                (None, Some(sql)) => Ok(session.texts(sql).await?.pop().map(|[time]| time)),
                (recorded, _) => Ok(recorded),
            }
        });
        Ok(time.await?.as_deref().and_then(parse::timestamp).and_then(DateTime::from_timestamp_micros))
    }

    async fn partition_schema(&self, _partition: usize) -> Result<Schema> {
        Ok(self.own_schema.clone())
    }

    async fn units(&self, partition: usize) -> Result<Vec<WorkUnit>> {
        Ok(vec![WorkUnit { partition, range: 0..1, rows: None }])
    }

    fn read(&self, _unit: &WorkUnit, request: &ReadRequest) -> BoxStream<'static, Result<Batch>> {
        let decoder = self.decoder(self.schema.select(&request.fields), self.schema.select(&request.text_fields));
        self.rows.stream(decoder.columns.clone()).and_then(move |page| std::future::ready(decoder.batch(&page))).boxed()
    }

    async fn fetch(&self, _unit: &WorkUnit, offsets: &[u64]) -> Result<Batch> {
        let text = self.schema.columns.iter().filter(|column| column.stored_as_text).cloned();
        let decoder = self.decoder(self.schema.clone(), Schema::new(text.collect()));
        let pieces = self.rows.pick(decoder.columns.clone(), offsets.to_vec()).await?;
        match pieces.first() {
            Some(first) => decoder.batch(&concat_batches(&first.schema(), &pieces)?),
            None => Ok(Batch::new(RecordBatch::new_empty(arrow_schema(&self.schema)))),
        }
    }
}
