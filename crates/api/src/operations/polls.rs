//! Tells the clients that poll an operation in a tight loop, which would take the processor from that very operation.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A client that asks again within this time is eager.
const SOON: Duration = Duration::from_millis(50);
/// How long an eager client's answer may wait for the operation to end.
pub const HELD: Duration = Duration::from_millis(100);
const MOST_REMEMBERED: usize = 256;

/// The latest answers, each with its user and operation.
#[derive(Default)]
pub struct Polls(Mutex<VecDeque<(Instant, (i64, i64))>>);

impl Polls {
    pub fn note_answer(&self, user_id: i64, operation_id: i64) {
        let mut answers = self.answers();
        answers.truncate(MOST_REMEMBERED - 1);
        answers.push_front((Instant::now(), (user_id, operation_id)));
    }

    pub fn is_eager(&self, user_id: i64, operation_id: i64) -> bool {
        let answers = self.answers();
        answers.iter().take_while(|(at, _)| at.elapsed() < SOON).any(|(_, poll)| *poll == (user_id, operation_id))
    }

    fn answers(&self) -> MutexGuard<'_, VecDeque<(Instant, (i64, i64))>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
