//! Keeps one check that fills the pool for what cannot spill from failing the others.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep, timeout_at};

use super::SplitPool;

/// On a server that is never quiet, a plan gives up after this long.
const PATIENCE: Duration = Duration::from_secs(600);
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// The pool as one user of it sees it. Each may hold as much as it could alone, so together they may overdraw it.
#[derive(Debug)]
pub(crate) struct Share {
    pool: Arc<SplitPool>,
    /// A plan lets go by itself. What else a scan holds stays until its plans have ended, so they cannot wait for that.
    is_plan: bool,
    held: AtomicUsize,
    crowded: AtomicBool,
}

impl Share {
    pub fn new(pool: &Arc<SplitPool>) -> Self {
        Self { pool: pool.clone(), is_plan: false, held: 0.into(), crowded: false.into() }
    }

    pub fn of_plan(pool: &Arc<SplitPool>) -> Arc<Self> {
        Arc::new(Self { is_plan: true, ..Self::new(pool) })
    }

    /// Whether its last refusal was for what other plans held.
    pub fn was_crowded(&self) -> bool {
        self.crowded.load(Relaxed)
    }

    fn counters(&self, reservation: &MemoryReservation) -> impl Iterator<Item = &AtomicUsize> {
        let all = [Some(&self.held), self.is_plan.then_some(&self.pool.held_by_plans)];
        all.into_iter().flatten().filter(|_| !reservation.consumer().can_spill())
    }

    fn count(&self, reservation: &MemoryReservation, bytes: usize) {
        for counter in self.counters(reservation) {
            counter.fetch_add(bytes, Relaxed);
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pool.fmt(f)
    }
}

impl MemoryPool for Share {
    fn name(&self) -> &str {
        self.pool.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.pool.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.pool.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.pool.grow(reservation, additional);
        self.count(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.pool.shrink(reservation, shrink);
        for counter in self.counters(reservation) {
            counter.fetch_sub(shrink, Relaxed);
        }
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let Err(refusal) = self.pool.try_grow(reservation, additional) else {
            self.count(reservation, additional);
            return Ok(());
        };
        if reservation.consumer().can_spill() {
            return Err(refusal);
        }
        let (held, size) = (self.held.load(Relaxed), self.pool.fixed_size);
        let fits_alone = held.saturating_add(additional) <= size;
        if fits_alone && self.pool.fixed.reserved() + additional <= size + self.pool.overdraft() {
            self.grow(reservation, additional);
            return Ok(());
        }
        let others = self.pool.held_by_plans.load(Relaxed).saturating_sub(held);
        self.crowded.store(fits_alone && others > self.pool.overdraft(), Relaxed);
        Err(refusal)
    }

    fn reserved(&self) -> usize {
        self.pool.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.pool.memory_limit()
    }
}

/// The waits of one plan that others have crowded out.
#[derive(Default)]
pub(crate) struct Waiting<'a> {
    deadline: Option<Instant>,
    /// Kept until the plan ends, or those that waited would crowd each other out again.
    turn: Option<MutexGuard<'a, ()>>,
}

impl<'a> Waiting<'a> {
    /// False if no room has come in time.
    pub async fn for_room(&mut self, pool: &'a SplitPool) -> bool {
        tracing::info!("a plan waits for memory that others hold");
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
        let room = async {
            if self.turn.is_none() {
                self.turn = Some(pool.turn.lock().await);
            }
            while pool.held_by_plans.load(Relaxed) > pool.overdraft() {
                sleep(LOOK_EVERY).await;
            }
        };
        Instant::now() < deadline && timeout_at(deadline, room).await.is_ok()
    }
}
