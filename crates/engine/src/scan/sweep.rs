//! Going through rows that are grouped by key: on a cluster, the last thing that executors do for a check.

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::UInt64Type;
use async_trait::async_trait;
use datafusion::error::Result as PlanResult;
use datafusion::execution::SendableRecordBatchStream;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use crate::Result;
use crate::cluster::order::{bytes_in, pack_array, unpack_array};

/// One sweep gets all the rows of a key, and a cluster runs many side by side.
///
/// What it finds goes to the worker, as bytes. No bytes mean that it has nothing to say.
#[async_trait]
pub(crate) trait Sweep: Send {
    fn take(&mut self, batch: RecordBatch) -> Result<Vec<u8>>;

    async fn finish(&mut self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }
}

/// An error of the input passes unchanged, since a cluster tells by its type what to run again.
pub(super) fn swept(
    sweep: Box<dyn Sweep>,
    input: SendableRecordBatchStream,
) -> BoxStream<'static, PlanResult<Vec<u8>>> {
    let found = stream::try_unfold(Some((sweep, input)), |state| async move {
        let Some((mut sweep, mut input)) = state else { return PlanResult::Ok(None) };
        Ok(Some(match input.try_next().await? {
            Some(batch) => (sweep.take(batch)?, Some((sweep, input))),
            None => (sweep.finish().await?, None),
        }))
    });
    found.try_filter(|bytes| std::future::ready(!bytes.is_empty())).boxed()
}

/// From sorted positions and their values: each run of consecutive rows, with its first position.
pub(super) fn runs(batch: &RecordBatch) -> Vec<(u64, ArrayRef)> {
    let (positions, mut start) = (batch.column(0).as_primitive::<UInt64Type>().values(), 0);
    let run = |run: &[u64]| {
        start += run.len();
        (run[0], batch.column(1).slice(start - run.len(), run.len()))
    };
    positions.chunk_by(|a, b| a + 1 == *b).map(run).collect()
}

/// Leaves the positions of a subquery's values behind, which are most of their bytes.
pub(super) struct PackRuns;

impl Sweep for PackRuns {
    fn take(&mut self, batch: RecordBatch) -> Result<Vec<u8>> {
        let packed = runs(&batch).into_iter().map(|(first, values)| Ok((first, pack_array(&values)?)));
        Ok(postcard::to_stdvec(&packed.collect::<Result<Vec<_>>>()?)?)
    }
}

pub(super) fn unpack_runs(batch: &RecordBatch) -> Result<Vec<(u64, ArrayRef)>> {
    let mut runs = Vec::new();
    for bytes in bytes_in(batch)? {
        for (first, values) in postcard::from_bytes::<Vec<(u64, Vec<u8>)>>(bytes)? {
            runs.push((first, unpack_array(&values)?));
        }
    }
    Ok(runs)
}
