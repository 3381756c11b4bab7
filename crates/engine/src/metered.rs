//! Holds a check's futures and query plans to its budget of time.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::{DataFusionError, Result as PlanResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, execute_stream};
use futures::{StreamExt, stream};
use sources::Batch;
use spark_sql::budget::Budget;
use tokio::task::coop;

use crate::memory::without_recovery;
use crate::pass::Reading;
use crate::{Engine, Error, Result};

/// What a check may read for each second beyond its limit: about a thousandth of what a usual one does.
const ROWS_A_SECOND: usize = 10_000;
const BYTES_A_SECOND: usize = 4 << 20;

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

    /// Runs a plan on the caller's budget.
    pub(crate) async fn execute(&self, plan: LogicalPlan) -> Result<SendableRecordBatchStream> {
        let (session, budget) = (self.session(), Budget::current().unwrap_or_else(Budget::unlimited));
        let plan = session.state().create_physical_plan(&plan).await?;
        // Any operator may end up in a task of its own, and a join may run for ever between two batches of its input.
        let plan = plan.transform_up(|input| Ok(Transformed::yes(metered(input, budget.clone()))))?;
        Ok(execute_stream(plan.data, session.task_ctx())?)
    }
}

/// Charges an operator to `budget`, and keeps those above it from recovering if it runs out of memory.
pub fn metered(input: Arc<dyn ExecutionPlan>, budget: Budget) -> Arc<dyn ExecutionPlan> {
    Arc::new(MeteredExec { input, budget })
}

/// The time that reading a batch adds to a budget.
pub(crate) fn earnings(batch: &Batch) -> Duration {
    let bytes = batch.rows.get_array_memory_size() + batch.text.as_ref().map_or(0, |text| text.get_array_memory_size());
    time_for(batch.rows.num_rows() as u64, bytes as u64)
}

pub(crate) fn earnings_of_files(reading: &Reading) -> Duration {
    let sizes = reading.partitions.iter().map(|&partition| reading.table.partitions()[partition].size);
    time_for(reading.units.iter().filter_map(|unit| unit.work.rows).fold(0, u64::saturating_add), sizes.sum())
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

#[derive(Debug)]
struct MeteredExec {
    input: Arc<dyn ExecutionPlan>,
    budget: Budget,
}

impl DisplayAs for MeteredExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for MeteredExec {
    fn name(&self) -> &str {
        "MeteredExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let input = children.pop().ok_or_else(|| DataFusionError::Internal("MeteredExec needs a child".into()))?;
        Ok(Arc::new(Self { input, budget: self.budget.clone() }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let (mut batches, budget, mut failed) = (self.input.execute(partition, context)?, self.budget.clone(), false);
        let next = move |context: &mut Context<'_>| {
            if failed {
                return Poll::Ready(None);
            }
            // A turn is taken after the poll. Taken before it, a plan deeper than a task has turns would never move.
            if !coop::has_budget_remaining() {
                let _ = ready!(coop::poll_proceed(context));
            }
            let batch = charged(&budget, || Ok(batches.poll_next_unpin(context))).unwrap_or_else(|error: Error| {
                failed = true;
                Poll::Ready(Some(Err(error.into())))
            });
            if batch.is_ready()
                && let Poll::Ready(turn) = coop::poll_proceed(context)
            {
                turn.made_progress();
            }
            batch.map_err(without_recovery)
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::poll_fn(next))))
    }
}
