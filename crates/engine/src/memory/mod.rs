//! The process's memory pool.

mod share;

use std::fmt;
use std::sync::atomic::AtomicUsize;

use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{
    FairSpillPool, GreedyMemoryPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use tokio::sync::Mutex;

pub(crate) use self::share::{Share, Waiting};
use crate::Error;

/// What a join with no equality calls its claim for the left side.
const NESTED_LOOP: &str = "NestedLoopJoinLoad";

/// Makes a lack of memory an error that no operator recovers from.
///
/// A join with no equality would otherwise start over and spill, and DataFusion 55 then doubles or loses unmatched rows.
pub(crate) fn without_recovery(error: DataFusionError) -> DataFusionError {
    match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => Error::from(error).into(),
        _ => error,
    }
}

/// Two pools: one for operators that can spill, and one for those that cannot.
///
/// In a single pool the sorts take all that there is, and the merge of their results then fails for want of a batch.
#[derive(Debug)]
pub(crate) struct SplitPool {
    spilling: FairSpillPool,
    fixed: GreedyMemoryPool,
    size: usize,
    fixed_size: usize,
    /// Their part of `fixed`.
    held_by_plans: AtomicUsize,
    turn: Mutex<()>,
}

impl SplitPool {
    pub fn new(size: usize) -> Self {
        let fixed_size = size / 2;
        let (spilling, fixed) = (FairSpillPool::new(size / 2), GreedyMemoryPool::new(fixed_size));
        Self { spilling, fixed, size, fixed_size, held_by_plans: 0.into(), turn: Mutex::default() }
    }

    /// How far `fixed` may be overdrawn.
    fn overdraft(&self) -> usize {
        self.fixed_size / 4
    }

    fn of(&self, consumer: &MemoryConsumer) -> &dyn MemoryPool {
        if consumer.can_spill() { &self.spilling } else { &self.fixed }
    }
}

impl fmt::Display for SplitPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", self.spilling, self.fixed)
    }
}

impl MemoryPool for SplitPool {
    fn name(&self) -> &str {
        "split"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.of(consumer).register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.of(consumer).unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.of(reservation.consumer()).grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.of(reservation.consumer()).shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let grown = self.of(reservation.consumer()).try_grow(reservation, additional);
        if reservation.consumer().name().starts_with(NESTED_LOOP) { grown.map_err(without_recovery) } else { grown }
    }

    fn reserved(&self) -> usize {
        self.spilling.reserved() + self.fixed.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.size)
    }
}
