//! What a reader offers the engine, whatever the format.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::stream::BoxStream;
use model::{FieldPath, JsonObject, Partition, Schema, Unreadable};
use serde::{Deserialize, Serialize};

use crate::{Description, FileWarning, Outlines, Result};

/// One container, with its files as they were listed when it was opened.
///
/// Every method reads those very versions, and fails for a file that has changed since.
#[async_trait]
pub trait Table: Debug + Send + Sync {
    /// The types of the batches: the profiled ones where the table was opened with a profiled schema.
    fn schema(&self) -> &Schema;

    /// In read order.
    fn partitions(&self) -> &[Partition];

    /// Files that could not even be opened. They are not among the partitions.
    fn unreadable(&self) -> &[Unreadable];

    fn warnings(&self) -> Vec<String>;

    /// The settings that were worked out from the data, to be shown on the container.
    fn detected(&self) -> JsonObject {
        JsonObject::new()
    }

    /// The names of the columns that come from the files' paths.
    fn partition_keys(&self) -> Vec<String> {
        Vec::new()
    }

    /// All that decides a partition's rows besides its version and the schema. None if nothing proves them unchanged.
    fn recipe(&self) -> Option<String> {
        None
    }

    /// Whether each read waits for a network, so that many should be under way at once.
    fn is_remote(&self) -> bool {
        false
    }

    /// What is remembered of the partitions, if the table was opened with that.
    fn outlines(&self) -> Option<&Outlines> {
        None
    }

    /// These partitions, for [`crate::Source::described`]. None if only this process can read the table.
    fn describe(&self, _partitions: &[usize]) -> Option<Description> {
        None
    }

    /// Those of the warnings that are about single files.
    fn file_warnings(&self) -> Vec<FileWarning> {
        Vec::new()
    }

    /// Takes over what another process met on reading this partition.
    fn warn(&self, _partition: usize, _text: String) {}

    /// When the data last changed, where the source can tell.
    async fn last_updated(&self) -> Result<Option<DateTime<Utc>>> {
        Ok(self.partitions().iter().filter_map(|partition| partition.modified).max())
    }

    /// A partition's own columns and types, partition keys included. A text file is read whole for this.
    async fn partition_schema(&self, partition: usize) -> Result<Schema>;

    /// Splits a partition into pieces that can be read at the same time, in row order.
    async fn units(&self, partition: usize) -> Result<Vec<WorkUnit>>;

    /// The unit's rows in order. Decoding happens on the task that polls. After an error, nothing follows.
    fn read(&self, unit: &WorkUnit, request: &ReadRequest) -> BoxStream<'static, Result<Batch>>;

    /// The whole rows that [`Table::read`] gave at these ascending offsets, in normal form and with their `text`.
    async fn fetch(&self, unit: &WorkUnit, offsets: &[u64]) -> Result<Batch>;

    /// What the file's metadata says for certain about a field outside any array.
    async fn statistics(&self, _unit: &WorkUnit, _field: &FieldPath) -> Option<Statistics> {
        None
    }
}

/// A file, or a range of its row groups or bytes. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkUnit {
    /// An index into [`Table::partitions`].
    pub partition: usize,
    /// Row groups, stripes or bytes, as the format has it.
    pub range: std::ops::Range<u64>,
    /// The number of rows, where metadata gives it.
    pub rows: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadRequest {
    /// The fields to decode. Batches have the schema `table.schema().select(&fields)`; with none, only a row count.
    pub fields: Vec<FieldPath>,
    /// Fields stored as text whose values are wanted as written.
    pub text_fields: Vec<FieldPath>,
    /// Lets the reader keep cheaper encodings at any depth, which may differ from batch to batch:
    /// `Utf8View` and `Dictionary(Int32, Utf8)` for strings, and `Decimal64` for decimals.
    pub compact: bool,
    /// Lets the reader give more rows at a time than fit a processor's cache, for work on one field after another.
    pub long_batches: bool,
}

/// Consecutive rows of one unit. A member is NULL wherever its parent is, and a NULL list is empty.
#[derive(Clone, Debug)]
pub struct Batch {
    pub rows: RecordBatch,
    /// `schema.select(&text_fields)` with those fields as strings, as written. None if there are none.
    pub text: Option<RecordBatch>,
    /// Ordered by row.
    pub misfits: Vec<Misfit>,
    /// The requested fields that the file lacks, or for JSON that no record of this batch has. They are NULL.
    pub absent: Vec<FieldPath>,
    /// Set by readers that still hold the rows' bytes, to spare a [`Table::fetch`].
    pub source: Option<Arc<dyn RowSource>>,
}

impl Batch {
    pub fn new(rows: RecordBatch) -> Self {
        Self { rows, text: None, misfits: Vec::new(), absent: Vec::new(), source: None }
    }
}

pub trait RowSource: Debug + Send + Sync {
    /// What [`Table::fetch`] would give for these ascending rows of the batch.
    fn whole_rows(&self, rows: &[usize]) -> Result<Batch>;
}

/// A value that does not fit its field's type. It is NULL in the batch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Misfit {
    /// The row in the batch.
    pub row: usize,
    pub path: FieldPath,
    /// The position in each array on the way to the value, outermost first.
    pub indexes: Vec<usize>,
    /// The value as written.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Statistics {
    pub null_count: Option<u64>,
    /// The exact least and greatest value, as an array of two in normal form. Never given for floats.
    pub range: Option<ArrayRef>,
}
