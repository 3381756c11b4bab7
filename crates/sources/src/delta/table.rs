use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::Field;
use async_trait::async_trait;
use chrono::{DateTime, Utc};
use delta_kernel::Engine;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use model::{FieldPath, Partition, Schema, Unreadable};

use super::engine::deleted_rows;
use super::mapping::Mapping;
use super::part::{Group, Part};
use crate::conform::{Shape, batch_of};
use crate::files::FileTable;
use crate::{Batch, Description, Error, Misfit, ReadRequest, Result, Statistics, Table, WorkUnit, normalize};

/// One snapshot of a Delta table. Its partitions are those of `shared.files`.
pub(super) struct DeltaTable {
    pub shared: Arc<Shared>,
    pub folder: String,
    pub schema: Schema,
    pub partitions: Vec<Partition>,
    pub unreadable: Vec<Unreadable>,
    pub partition_keys: Vec<String>,
    pub last_commit: Option<DateTime<Utc>>,
}

/// What a table's streams need.
pub(super) struct Shared {
    pub engine: Arc<dyn Engine>,
    pub mapping: Mapping,
    /// The columns that are in the files, under their names there.
    pub stored: Schema,
    pub files: FileTable,
    pub parts: Vec<Part>,
}

impl Shared {
    async fn groups(&self, partition: usize) -> Result<&[Group]> {
        let part = self.parts.get(partition).ok_or_else(|| Error::new("the table has no such partition"))?;
        let load = || async {
            self.check_names(&self.files.partition_schema(partition).await?)?;
            let deleted = match &part.deletions {
                Some(vector) => deleted_rows(self.engine.clone(), vector.clone()).await?,
                None => Default::default(),
            };
            Group::all(self.files.units(partition).await?, deleted)
        };
        Ok(part.groups.get_or_try_init(load).await?)
    }

    async fn group(&self, unit: &WorkUnit) -> Result<Group> {
        let group = self.groups(unit.partition).await?.iter().find(|group| group.stored.range == unit.range);
        group.cloned().ok_or_else(|| Error::new("it has no such row group"))
    }

    /// A column that a file lacks was added later, and is NULL. That must not hide one that the file names otherwise,
    /// as in a table that was converted from another format.
    fn check_names(&self, file: &Schema) -> Result<()> {
        let has = |name: &str| file.columns.iter().any(|column| column.name == name);
        let mut missing = self.stored.columns.iter().filter(|column| !has(&column.name));
        let has_none = !self.stored.columns.is_empty() && missing.clone().count() == self.stored.columns.len();
        if has_none || missing.any(|lacked| file.columns.iter().any(|own| own.name.eq_ignore_ascii_case(&lacked.name)))
        {
            return Err(Error::new("its columns are not named as the table's log says"));
        }
        Ok(())
    }

    fn stored_path(&self, field: &FieldPath) -> Option<FieldPath> {
        self.mapping.physical_path(field).filter(|path| self.stored.column(path).is_some())
    }

    /// A file's rows as the table has them.
    fn present(&self, partition: usize, stored: Batch, shape: &Shape) -> Result<Batch> {
        let rows = stored.rows.num_rows();
        let (mut fields, mut arrays) = self.mapping.rename(stored.rows.schema_ref().fields(), stored.rows.columns())?;
        for (key, value) in &self.parts[partition].values {
            // Some writers keep the partition's columns in the files too, but the log's word counts.
            if let Some(at) = fields.iter().position(|field| field.name() == key) {
                fields.remove(at);
                arrays.remove(at);
            }
            let text: ArrayRef = Arc::new(StringArray::from(vec![value.as_deref()]));
            let column = self.mapping.logical.column(&FieldPath::column(key));
            let value = column.and_then(|column| normalize(&text, &column.data_type).ok()).unwrap_or(text);
            fields.push(Field::new(key, value.data_type().clone(), true));
            arrays.push(take(&value, &UInt32Array::from_value(0, rows), None)?);
        }
        let rename = |misfit: Misfit| Some(Misfit { path: self.mapping.logical_path(&misfit.path)?, ..misfit });
        let misfits = stored.misfits.into_iter().filter_map(rename).collect();
        shape.apply(Batch { misfits, ..Batch::new(batch_of(fields.into(), arrays, rows)?) })
    }
}

impl fmt::Debug for DeltaTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeltaTable").field("partitions", &self.partitions).finish_non_exhaustive()
    }
}

#[async_trait]
impl Table for DeltaTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }

    fn warnings(&self) -> Vec<String> {
        self.shared.files.warnings()
    }

    fn partition_keys(&self) -> Vec<String> {
        self.partition_keys.clone()
    }

    /// A partition's version covers what the log adds to its file.
    fn recipe(&self) -> Option<String> {
        self.shared.files.recipe()
    }

    fn is_remote(&self) -> bool {
        self.shared.files.is_remote()
    }

    fn describe(&self, partitions: &[usize]) -> Option<Description> {
        self.description(partitions)
    }

    async fn last_updated(&self) -> Result<Option<DateTime<Utc>>> {
        Ok(self.last_commit)
    }

    /// The log's schema holds for every file, however old.
    async fn partition_schema(&self, _partition: usize) -> Result<Schema> {
        Ok(self.shared.mapping.logical.clone())
    }

    async fn units(&self, partition: usize) -> Result<Vec<WorkUnit>> {
        Ok(self.shared.groups(partition).await?.iter().map(Group::unit).collect())
    }

    fn read(&self, unit: &WorkUnit, request: &ReadRequest) -> BoxStream<'static, Result<Batch>> {
        let (shared, unit, shape) = (self.shared.clone(), unit.clone(), Shape::new(&self.schema, request));
        let fields = request.fields.iter().chain(&request.text_fields).filter_map(|field| shared.stored_path(field));
        let stored = ReadRequest { fields: fields.collect(), text_fields: Vec::new(), ..request.clone() };
        let start = async move {
            let (group, mut offset) = (shared.group(&unit).await?, 0);
            let batches = shared.files.read(&group.stored, &stored).map(move |batch| {
                let batch = batch?;
                let start = offset;
                offset += batch.rows.num_rows() as u64;
                shared.present(unit.partition, group.without_deleted(batch, start)?, &shape)
            });
            Result::<_>::Ok(batches.try_filter(|batch| std::future::ready(batch.rows.num_rows() > 0)))
        };
        stream::once(start).try_flatten().boxed()
    }

    async fn fetch(&self, unit: &WorkUnit, offsets: &[u64]) -> Result<Batch> {
        let group = self.shared.group(unit).await?;
        let offsets: Vec<u64> = offsets.iter().map(|&offset| group.stored_offset(offset)).collect();
        let stored = self.shared.files.fetch(&group.stored, &offsets).await?;
        self.shared.present(unit.partition, stored, &Shape::whole(&self.schema))
    }

    async fn statistics(&self, unit: &WorkUnit, field: &FieldPath) -> Option<Statistics> {
        let (shared, path) = (&self.shared, self.shared.stored_path(field)?);
        let is_as_stored = shared.files.schema().column(&path)?.data_type == self.schema.column(field)?.data_type;
        if !is_as_stored || shared.parts.get(unit.partition)?.deletions.is_some() {
            return None;
        }
        shared.files.statistics(unit, &path).await
    }
}
