//! The units' states merged, in read order, into one result for each check.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::execution::memory_pool::MemoryReservation;
use futures::{StreamExt, stream};
use model::{FieldPath, Unreadable};

use super::itemise::{Record, Wanted, fetch_and_itemise};
use super::rows::{position, unit_and_offset};
use super::unit::{Pass, Tally, UnitState};
use crate::check::{Share, Totals};
use crate::pass::{Folded, Reading};
use crate::{Engine, Result};

pub(super) struct Merged {
    pub checks: Vec<CheckResult>,
    /// The failing rows that were read whole, by position.
    pub records: BTreeMap<u64, Record>,
    /// For each unit, the rows before it in its file. None after a unit that was cut short.
    pub rows_before: Vec<Option<u64>>,
    /// The rows read of each of the table's partitions.
    pub partition_rows: Vec<u64>,
    /// By partition.
    pub unreadable: BTreeMap<usize, Unreadable>,
    /// For each partition of which a row was read, the fields that no row had.
    pub absent: BTreeMap<usize, Vec<FieldPath>>,
    memory: MemoryReservation,
}

#[derive(Debug, Default)]
pub(super) struct CheckResult {
    pub totals: Totals,
    pub failed: u64,
    /// The positions of the first failing rows.
    pub first: Vec<u64>,
    /// The partitions with failures, or all of them for a check that judges each on its own.
    pub partitions: BTreeMap<usize, Share>,
    pub error: Option<String>,
}

impl Merged {
    pub fn new(engine: &Engine, pass: &Pass, reading: &Reading) -> Self {
        Self {
            checks: pass.checks.iter().map(|_| CheckResult::default()).collect(),
            records: BTreeMap::new(),
            rows_before: Vec::new(),
            partition_rows: vec![0; reading.table.partitions().len()],
            unreadable: BTreeMap::new(),
            absent: BTreeMap::new(),
            memory: engine.reservation("failing rows"),
        }
    }

    pub fn add(&mut self, folded: Folded<UnitState>, pass: &Pass, reading: &Reading) -> Result<()> {
        let Folded { unit, rows, error, state } = folded;
        let partition = reading.units[unit].work.partition;
        self.rows_before.push((!self.unreadable.contains_key(&partition)).then_some(self.partition_rows[partition]));
        self.partition_rows[partition] += rows;
        if let Some(cause) = error {
            self.note_unreadable(reading, unit, cause);
        }
        match self.absent.get_mut(&partition) {
            _ if rows == 0 => {}
            Some(absent) => absent.retain(|path| state.absent.contains(path)),
            None => drop(self.absent.insert(partition, state.absent)),
        }
        for (index, tally) in state.tallies.into_iter().enumerate() {
            if let Some(tally) = tally {
                self.checks[index].add(tally, unit, partition, pass.wanted[index], pass.checks[index].per_partition);
            }
        }
        self.keep(unit, state.records)
    }

    /// The partitions that lack a field.
    pub fn lacking(&self, field: &FieldPath) -> impl Iterator<Item = usize> {
        let lacking = self.absent.iter().filter(move |(_, absent)| absent.iter().any(|path| field.starts_with(path)));
        lacking.map(|(&partition, _)| partition)
    }

    fn note_unreadable(&mut self, reading: &Reading, unit: usize, cause: String) {
        let path = reading.partition(unit).path.clone();
        self.unreadable.entry(reading.units[unit].work.partition).or_insert(Unreadable { path, cause });
    }

    fn keep(&mut self, unit: usize, records: Vec<Record>) -> Result<()> {
        for mut record in records {
            // Messages and cells repeat parts of the row.
            self.memory.try_grow(record.json.len() + 256 * record.explanations.len())?;
            let at = position(unit, record.offset);
            if let Some(earlier) = self.records.remove(&at) {
                record.explanations.extend(earlier.explanations);
            }
            self.records.insert(at, record);
        }
        Ok(())
    }

    /// Reads whole the failing rows that their units left out.
    pub async fn fetch_missing(&mut self, engine: &Engine, pass: &Arc<Pass>, reading: &Arc<Reading>) -> Result<()> {
        let mut missing = BTreeMap::<usize, Wanted>::new();
        for (index, result) in self.checks.iter().enumerate() {
            let lacks = |at: &&u64| self.records.get(at).is_none_or(|record| !record.explanations.contains_key(&index));
            for (unit, offset) in result.first.iter().filter(lacks).map(|&at| unit_and_offset(at)) {
                missing.entry(unit).or_default().entry(offset).or_default().push(index);
            }
        }
        let fetch = |(unit, wanted): (usize, Wanted)| {
            let (pass, reading) = (pass.clone(), reading.clone());
            let records = engine.run(async move {
                fetch_and_itemise(&*reading.table, &reading.units[unit].work, &wanted, &pass.checks).await
            });
            async move { (unit, records.await) }
        };
        let mut fetched = stream::iter(missing).map(fetch).buffered(reading.units_at_once(engine.threads()));
        while let Some((unit, records)) = fetched.next().await {
            match records {
                Ok(records) => self.keep(unit, records)?,
                Err(error) => self.note_unreadable(reading, unit, error.message),
            }
        }
        Ok(())
    }
}

impl CheckResult {
    fn add(&mut self, tally: Tally, unit: usize, partition: usize, wanted: usize, per_partition: bool) {
        if tally.failed > 0 || per_partition {
            *self.partitions.entry(partition).or_default() += Share { failed: tally.failed, of: tally.totals.rows };
        }
        self.failed += tally.failed;
        self.totals.merge(tally.totals);
        let room = wanted - self.first.len();
        self.first.extend(tally.first.into_iter().take(room).map(|offset| position(unit, offset)));
        self.error = self.error.take().or(tally.error);
    }

    pub fn share(&self) -> Share {
        Share { failed: self.failed, of: self.totals.rows }
    }
}
