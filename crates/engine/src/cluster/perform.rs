//! Carrying out orders, on an executor.

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use datafusion::error::{DataFusionError, Result as PlanResult};
use datafusion::execution::SendableRecordBatchStream;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use sources::Description;

use super::order::{Order, Share, bytes_in, bytes_row, unpack};
use super::{Datastores, Performer};
use crate::pass::{Fold, Folded, Reading, Unit};
use crate::scan::{CountRows, Lookups};
use crate::{Engine, Error, Progress, Result};

type Batches = BoxStream<'static, PlanResult<RecordBatch>>;

/// A share, ready to be read.
pub(crate) struct Opened {
    pub reading: Arc<Reading>,
    /// The number that the worker gives the first unit.
    pub first_unit: usize,
    pub lookups: Vec<Lookups>,
}

impl Engine {
    /// Its streams belong on the engine's threads.
    pub fn performer(&self, datastores: Arc<dyn Datastores>) -> Performer {
        let engine = self.clone();
        Arc::new(move |order, input| {
            stream::once(perform(engine.clone(), datastores.clone(), order, input)).try_flatten().boxed()
        })
    }
}

async fn perform(
    engine: Engine,
    datastores: Arc<dyn Datastores>,
    order: Bytes,
    input: SendableRecordBatchStream,
) -> PlanResult<Batches> {
    Ok(match unpack(&order)? {
        Order::Sweep(order) => order.perform(&engine, input)?,
        Order::Side(order) => order.perform(&engine, open(&engine, &*datastores, input).await?)?,
        Order::Count => open(&engine, &*datastores, input).await?.fold(engine, CountRows),
        Order::Profile(order) => open(&engine, &*datastores, input).await?.fold(engine, order.gather()?),
        Order::Pass(order) => {
            let mut share = open(&engine, &*datastores, input).await?;
            let pass = order.pass(&engine, std::mem::take(&mut share.lookups))?;
            share.fold(engine, pass)
        }
    })
}

async fn open(engine: &Engine, datastores: &dyn Datastores, input: SendableRecordBatchStream) -> Result<Opened> {
    let (batches, mut shares): (Vec<_>, _) = (input.try_collect().await?, Vec::<Share>::new());
    for batch in &batches {
        shares.extend(bytes_in(batch)?.map(unpack).collect::<Result<Vec<_>>>()?);
    }
    let Ok([Share { first_unit, table, units, lookups }]) = <[_; 1]>::try_from(shares) else {
        return Err(Error::new("Internal error: a task did not get exactly one share"));
    };
    let mut description: Description = serde_json::from_str(&table)?;
    let (computed, source) = (description.computed.take(), datastores.open(description.datastore_id).await);
    let source = source.map_err(|cause| Error::new(format!("An executor could not open the datastore: {cause}")))?;
    let mut table = source.described(description)?;
    if let Some((columns, now)) = computed {
        table = engine.with_fields_at(table, &columns, now);
    }
    let partitions = (0..table.partitions().len()).collect();
    let units = units.into_iter().map(|(work, limit)| Unit { work, limit }).collect();
    let reading = Reading { table, partitions, units, unreadable: Vec::new(), limited: false };
    tracing::debug!(first_unit, units = reading.units.len(), "reading a share");
    Ok(Opened { reading: Arc::new(reading), first_unit, lookups })
}

impl Opened {
    /// A row for each unit: its state, and the warnings about its file.
    fn fold<F: Fold>(self, engine: Engine, fold: F) -> Batches {
        let (Self { reading, first_unit, .. }, fold) = (self, Arc::new(fold));
        let (units, at_once) = (reading.units.len(), reading.units_at_once(1));
        let state = move |unit: usize| {
            let (reading, fold) = (reading.clone(), fold.clone());
            engine.run(async move {
                let mut reader = reading.reader(unit, Progress::default());
                let state = fold.fold(&mut reader).await?;
                let folded = Folded { unit: first_unit + unit, rows: reader.rows(), error: reader.take_error(), state };
                let mut warnings = reading.table.file_warnings();
                warnings.retain(|warning| warning.path == reading.partition(unit).path);
                bytes_row(postcard::to_stdvec(&(folded, warnings))?)
            })
        };
        stream::iter(0..units).map(state).buffered(at_once).map_err(DataFusionError::from).boxed()
    }
}
