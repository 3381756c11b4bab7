use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How far a scan or profile has come. Clones watch the same work.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    rows: AtomicU64,
    partitions: AtomicU64,
    units_done: AtomicU64,
    units: AtomicU64,
    steps: AtomicU64,
    /// The thousandths of them that are done.
    step_parts: AtomicU64,
}

/// A grouping or join beside the pass, which counts for as much as the pass does.
#[derive(Debug)]
pub(crate) struct Step {
    progress: Progress,
    parts: AtomicU64,
}

impl Step {
    /// It never goes back.
    pub fn reach(&self, fraction: f64) {
        let parts = (fraction.min(1.0) * 1000.0) as u64;
        self.progress.0.step_parts.fetch_add(parts.saturating_sub(self.parts.fetch_max(parts, Relaxed)), Relaxed);
    }
}

impl Progress {
    pub fn rows(&self) -> u64 {
        self.0.rows.load(Relaxed)
    }

    pub fn partitions(&self) -> u64 {
        self.0.partitions.load(Relaxed)
    }

    /// From 0 to 1.
    pub fn fraction(&self) -> f64 {
        let pass = self.0.units_done.load(Relaxed) as f64 / self.0.units.load(Relaxed).max(1) as f64;
        (pass + self.0.step_parts.load(Relaxed) as f64 / 1000.0) / (1 + self.0.steps.load(Relaxed)) as f64
    }

    pub(crate) fn expect_step(&self) -> Step {
        self.0.steps.fetch_add(1, Relaxed);
        Step { progress: self.clone(), parts: AtomicU64::new(0) }
    }

    pub(crate) fn expect_units(&self, units: usize) {
        self.0.units.fetch_add(units as u64, Relaxed);
    }

    pub(crate) fn add_rows(&self, rows: u64) {
        self.0.rows.fetch_add(rows, Relaxed);
    }

    pub(crate) fn finish_unit(&self, ends_partition: bool) {
        self.0.units_done.fetch_add(1, Relaxed);
        self.0.partitions.fetch_add(ends_partition.into(), Relaxed);
    }
}
