//! The operator that stands over each of a plan's own.

use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result as PlanResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::{StreamExt, stream};
use spark_sql::budget::Budget;
use spark_sql::side_by_side;
use tokio::task::coop;

use super::allowance::{Allowance, computed_columns};
use super::intake::{Intake, Intakes};
use super::pieces::{Batches, gathered};
use super::windows::{by_partition, streaming};
use crate::Error;
use crate::memory::without_recovery;
use crate::metered::charged;

#[derive(Clone, Debug)]
pub(super) struct GuardedExec {
    pub operator: Arc<dyn ExecutionPlan>,
    pub budget: Budget,
    /// The engine's size of a batch.
    pub usual_rows: usize,
    pub allowance: Allowance,
    pub intake: Arc<Intake>,
    pub intakes: Arc<Intakes>,
    /// The intake of the operator above, and which of its inputs this is.
    pub feeds: Option<(Arc<Intake>, usize)>,
}

impl GuardedExec {
    fn rows(&self, partition: usize, context: &Arc<TaskContext>) -> PlanResult<Batches> {
        // A leaf, such as the reader of a shuffle, would gather rows that nothing has weighed.
        if self.operator.children().is_empty() {
            let as_they_come = self.operator.execute(partition, with_batch_size(context, 1))?.boxed();
            return Ok(gathered(as_they_come, self.usual_rows));
        }
        let context = with_batch_size(context, self.usual_rows.min(self.intake.place.rows));
        let rows = if let Some(window) = self.operator.downcast_ref::<WindowAggExec>() {
            by_partition(window, partition, context)?
        } else if let Some(window) = self.operator.downcast_ref::<BoundedWindowAggExec>() {
            streaming(window, self.intake.clone(), partition, context)?
        } else {
            self.weighed(self.operator.execute(partition, context)?.boxed())
        };
        // Most rows may be narrow, and the operators above are slow with few at a time.
        Ok(if self.intake.place.rows < self.usual_rows { gathered(rows, self.usual_rows) } else { rows })
    }

    fn weighed(&self, batches: Batches) -> Batches {
        let (columns, allowance, intake) = (computed_columns(&self.operator), self.allowance, self.intake.clone());
        if columns.is_empty() {
            return batches;
        }
        let weigh = move |batch| allowance.weigh_computed(&batch, &columns, &intake.place).map(|()| batch);
        batches.map(move |batch| batch.and_then(&weigh)).boxed()
    }

    /// Also keeps the operators above from recovering if this one runs out of memory.
    fn metered(&self, mut batches: Batches) -> Batches {
        let (budget, intake, intakes) = (self.budget.clone(), self.intake.clone(), self.intakes.clone());
        let mut failed = false;
        let next = move |context: &mut Context<'_>| {
            if failed {
                return Poll::Ready(None);
            }
            // A turn is taken after the poll. Taken before it, a plan deeper than a task has turns would never move.
            if !coop::has_budget_remaining() {
                let _ = ready!(coop::poll_proceed(context));
            }
            let poll = || {
                let (batch, overflowed) = side_by_side(|| batches.poll_next_unpin(context));
                if overflowed {
                    intake.place.ask_for_fewer();
                }
                Ok(batch)
            };
            let batch = charged(&budget, poll).unwrap_or_else(|error: Error| {
                failed = true;
                Poll::Ready(Some(Err(error.into())))
            });
            if batch.is_ready()
                && let Poll::Ready(turn) = coop::poll_proceed(context)
            {
                turn.made_progress();
            }
            batch.map_err(|error| {
                if matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)) {
                    intakes.ask_for_handy_batches();
                }
                without_recovery(error)
            })
        };
        stream::poll_fn(next).boxed()
    }
}

fn with_batch_size(context: &Arc<TaskContext>, rows: usize) -> Arc<TaskContext> {
    if context.session_config().batch_size() == rows {
        return context.clone();
    }
    let (config, runtime) = (context.session_config().clone().with_batch_size(rows), context.runtime_env());
    let (scalars, higher_order, aggregates, windows) = Default::default();
    let (task, session) = (context.task_id(), context.session_id());
    Arc::new(TaskContext::new(task, session, config, scalars, higher_order, aggregates, windows, runtime))
}

impl DisplayAs for GuardedExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for GuardedExec {
    fn name(&self) -> &str {
        "GuardedExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.operator.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.operator]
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
        let operator = children.pop().ok_or_else(|| DataFusionError::Internal("GuardedExec needs a child".into()))?;
        Ok(Arc::new(Self { operator, ..Self::clone(&self) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let mut rows = self.rows(partition, &context)?;
        if let Some((intake, side)) = &self.feeds {
            rows = intake.clone().admit(*side, partition, rows, &context);
        }
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), self.metered(rows))))
    }
}
