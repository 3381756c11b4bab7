//! What a worker sends to executors: an order that all tasks share, and each task's share of the units.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema as ArrowSchema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_plan::ExecutionPlan;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sources::WorkUnit;

use super::TaskExec;
use crate::pass::Reading;
use crate::profile::ProfileOrder;
use crate::scan::{Lookups, PassOrder, SideOrder, SweepOrder};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    /// These three fold each unit of a share into a state.
    Count,
    Profile(ProfileOrder),
    Pass(PassOrder),
    /// Gives the rows of a share, as one side of a grouping or join.
    Side(SideOrder),
    /// Goes through the rows of some keys.
    Sweep(SweepOrder),
}

/// A run of consecutive units. The executor numbers them, and their files, from 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct Share {
    pub first_unit: usize,
    /// A [`sources::Description`], as JSON.
    pub table: String,
    /// Each with its record limit.
    pub units: Vec<(WorkUnit, Option<u64>)>,
    /// For each check of the order.
    pub lookups: Vec<Lookups>,
}

impl Share {
    pub fn new(reading: &Reading, units: Range<usize>, lookups: Vec<Lookups>) -> Result<Self> {
        let (first_unit, mut partitions, mut renumbered) = (units.start, Vec::new(), Vec::new());
        for unit in &reading.units[units] {
            if partitions.last() != Some(&unit.work.partition) {
                partitions.push(unit.work.partition);
            }
            renumbered.push((WorkUnit { partition: partitions.len() - 1, ..unit.work.clone() }, unit.limit));
        }
        let table = reading.table.describe(&partitions).ok_or_else(|| Error::new("Only the worker can read it"))?;
        Ok(Self { first_unit, table: serde_json::to_string(&table)?, units: renumbered, lookups })
    }
}

impl Order {
    /// A plan with one partition for each share. The leaf is built in, since a scheduler deals out no other.
    pub fn over(
        &self,
        shares: impl Iterator<Item = Result<Share>>,
        gives: SchemaRef,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let partitions = shares.map(|share| Ok(vec![bytes_row(pack(&share?)?)?])).collect::<Result<Vec<_>>>()?;
        self.on(MemorySourceConfig::try_new_exec(&partitions, bytes_schema(), None)?, gives)
    }

    pub fn on(&self, input: Arc<dyn ExecutionPlan>, gives: SchemaRef) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(TaskExec::new(pack(self)?.into(), input, gives)))
    }
}

pub(crate) fn bytes_schema() -> SchemaRef {
    Arc::new(ArrowSchema::new(vec![Field::new("bytes", DataType::Binary, false)]))
}

pub(crate) fn bytes_row(bytes: Vec<u8>) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new(bytes_schema(), vec![Arc::new(BinaryArray::from_iter_values([bytes]))])?)
}

/// The rows of a batch of [`bytes_schema`].
pub(crate) fn bytes_in(batch: &RecordBatch) -> Result<impl Iterator<Item = &[u8]>> {
    let column = batch.columns().first().and_then(|column| column.as_any().downcast_ref::<BinaryArray>());
    Ok(column.ok_or_else(|| Error::new("Internal error: a task got or gave other rows than planned"))?.iter().flatten())
}

pub(crate) fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(&postcard::to_stdvec(value)?, 1)?)
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(postcard::from_bytes(&zstd::decode_all(bytes)?)?)
}

pub(crate) fn pack_array(values: &ArrayRef) -> Result<Vec<u8>> {
    let batch = RecordBatch::try_from_iter_with_nullable([("values", values.clone(), true)])?;
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}

pub(crate) fn unpack_array(bytes: &[u8]) -> Result<ArrayRef> {
    let batch = StreamReader::try_new(Cursor::new(bytes), None)?.next().transpose()?;
    let values = batch.and_then(|batch| batch.columns().first().cloned());
    values.ok_or_else(|| Error::new("Internal error: an array was lost on its way"))
}
