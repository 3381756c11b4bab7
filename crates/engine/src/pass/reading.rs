//! Which rows of a container an operation reads.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use model::{Partition, Unreadable};
use sources::{Batch, ReadRequest, Table, WorkUnit};
use spark_sql::budget::Budget;

use crate::metered::{charged_async, earnings};
use crate::{Error, Progress};

/// How many files are asked for their metadata at a time.
const OPENED_AT_ONCE: usize = 32;
/// From a remote store, up to this many units are under way, while they hold no more than these bytes between them.
const REMOTE_UNITS: usize = 32;
const REMOTE_BYTES: u64 = 64 << 20;
/// How long a unit may keep its thread before an abort or another scan gets a turn.
const TIME_SLICE: Duration = Duration::from_millis(25);

/// The work units of a table, in read order.
#[derive(Debug)]
pub(crate) struct Reading {
    pub table: Arc<dyn Table>,
    /// The chosen partitions that could be opened, as indexes into the table's. One may have no unit.
    pub partitions: Vec<usize>,
    pub units: Vec<Unit>,
    /// The files that could not be opened, the table's own included.
    pub unreadable: Vec<Unreadable>,
    /// Whether a record limit leaves rows out.
    pub limited: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub work: WorkUnit,
    /// Only this many of its rows are read.
    pub limit: Option<u64>,
}

impl Reading {
    /// Every partition, each up to `limit` rows.
    pub async fn all(table: Arc<dyn Table>, limit: Option<u64>) -> Arc<Self> {
        let partitions = (0..table.partitions().len()).collect();
        Self::of(table, partitions, limit).await
    }

    pub async fn of(table: Arc<dyn Table>, partitions: Vec<usize>, limit: Option<u64>) -> Arc<Self> {
        let unreadable = table.unreadable().to_vec();
        let mut reading = Self { table: table.clone(), partitions: vec![], units: vec![], unreadable, limited: false };
        let plan = |partition| plan_partition(table.clone(), partition, limit).map(move |units| (partition, units));
        let mut planned = stream::iter(partitions).map(plan).buffered(OPENED_AT_ONCE);
        while let Some((partition, units)) = planned.next().await {
            match units {
                Ok((units, limited)) => {
                    reading.partitions.push(partition);
                    reading.units.extend(units);
                    reading.limited |= limited;
                }
                Err(error) => {
                    let path = table.partitions()[partition].path.clone();
                    reading.unreadable.push(Unreadable { path, cause: error.message });
                }
            }
        }
        Arc::new(reading)
    }

    pub fn partition(&self, unit: usize) -> &Partition {
        &self.table.partitions()[self.units[unit].work.partition]
    }

    pub fn ends_partition(&self, unit: usize) -> bool {
        self.units.get(unit + 1).is_none_or(|next| next.work.partition != self.units[unit].work.partition)
    }

    /// More than there are threads, so that one slow file or store does not idle a core.
    pub fn units_at_once(&self, threads: usize) -> usize {
        let files = self.units.chunk_by(|a, b| a.work.partition == b.work.partition);
        let sizes = files.map(|units| self.table.partitions()[units[0].work.partition].size / units.len() as u64);
        let affordable = REMOTE_BYTES / sizes.max().unwrap_or(0).max(1);
        (2 * threads).max(if self.table.is_remote() { REMOTE_UNITS.min(affordable as usize) } else { 0 })
    }

    pub fn reader(self: &Arc<Self>, unit: usize, progress: Progress) -> UnitReader {
        let batches = stream::empty().boxed();
        UnitReader { reading: self.clone(), unit, batches, rows: 0, error: None, progress, resumed: Instant::now() }
    }
}

/// A partition's units up to the record limit, and whether the limit cut any row.
async fn plan_partition(
    table: Arc<dyn Table>,
    partition: usize,
    limit: Option<u64>,
) -> sources::Result<(Vec<Unit>, bool)> {
    let works = table.units(partition).await?;
    let Some(mut left) = limit else {
        return Ok((works.into_iter().map(|work| Unit { work, limit: None }).collect(), false));
    };
    let mut units = Vec::new();
    for work in works {
        let rows = match work.rows {
            Some(rows) => rows,
            None => count_past(&*table, &work, left).await?,
        };
        if rows > left {
            units.extend((left > 0).then_some(Unit { work, limit: Some(left) }));
            return Ok((units, true));
        }
        left -= rows;
        units.push(Unit { work, limit: None });
    }
    Ok((units, false))
}

/// Counts a unit's rows, but stops once there are more than `enough`.
async fn count_past(table: &dyn Table, work: &WorkUnit, enough: u64) -> sources::Result<u64> {
    let (mut batches, mut rows) = (table.read(work, &ReadRequest::default()), 0);
    while rows <= enough
        && let Some(batch) = batches.next().await
    {
        rows += batch?.rows.num_rows() as u64;
    }
    Ok(rows)
}

/// The batches of one unit. A read error ends them, and is kept for whoever merges the states.
pub(crate) struct UnitReader {
    reading: Arc<Reading>,
    unit: usize,
    batches: BoxStream<'static, sources::Result<Batch>>,
    rows: u64,
    error: Option<String>,
    progress: Progress,
    resumed: Instant,
}

impl UnitReader {
    /// An index into [`Reading::units`].
    pub fn index(&self) -> usize {
        self.unit
    }

    pub fn table(&self) -> &Arc<dyn Table> {
        &self.reading.table
    }

    pub fn unit(&self) -> &Unit {
        &self.reading.units[self.unit]
    }

    /// The rows handed out so far, which is the offset of the next batch.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn open(&mut self, request: &ReadRequest) {
        self.batches = self.table().read(&self.unit().work, request);
    }

    /// Counts rows that metadata vouches for, without reading them.
    pub fn skip(&mut self, rows: u64) {
        self.rows += rows;
        self.progress.add_rows(rows);
    }

    pub async fn next(&mut self) -> Option<Batch> {
        if self.resumed.elapsed() > TIME_SLICE {
            tokio::task::yield_now().await;
            self.resumed = Instant::now();
        }
        let left = self.unit().limit.map_or(u64::MAX, |limit| limit - self.rows);
        if left == 0 || self.error.is_some() {
            return None;
        }
        let mut batch = match AssertUnwindSafe(self.batches.next()).catch_unwind().await {
            Ok(None) => return None,
            Ok(Some(Ok(batch))) => batch,
            Ok(Some(Err(error))) => return self.fail(error.into()),
            Err(panic) => return self.fail(Error::from_panic(&*panic)),
        };
        if batch.rows.num_rows() as u64 > left {
            let left = left as usize;
            batch.rows = batch.rows.slice(0, left);
            batch.text = batch.text.map(|text| text.slice(0, left));
            batch.misfits.retain(|misfit| misfit.row < left);
        }
        self.skip(batch.rows.num_rows() as u64);
        Some(batch)
    }

    /// Like [`Self::next`], inside a check's budget: reading costs it nothing, and each batch adds to it.
    pub async fn next_for_check(&mut self) -> crate::Result<Option<Batch>> {
        let batch = charged_async(Budget::unlimited(), self.next().map(Ok)).await?;
        Budget::current().iter().zip(&batch).for_each(|(budget, batch)| budget.earn(earnings(batch)));
        Ok(batch)
    }

    pub fn take_error(&mut self) -> Option<String> {
        self.error.take()
    }

    fn fail(&mut self, error: Error) -> Option<Batch> {
        self.error = Some(error.message);
        None
    }
}
