//! The processor time that one check may take.
//!
//! A thread cannot be stopped from outside, so every loop that can run long asks [`check`] or [`spend`] whether to go on.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use nix::libc;

use crate::error::{Result, SqlError};

/// So many steps of [`spend`] pass between two looks at the clock.
const STEPS_UNTIMED: usize = 1 << 14;
/// The thread's own clock costs a system call, so shorter stretches are timed by the wall clock.
const SAMPLED_EVERY: Duration = Duration::from_millis(10);

/// Clones draw on the same time, from any thread.
#[derive(Clone, Debug)]
pub struct Budget {
    account: Arc<Account>,
    stopped: Arc<Switch>,
}

#[derive(Debug, Default)]
struct Switch {
    thrown: AtomicBool,
    outer: Option<Arc<Switch>>,
}

impl Switch {
    fn is_thrown(&self) -> bool {
        self.thrown.load(Relaxed) || self.outer.as_ref().is_some_and(|outer| outer.is_thrown())
    }
}

#[derive(Debug)]
struct Account {
    nanoseconds_left: AtomicI64,
    /// For good: later earnings must not hide that some rows went unjudged.
    overdrawn: AtomicBool,
    complaint: String,
}

impl Budget {
    /// `complaint` is the error once `time` is used up. The new budget stops with the one that the thread is in.
    pub fn new(time: Duration, complaint: String) -> Self {
        let stopped = Self::current().map(|outer| outer.stopped).unwrap_or_default();
        Self::with(time, complaint, stopped)
    }

    /// For work inside a check that is not the check's doing.
    pub fn unlimited() -> Self {
        Self::new(Duration::MAX, String::new())
    }

    /// An unlimited budget that stops with the one that the thread is in, but whose [`Self::stop`] leaves that going.
    pub fn stoppable() -> Self {
        let switch = Switch { outer: Self::current().map(|outer| outer.stopped), ..Switch::default() };
        Self::with(Duration::MAX, String::new(), Arc::new(switch))
    }

    fn with(time: Duration, complaint: String, stopped: Arc<Switch>) -> Self {
        let nanoseconds_left = nanoseconds(time).into();
        Self { account: Arc::new(Account { nanoseconds_left, overdrawn: false.into(), complaint }), stopped }
    }

    /// The same time, but stopping with the budget that the thread is in now.
    pub fn inside_current(&self) -> Self {
        let stopped = Self::current().map_or_else(|| self.stopped.clone(), |outer| outer.stopped);
        Self { account: self.account.clone(), stopped }
    }

    pub fn current() -> Option<Self> {
        METER.with_borrow(|meter| meter.budget.clone())
    }

    pub fn earn(&self, time: Duration) {
        self.account.nanoseconds_left.fetch_add(nanoseconds(time), Relaxed);
    }

    /// Ends this budget and all that were made inside it.
    pub fn stop(&self) {
        self.stopped.thrown.store(true, Relaxed);
    }

    /// Charges the time of `work` to this budget, and not to one around it.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Leave(Option<Budget>);
        impl Drop for Leave {
            fn drop(&mut self) {
                METER.with_borrow_mut(|meter| meter.switch(self.0.take()));
            }
        }
        let _leave = Leave(METER.with_borrow_mut(|meter| meter.switch(Some(self.clone()))));
        work()
    }

    /// Whether work may go on.
    pub fn check(&self) -> Result<()> {
        match (self.stopped.is_thrown(), self.account.overdrawn.load(Relaxed)) {
            (true, _) => Err(SqlError::new("The work was stopped")),
            (_, true) => Err(SqlError::new(&self.account.complaint)),
            _ => Ok(()),
        }
    }

    fn charge(&self, time: Duration) {
        if self.account.nanoseconds_left.fetch_sub(nanoseconds(time), Relaxed) < nanoseconds(time) {
            self.account.overdrawn.store(true, Relaxed);
        }
    }
}

/// At most some 70 years, which leaves room to add to it.
fn nanoseconds(time: Duration) -> i64 {
    time.as_nanos().min(i64::MAX as u128 / 4) as i64
}

/// Fails once the thread's budget, if it has one, is used up or stopped.
pub fn check() -> Result<()> {
    METER.with_borrow_mut(|meter| {
        meter.settle();
        meter.budget.as_ref().map_or(Ok(()), Budget::check)
    })
}

/// Like [`check`], but cheap enough for an inner loop. A step is about the work of looking at one byte.
#[inline]
pub fn spend(steps: usize) -> Result<()> {
    let steps = STEPS.get().saturating_add(steps);
    STEPS.set(if steps < STEPS_UNTIMED { steps } else { 0 });
    if steps < STEPS_UNTIMED { Ok(()) } else { check() }
}

/// Fails, without taking the time, if the thread's budget does not have `time` left.
pub fn afford(time: Duration) -> Result<()> {
    check()?;
    let short = Budget::current().filter(|budget| budget.account.nanoseconds_left.load(Relaxed) < nanoseconds(time));
    short.inspect(|budget| budget.account.overdrawn.store(true, Relaxed)).map_or(Ok(()), |budget| budget.check())
}

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static METER: RefCell<Meter> = RefCell::new(Meter {
        budget: None,
        settled: Instant::now(),
        sample: (Instant::now(), thread_time()),
    });
}

struct Meter {
    budget: Option<Budget>,
    /// The time up to here is charged.
    settled: Instant,
    /// A moment, and the thread's own clock then.
    sample: (Instant, Duration),
}

impl Meter {
    fn switch(&mut self, budget: Option<Budget>) -> Option<Budget> {
        self.settle();
        std::mem::replace(&mut self.budget, budget)
    }

    fn settle(&mut self) {
        let now = Instant::now();
        let mut used = now - std::mem::replace(&mut self.settled, now);
        // A busy machine or a paused process must not count against a check.
        if now - self.sample.0 > SAMPLED_EVERY {
            let before = std::mem::replace(&mut self.sample, (now, thread_time())).1;
            used = used.min(self.sample.1.saturating_sub(before));
        }
        if let Some(budget) = &self.budget {
            budget.charge(used);
        }
    }
}

/// How long this thread has run.
pub fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a timespec that outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
