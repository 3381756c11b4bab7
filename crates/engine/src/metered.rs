//! A check's budget of time: how large it is, and charging work to it.

use std::future::poll_fn;
use std::time::Duration;

use sources::Batch;
use spark_sql::budget::Budget;

use crate::pass::Reading;
use crate::{Engine, Result};

/// What a check may read for each second beyond its limit: about a thousandth of what a usual one does.
const ROWS_A_SECOND: usize = 10_000;
const BYTES_A_SECOND: usize = 4 << 20;
/// What a row of a text file is taken to weigh before it is read. Too little only gives a check more time.
const BYTES_OF_A_SHORT_ROW: u64 = 8;

impl Engine {
    /// The time that one `subject`, such as a check, may take.
    pub(crate) fn budget(&self, subject: &str) -> Budget {
        let (limit, mebibytes) = (self.check_time_limit(), BYTES_A_SECOND >> 20);
        let complaint = format!(
            "The {subject} was stopped at its time limit: {} s of processor time, and 1 s more for each \
             {ROWS_A_SECOND} rows and each {mebibytes} MiB read. Simplify it, or raise --check-time-limit",
            limit.as_secs_f64()
        );
        Budget::new(limit, complaint)
    }
}

/// The time that reading a batch adds to a budget.
pub(crate) fn earnings(batch: &Batch) -> Duration {
    let bytes = batch.rows.get_array_memory_size() + batch.text.as_ref().map_or(0, |text| text.get_array_memory_size());
    time_for(batch.rows.num_rows() as u64, bytes as u64)
}

pub(crate) fn earnings_of_files(reading: &Reading) -> Duration {
    let bytes = reading.partitions.iter().map(|&partition| reading.table.partitions()[partition].size).sum();
    let rows = reading.units.iter().try_fold(0, |rows: u64, unit| Some(rows.saturating_add(unit.work.rows?)));
    time_for(rows.unwrap_or(bytes / BYTES_OF_A_SHORT_ROW), bytes)
}

fn time_for(rows: u64, bytes: u64) -> Duration {
    Duration::from_secs_f64(rows as f64 / ROWS_A_SECOND as f64 + bytes as f64 / BYTES_A_SECOND as f64)
}

/// The budget has the last word, since `work` may have taken its refusal for some other failure, or for none.
pub(crate) fn charged<T>(budget: &Budget, work: impl FnOnce() -> Result<T>) -> Result<T> {
    budget.check()?;
    let result = budget.enter(work);
    budget.check()?;
    result
}

pub(crate) fn charged_async<T, W: Future<Output = Result<T>>>(
    budget: Budget,
    work: W,
) -> impl Future<Output = Result<T>> {
    let mut work = Box::pin(work);
    poll_fn(move |context| charged(&budget, || Ok(work.as_mut().poll(context)))?)
}
