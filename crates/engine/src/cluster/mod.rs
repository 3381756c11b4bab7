//! Sending the reading, grouping and joining of large containers to the executors of a cluster.
//!
//! Code cannot travel, so a plan carries an [`order`]: the checks as written, from which an executor builds the same
//! tests. The [`Cluster`] that runs the plans is handed to the engine.

mod fold;
mod functions;
mod operator;
pub(crate) mod order;
mod perform;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use async_trait::async_trait;
use datafusion::error::DataFusionError;
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};
use sources::{Source, Table};

pub(crate) use self::fold::Errand;
pub use self::functions::Functions;
pub(crate) use self::functions::Query;
pub use self::operator::{Performer, TaskExec};
pub(crate) use self::perform::Opened;
use crate::pass::Reading;
use crate::{Engine, Error, Portion, Result, Terms};

/// What a row is taken to weigh, where only their number is known.
const BYTES_PER_ROW: u64 = 100;
/// Smaller shares of a container cost more to start than to read. The threshold is so many of the smallest.
const SHARES_IN_THRESHOLD: u64 = 32;
const ONLY_FILES: &str = "executors read files and Delta tables, not database tables or computed containers";

/// Runs plans on other machines.
#[async_trait]
pub trait Cluster: Debug + Send + Sync {
    /// Data of fewer bytes than this stays with the worker.
    fn threshold(&self) -> u64;

    /// How many tasks it can run at a time. Fails if it can run none.
    async fn slots(&self) -> Result<usize>;

    /// The rows of each of the plan's partitions in turn, each exactly once. Dropping the future cancels the job.
    async fn run(&self, job: &Job) -> Result<BoxStream<'static, Result<RecordBatch>>, Failure>;
}

pub struct Job {
    pub plan: Arc<dyn ExecutionPlan>,
    /// The `target_partitions` that it was planned with.
    pub partitions: usize,
    /// Those that were made for the SQL in it.
    pub functions: Option<Arc<Functions>>,
    pub terms: Terms,
    /// Told what share of the job is done.
    pub progress: Box<dyn Fn(f64) + Send + Sync>,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// Why the cluster cannot take this plan. Nothing has run.
    #[error("{0}")]
    Unfit(String),
    /// Something could not be read. The check can go on without it, once the worker has noted that it cannot pass.
    #[error("{0}")]
    Gap(String),
    /// The job can run again with this portion.
    #[error("The rows of a query are too large")]
    TooWide(Portion),
    #[error("{0}")]
    Failed(String),
}

impl From<DataFusionError> for Failure {
    fn from(error: DataFusionError) -> Self {
        match error.find_root() {
            DataFusionError::External(cause) if let Some(failure) = cause.downcast_ref::<Self>() => failure.clone(),
            _ => Self::Failed(Error::from(error).message),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.to_string())
    }
}

/// How an executor reaches the datastores that orders name.
#[async_trait]
pub trait Datastores: Send + Sync {
    async fn open(&self, datastore_id: i64) -> Result<Source, String>;
}

/// One scan's or profile's use of the cluster.
#[derive(Clone)]
pub(crate) struct Spread {
    pub engine: Engine,
    pub cluster: Arc<dyn Cluster>,
    /// Why large work stayed with the worker.
    reasons: Arc<Mutex<BTreeSet<String>>>,
}

impl Spread {
    pub fn of(engine: &Engine) -> Option<Self> {
        Some(Self { engine: engine.clone(), cluster: engine.cluster()?.clone(), reasons: Arc::default() })
    }

    /// Whether work on all of these goes to the cluster.
    pub fn takes(&self, readings: &[&Reading]) -> bool {
        let bytes = readings.iter().flat_map(|reading| sizes(reading)).fold(0, u64::saturating_add);
        if bytes < self.cluster.threshold() || readings.iter().all(|reading| reading.units.is_empty()) {
            return false;
        }
        let travels = readings.iter().all(|reading| reading.table.describe(&[]).is_some());
        if !travels {
            self.stays(ONLY_FILES);
        }
        travels
    }

    pub fn stays(&self, reason: &str) {
        self.reasons.lock().unwrap_or_else(PoisonError::into_inner).insert(reason.to_owned());
    }

    /// What to tell the user, once `rows` of the table have been read. Only that shows how large a database table is.
    pub fn warnings(&self, table: &dyn Table, rows: u64) -> Vec<String> {
        if rows.saturating_mul(BYTES_PER_ROW) >= self.cluster.threshold() && table.describe(&[]).is_none() {
            self.stays(ONLY_FILES);
        }
        let reasons = self.reasons.lock().unwrap_or_else(PoisonError::into_inner);
        reasons.iter().map(|reason| format!("the worker did some of the work itself, since {reason}")).collect()
    }

    /// Cuts the units into about `wanted` runs of even size, or into more where one would exceed `largest` bytes.
    pub fn shares(&self, reading: &Reading, wanted: usize, largest: u64) -> Vec<Range<usize>> {
        let sizes = sizes(reading);
        let even = sizes.iter().sum::<u64>() / wanted as u64;
        let size = even.max(self.cluster.threshold() / SHARES_IN_THRESHOLD).min(largest);
        let (mut shares, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (unit, own) in sizes.iter().enumerate() {
            bytes += own;
            if bytes >= size || unit + 1 == sizes.len() {
                shares.push(start..unit + 1);
                (start, bytes) = (unit + 1, 0);
            }
        }
        shares
    }
}

/// About how many stored bytes each unit is.
fn sizes(reading: &Reading) -> Vec<u64> {
    let mut sizes = Vec::with_capacity(reading.units.len());
    for units in reading.units.chunk_by(|a, b| a.work.partition == b.work.partition) {
        let even = reading.table.partitions()[units[0].work.partition].size / units.len() as u64;
        // Under a record limit, the units cover only the start of their file.
        let rows = units.iter().map(|unit| unit.limit.or(unit.work.rows).filter(|_| reading.limited));
        sizes.extend(rows.map(|rows| rows.map_or(even, |rows| even.min(rows.saturating_mul(BYTES_PER_ROW)))));
    }
    sizes
}
