//! Windows that give each row as soon as they can. They still keep those that tie, and those that a frame reaches.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use arrow::array::RecordBatch;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::windows::BoundedWindowAggExec;
use futures::{StreamExt, stream};

use super::results::Results;
use super::{in_pieces, reservation, weight};
use crate::guard::intake::Intake;
use crate::guard::pieces::Batches;

/// Any window holds the batch that it works on, and the end of the one before.
const FREE_BATCHES: usize = 2;

/// What a window keeps of one partition of the plan.
#[derive(Debug, Default)]
pub(in crate::guard) struct Backlog {
    /// Rows that came in and have not gone out.
    waiting: AtomicUsize,
    /// Rows that its function last had before it.
    in_sight: Arc<AtomicUsize>,
}

impl Backlog {
    /// Claims memory for the latest rows, as many as the window may still have.
    pub fn coming_in(self: Arc<Self>, batches: Batches, context: &TaskContext) -> Batches {
        let (memory, mut kept, mut rows, mut bytes) = (reservation(context), VecDeque::new(), 0, 0);
        let claim = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            let (new_rows, new_bytes) = (batch.num_rows(), weight(&batch));
            let held = self.waiting.fetch_add(new_rows, Relaxed).max(self.in_sight.load(Relaxed)) + new_rows;
            kept.push_back((new_rows, new_bytes));
            (rows, bytes) = (rows + new_rows, bytes + new_bytes);
            while let Some((old_rows, old_bytes)) = kept.pop_front_if(|(old_rows, _)| rows - *old_rows >= held) {
                (rows, bytes) = (rows - old_rows, bytes - old_bytes);
            }
            memory.try_resize(bytes - kept.iter().rev().take(FREE_BATCHES).map(|(_, bytes)| bytes).sum::<usize>())?;
            Ok(batch)
        };
        batches.map(claim).boxed()
    }
}

/// The window's rows, with its results counted. If those of one batch are too large, smaller batches may help.
pub(in crate::guard) fn streaming(
    window: &BoundedWindowAggExec,
    intake: Arc<Intake>,
    partition: usize,
    context: Arc<TaskContext>,
) -> Result<Batches> {
    let backlog = intake.backlogs[partition].clone();
    let results = Results::new(reservation(&context), backlog.in_sight.clone());
    let calls = results.counted(window.window_expr(), &window.input().schema())?;
    let window = BoundedWindowAggExec::try_new(calls, window.input().clone(), window.input_order_mode.clone(), false)?;
    let (mut batches, mut has_given) = (window.execute(partition, context)?, false);
    let next = move |context: &mut Context<'_>| {
        if std::mem::take(&mut has_given) {
            results.clear();
        }
        let batch = ready!(batches.poll_next_unpin(context));
        match &batch {
            Some(Ok(batch)) => {
                backlog.waiting.fetch_sub(batch.num_rows(), Relaxed);
                has_given = true;
            }
            Some(Err(_)) if results.overflowed() => intake.place.ask_for_fewer(),
            _ => {}
        }
        Poll::Ready(batch)
    };
    Ok(in_pieces(stream::poll_fn(next).boxed()))
}
