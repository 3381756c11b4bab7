//! A pass on the cluster, from the worker's side.
//!
//! A job gives nothing until all of it is done, so the pass goes in waves of one job each. States then merge while
//! later ones are made, a lost executor costs a wave at most, and each order can use what the merge has learnt.

use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use arrow::array::RecordBatch;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;
use sources::FileWarning;

use super::order::{Order, Share, bytes_in, bytes_schema};
use super::{Job, Spread};
use crate::pass::{Folded, Reading};
use crate::scan::Lookups;
use crate::{Error, Progress, Result, Terms};

const WAVES_AT_ONCE: usize = 3;
const FEWEST_WAVES: usize = 4;
const LARGEST_SHARE: u64 = 512 << 20;

/// What executors need for a pass.
pub(crate) trait Errand: Send + Sync + 'static {
    /// Asked anew for each wave.
    fn order(&self) -> Result<Order>;

    fn lookups(&self, _reading: &Reading, _units: Range<usize>) -> Result<Vec<Lookups>> {
        Ok(Vec::new())
    }
}

impl Spread {
    /// As [`crate::Engine::fold`].
    pub async fn fold<S: DeserializeOwned + Send + 'static>(
        &self,
        reading: &Arc<Reading>,
        errand: Arc<dyn Errand>,
        progress: &Progress,
    ) -> Result<BoxStream<'static, Result<Folded<S>>>> {
        let slots = self.cluster.slots().await?;
        let shares = self.shares(reading, slots * FEWEST_WAVES, LARGEST_SHARE);
        tracing::info!(units = reading.units.len(), tasks = shares.len(), "reading on the cluster");
        progress.expect_units(reading.units.len());
        let waves: Vec<_> = shares.chunks(slots).map(<[_]>::to_vec).collect();
        let (spread, read) = (self.clone(), reading.clone());
        let launch = move |wave| spread.engine.run(spread.clone().wave(read.clone(), errand.clone(), wave));
        let mut batches = stream::iter(waves).map(launch).buffered(WAVES_AT_ONCE).try_flatten().boxed();

        let mut arrivals = Arrivals { reading: reading.clone(), progress: progress.clone(), next: 0, bytes: 0 };
        let states = stream::poll_fn(move |context| {
            Poll::Ready(match std::task::ready!(batches.poll_next_unpin(context)) {
                Some(batch) => Some(batch.and_then(|batch| arrivals.take(&batch))),
                None => arrivals.end().err().map(Err),
            })
        });
        Ok(states.map_ok(|states| stream::iter(states).map(Ok)).try_flatten().boxed())
    }

    async fn wave(
        self,
        reading: Arc<Reading>,
        errand: Arc<dyn Errand>,
        shares: Vec<Range<usize>>,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let partitions = shares.len();
        let share = |units: Range<usize>| Share::new(&reading, units.clone(), errand.lookups(&reading, units)?);
        let plan = errand.order()?.over(shares.into_iter().map(share), bytes_schema())?;
        let job = Job { plan, partitions, functions: None, terms: Terms::default(), progress: Box::new(|_| ()) };
        Ok(self.cluster.run(&job).await?)
    }
}

/// Refuses a missing or repeated unit, either of which would falsify every count.
struct Arrivals {
    reading: Arc<Reading>,
    progress: Progress,
    next: usize,
    bytes: usize,
}

impl Arrivals {
    fn take<S: DeserializeOwned>(&mut self, batch: &RecordBatch) -> Result<Vec<Folded<S>>> {
        let mut states = Vec::new();
        for bytes in bytes_in(batch)? {
            let (folded, warnings): (Folded<S>, Vec<FileWarning>) = postcard::from_bytes(bytes)?;
            let unit = self.reading.units.get(self.next).filter(|_| folded.unit == self.next);
            let partition = unit.ok_or_else(|| self.refusal())?.work.partition;
            warnings.into_iter().for_each(|warning| self.reading.table.warn(partition, warning.text));
            self.progress.add_rows(folded.rows);
            self.progress.finish_unit(self.reading.ends_partition(self.next));
            (self.next, self.bytes) = (self.next + 1, self.bytes + bytes.len());
            states.push(folded);
        }
        Ok(states)
    }

    fn end(&self) -> Result<()> {
        if self.next != self.reading.units.len() {
            return Err(self.refusal());
        }
        tracing::info!(units = self.next, state_bytes = self.bytes, "read on the cluster");
        Ok(())
    }

    fn refusal(&self) -> Error {
        Error::new(format!("Internal error: work unit {} was not read exactly once", self.next))
    }
}
