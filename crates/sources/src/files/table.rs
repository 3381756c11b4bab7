use std::sync::{Arc, OnceLock};

use arrow::array::{Array, RecordBatch};
use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use model::{FieldPath, JsonObject, Partition, Schema, Unreadable};

use super::describe::Origin;
use super::guard::{guarded, guarded_call, guarded_stream};
use super::outlines::Outline;
use super::pool::OpenFiles;
use super::{Outlines, Wanted, hive, pick_rows};
use crate::conform::Shape;
use crate::merge::adopt_fitting_types;
use crate::settings::Settings;
use crate::text::{Spellings, decide};
use crate::{
    Batch, Description, FileWarning, ReadRequest, Result, RowSource, Statistics, Table, WorkUnit, arrow_schema,
    normalize,
};

#[derive(Debug)]
pub(crate) struct FileTable {
    pub(super) shared: Arc<Shared>,
    pub(super) partitions: Vec<Partition>,
    pub(super) unreadable: Vec<Unreadable>,
    pub(super) detected: JsonObject,
    pub(super) partition_keys: Vec<String>,
    pub(super) recipe: String,
    pub(super) is_remote: bool,
    /// None outside a datastore.
    pub(super) origin: Option<Origin>,
}

/// What a table's streams need, since they outlive the call that made them.
#[derive(Debug)]
pub(super) struct Shared {
    pub schema: Arc<Schema>,
    pub spellings: Arc<Spellings>,
    pub files: OpenFiles,
    whole: OnceLock<Arc<Shape>>,
}

impl Shared {
    pub fn new(schema: Schema, spellings: Spellings, files: OpenFiles) -> Self {
        Self { schema: Arc::new(schema), spellings: Arc::new(spellings), files, whole: OnceLock::new() }
    }

    fn whole_rows(&self) -> &Arc<Shape> {
        self.whole.get_or_init(|| Arc::new(Shape::whole(&self.schema).spelled(self.spellings.clone())))
    }
}

impl FileTable {
    fn key_values(&self, unit: &WorkUnit) -> Arc<hive::Values> {
        Arc::new(self.partitions.get(unit.partition).map(|partition| partition.values.clone()).unwrap_or_default())
    }

    fn wanted(&self, schema: Schema, compact: bool) -> Wanted {
        Wanted { schema, whole: self.shared.schema.clone(), compact, long_batches: false }
    }

    fn batches(&self, unit: &WorkUnit, wanted: Wanted, shape: Arc<Shape>) -> BoxStream<'static, Result<Batch>> {
        let (shared, keys, unit) = (self.shared.clone(), self.key_values(unit), unit.clone());
        let start = async move {
            let raw = shared.files.get(unit.partition).await?.read(unit.range, Arc::new(wanted));
            Result::<_>::Ok(raw.map(move |batch| {
                let mut batch = shape.apply(hive::append(batch?, &keys)?)?;
                let whole = |raw| Arc::new(WholeRows { raw, keys: keys.clone(), shared: shared.clone() }) as _;
                batch.source = batch.source.map(whole);
                Ok(batch)
            }))
        };
        guarded_stream(futures::stream::once(start).try_flatten().boxed())
    }
}

#[async_trait]
impl Table for FileTable {
    fn schema(&self) -> &Schema {
        &self.shared.schema
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }

    fn warnings(&self) -> Vec<String> {
        self.shared.files.context.warnings.list()
    }

    fn detected(&self) -> JsonObject {
        self.detected.clone()
    }

    fn partition_keys(&self) -> Vec<String> {
        self.partition_keys.clone()
    }

    fn recipe(&self) -> Option<String> {
        Some(self.recipe.clone())
    }

    fn is_remote(&self) -> bool {
        self.is_remote
    }

    fn outlines(&self) -> Option<&Outlines> {
        self.shared.files.outlines.as_ref()
    }

    fn describe(&self, partitions: &[usize]) -> Option<Description> {
        self.description(partitions)
    }

    fn file_warnings(&self) -> Vec<FileWarning> {
        self.shared.files.context.warnings.by_file()
    }

    fn warn(&self, partition: usize, text: String) {
        if let Ok(file) = self.shared.files.file(partition) {
            self.shared.files.warnings_about(file).add(text);
        }
    }

    async fn partition_schema(&self, partition: usize) -> Result<Schema> {
        let Outline { form, guesses } = guarded(self.shared.files.outline(partition)).await?;
        let mut schema = form.schema.clone().unwrap_or_default();
        // The other files may have settled an order of day and month that this one leaves open.
        let column_formats = self.shared.spellings.columns.clone();
        let settings = Settings { column_formats, ..Settings::clone(&self.shared.files.context.settings) };
        for ((name, _), decision) in guesses.iter().zip(decide(&guesses, &settings)) {
            if let Some(column) = schema.column_mut(&FieldPath::column(name)) {
                column.data_type = decision.data_type;
            }
        }
        let mut keys = hive::columns(&self.partitions[partition..=partition]);
        keys.retain(|key| schema.columns.iter().all(|column| column.name != key.name));
        schema.columns.extend(keys);
        adopt_fitting_types(&mut schema.columns, &self.shared.schema.columns);
        Ok(schema)
    }

    async fn units(&self, partition: usize) -> Result<Vec<WorkUnit>> {
        let pieces = guarded(async { self.shared.files.get(partition).await?.pieces().await }).await?;
        Ok(pieces.into_iter().map(|piece| WorkUnit { partition, range: piece.range, rows: piece.rows }).collect())
    }

    fn read(&self, unit: &WorkUnit, request: &ReadRequest) -> BoxStream<'static, Result<Batch>> {
        let needed = self.schema().select(&[request.fields.as_slice(), &request.text_fields].concat());
        let shape = Shape::new(self.schema(), request).spelled(self.shared.spellings.clone());
        self.batches(
            unit,
            Wanted { long_batches: request.long_batches, ..self.wanted(needed, request.compact) },
            Arc::new(shape),
        )
    }

    async fn fetch(&self, unit: &WorkUnit, offsets: &[u64]) -> Result<Batch> {
        let (wanted, shape) = (self.wanted(self.schema().clone(), false), self.shared.whole_rows());
        if offsets.is_empty() {
            return shape.apply(Batch::new(RecordBatch::new_empty(arrow_schema(self.schema()))));
        }
        guarded(async {
            let file = self.shared.files.get(unit.partition).await?;
            match file.fetch(unit.range.clone(), offsets, &wanted).await? {
                Some(raw) => shape.apply(hive::append(raw, &self.key_values(unit))?),
                None => pick_rows(self.batches(unit, wanted, shape.clone()), offsets).await,
            }
        })
        .await
    }

    async fn statistics(&self, unit: &WorkUnit, field: &FieldPath) -> Option<Statistics> {
        let column = self.schema().column(field)?;
        let own = guarded(async {
            Ok(self.shared.files.get(unit.partition).await?.statistics(unit.range.clone(), field, &column.data_type))
        });
        let Statistics { null_count, range } = own.await.ok()??;
        let range = range.and_then(|range| normalize(&range, &column.data_type).ok());
        Some(Statistics { null_count, range: range.filter(|range| range.null_count() == 0) })
    }
}

#[derive(Debug)]
struct WholeRows {
    raw: Arc<dyn RowSource>,
    keys: Arc<hive::Values>,
    shared: Arc<Shared>,
}

impl RowSource for WholeRows {
    fn whole_rows(&self, rows: &[usize]) -> Result<Batch> {
        guarded_call(|| self.shared.whole_rows().apply(hive::append(self.raw.whole_rows(rows)?, &self.keys)?))
    }
}
