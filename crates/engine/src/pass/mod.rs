//! One pass over a container: each work unit folds into a state, and the states merge in read order.

mod operator;
mod provider;
mod reading;

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{AsArray, BinaryArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::execution::TaskContext;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use self::operator::{UnitJob, UnitsExec};
pub(crate) use self::provider::{Projection, project_unit, projected, projection_of};
pub(crate) use self::reading::{Reading, Unit, UnitReader};
use crate::{Engine, Error, Progress, Result};

/// What a pass computes from one work unit.
#[async_trait]
pub(crate) trait Fold: Debug + Send + Sync + 'static {
    /// Travels as postcard bytes, so it must not use untagged enums or `serde_json::Value`.
    type State: Serialize + DeserializeOwned + Send + 'static;

    /// Opens `unit` with the fields it needs, and takes its batches. `Err` fails the whole pass.
    async fn fold(&self, unit: &mut UnitReader) -> Result<Self::State>;
}

/// A unit's state, and how its reading went.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Folded<S> {
    /// An index into [`Reading::units`].
    pub unit: usize,
    pub rows: u64,
    /// Why the unit could not be read to its end. The state covers the rows before that.
    pub error: Option<String>,
    pub state: S,
}

impl Engine {
    /// Folds every unit of `reading` on all cores, and yields each one's state exactly once, in read order.
    pub(crate) fn fold<F: Fold>(
        &self,
        reading: &Arc<Reading>,
        fold: Arc<F>,
        progress: &Progress,
    ) -> Result<BoxStream<'static, Result<Folded<F::State>>>> {
        let (engine, reading, progress, units) = (self.clone(), reading.clone(), progress.clone(), reading.units.len());
        progress.expect_units(units);
        let job = FoldJob { reading: reading.clone(), fold, progress: progress.clone() };
        let plan = UnitsExec::plan(Arc::new(job), state_schema(), units, units)?;
        let context = Arc::new(TaskContext::default());
        // Local units never wait, so running more of them than there are threads would only take memory.
        let turns = Arc::new(Semaphore::new(if reading.table.is_remote() { units } else { self.threads() }));
        let states = stream::iter(0..units).map(move |unit| {
            let (batches, turns) = (plan.execute(unit, context.clone()), turns.clone());
            engine.run(async move {
                let _turn = turns.acquire().await;
                decode::<F::State>(unit, &batches?.try_collect::<Vec<_>>().await?)
            })
        });
        let states = states.buffered(reading.units_at_once(self.threads()));
        Ok(states.inspect_ok(move |folded| progress.finish_unit(reading.ends_partition(folded.unit))).boxed())
    }
}

fn state_schema() -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new("state", DataType::Binary, false)]))
}

/// Refuses a missing or repeated unit, either of which would falsify every count.
fn decode<S: DeserializeOwned>(unit: usize, batches: &[RecordBatch]) -> Result<Folded<S>> {
    if let [batch] = batches
        && batch.num_rows() == 1
    {
        let folded: Folded<S> = postcard::from_bytes(batch.column(0).as_binary::<i32>().value(0))?;
        if folded.unit == unit {
            return Ok(folded);
        }
    }
    Err(Error::new(format!("Internal error: work unit {unit} was not read exactly once")))
}

#[derive(Debug)]
struct FoldJob<F> {
    reading: Arc<Reading>,
    fold: Arc<F>,
    progress: Progress,
}

impl<F: Fold> UnitJob for FoldJob<F> {
    fn run(&self, unit: usize) -> BoxStream<'static, Result<RecordBatch>> {
        let (fold, mut reader) = (self.fold.clone(), self.reading.reader(unit, self.progress.clone()));
        let state = async move {
            let state = fold.fold(&mut reader).await?;
            let bytes = postcard::to_stdvec(&Folded { unit, rows: reader.rows(), error: reader.take_error(), state })?;
            Ok(RecordBatch::try_new(state_schema(), vec![Arc::new(BinaryArray::from_iter_values([bytes]))])?)
        };
        stream::once(state).boxed()
    }
}
