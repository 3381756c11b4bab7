//! The pass over one work unit: every check's test on each batch, and the state that results.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use async_trait::async_trait;
use model::FieldPath;
use serde::{Deserialize, Serialize};

use super::itemise::{Record, Wanted, fetch_and_itemise, itemise};
use super::planned::{Planned, guarded};
use super::rows::{Memo, Rows};
use crate::Result;
use crate::check::{Test, Totals, read_request};
use crate::metered::{charged, earnings};
use crate::pass::{Fold, UnitReader};

#[derive(Debug)]
pub(super) struct Pass {
    pub checks: Vec<Planned>,
    /// For each check, how many failing rows a unit names.
    pub wanted: Vec<usize>,
    /// For each check, how many more rows units may read whole while their bytes are at hand.
    /// Units finish out of order, so the merge fetches any that it still lacks.
    pub whole_rows_left: Vec<AtomicUsize>,
    pub use_statistics: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct UnitState {
    /// For each check. None where it had no need of the unit.
    pub tallies: Vec<Option<Tally>>,
    /// The requested fields that no row had.
    pub absent: Vec<FieldPath>,
    pub records: Vec<Record>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub totals: Totals,
    pub failed: u64,
    /// The offsets of the first failing rows.
    pub first: Vec<u64>,
    pub error: Option<String>,
}

#[async_trait]
impl Fold for Pass {
    type State = UnitState;

    async fn fold(&self, unit: &mut UnitReader) -> Result<UnitState> {
        let (table, work) = (unit.table().clone(), unit.unit().work.clone());
        let partition = &table.partitions()[work.partition];
        let known_rows = work.rows.filter(|_| unit.unit().limit.is_none());
        let mut state = UnitState::default();
        let mut running: Vec<(usize, Memo)> = Vec::new();
        for (index, check) in self.checks.iter().enumerate() {
            let mut tally = (check.reads_rows() && !check.has_seen(partition)).then(Tally::default);
            match (&mut tally, known_rows) {
                (None, _) => {}
                (Some(tally), Some(rows)) if self.is_proven(check, &table, &work).await => tally.totals.rows = rows,
                _ => running.push((index, None)),
            }
            state.tallies.push(tally);
        }
        match known_rows {
            Some(rows) if running.is_empty() => unit.skip(rows),
            _ => unit.open(&read_request(running.iter().flat_map(|(index, _)| self.checks[*index].needs()))),
        }

        let mut to_fetch = Wanted::new();
        let mut start = unit.rows();
        while let Some(batch) = unit.next().await {
            match start {
                0 => state.absent.clone_from(&batch.absent),
                _ => state.absent.retain(|path| batch.absent.contains(path)),
            }
            let mut wanted = self.test_batch(&Rows::new(&batch, unit.index(), start), &mut running, &mut state.tallies);
            match batch.source.as_ref().filter(|_| !wanted.is_empty()) {
                Some(source) => {
                    let rows: Vec<_> = wanted.keys().map(|offset| (offset - start) as usize).collect();
                    let records =
                        guarded(|| itemise(&source.whole_rows(&rows)?, table.schema(), &wanted, &self.checks));
                    state.records.extend(records.unwrap_or_default());
                }
                None => to_fetch.append(&mut wanted),
            }
            start = unit.rows();
        }
        // A failure here is met again, and reported, when the merge fetches the rows that it lacks.
        state.records.extend(fetch_and_itemise(&*table, &work, &to_fetch, &self.checks).await.unwrap_or_default());
        Ok(state)
    }
}

impl Pass {
    async fn is_proven(&self, check: &Planned, table: &Arc<dyn sources::Table>, work: &sources::WorkUnit) -> bool {
        let Test::ByRow(test) = &check.test else { return false };
        match test.provable_field().filter(|_| self.use_statistics && check.filter.is_none()) {
            Some(field) => table.statistics(work, field).await.is_some_and(|statistics| test.proven_by(&statistics)),
            None => false,
        }
    }

    /// Gives the failing rows that should be read whole.
    fn test_batch(&self, rows: &Rows, running: &mut [(usize, Memo)], tallies: &mut [Option<Tally>]) -> Wanted {
        let (mut wanted, earned) = (Wanted::new(), earnings(rows.batch()));
        for (index, memo) in running {
            let Some(tally) = tallies[*index].as_mut().filter(|tally| tally.error.is_none()) else { continue };
            let named = tally.first.len();
            let check = &self.checks[*index];
            check.budget.earn(earned);
            if let Err(error) = guarded(|| charged(&check.budget, || tally.add(check, rows, memo, self.wanted[*index])))
            {
                tally.error = Some(error.message);
            }
            let new = &tally.first[named..];
            if !new.is_empty() {
                let left = self.whole_rows_left[*index]
                    .fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(new.len())));
                for offset in new.iter().take(left.unwrap_or(0)) {
                    wanted.entry(*offset).or_default().push(*index);
                }
            }
        }
        wanted
    }
}

impl Tally {
    fn add(&mut self, check: &Planned, rows: &Rows, memo: &mut Memo, wanted: usize) -> Result<()> {
        let mut kept = rows.kept_by(check.filter.as_deref())?;
        // A row whose filter cannot be evaluated counts, and fails.
        let unfiltered = rows.spoiled(check.filter_needs());
        if let Some(spoiled) = &unfiltered {
            kept |= spoiled;
        }
        let mut failing = match &check.test {
            Test::ByRow(test) => {
                test.measure(rows, &kept, &mut self.totals)?;
                match test.failures(rows, memo) {
                    // The filter may be what guards the test from such rows.
                    Err(_) if check.filter.is_some() => rows.on_only(&kept, |rows| test.failures(rows, &mut None))?,
                    failures => failures?,
                }
            }
            Test::ByDataset(test) => {
                test.gather(rows, &kept, &mut self.totals)?;
                arrow::buffer::BooleanBuffer::new_unset(rows.len())
            }
        };
        for spoiled in unfiltered.iter().chain(&rows.spoiled(&check.test_needs)) {
            failing |= spoiled;
        }
        failing &= &kept;
        self.totals.rows += kept.count_set_bits() as u64;
        self.failed += failing.count_set_bits() as u64;
        let room = wanted - self.first.len();
        self.first.extend(failing.set_indices().take(room).map(|row| rows.offset(row)));
        Ok(())
    }
}
