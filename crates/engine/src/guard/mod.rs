//! Holds the operators of a query plan to its check's time, and their batches to a size in bytes.
//!
//! DataFusion counts a batch in rows, however wide they are. So each operator's [`intake`] weighs the rows before it
//! gets them. If they are too wide, the plan ends, and starts over with smaller [`portions`] for that operator.

mod intake;
mod operator;
mod pieces;
mod portions;
mod runs;
mod widths;
mod windows;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result as PlanResult;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{ExecutionPlan, execute_stream, replace_children_if_necessary};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use spark_sql::budget::Budget;

use self::intake::{Intake, gathers};
use self::operator::GuardedExec;
pub use self::portions::Portion;
use self::portions::{Place, Portions};
use crate::{Engine, Result};

/// The most that a batch may weigh for one operator that gathers rows, and for all those of a plan together.
const BATCH_BYTES: usize = 256 << 20;
const PLAN_BYTES: usize = 2 << 30;

/// What a worker allows the tasks of one job on a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    /// What the job's files add to the time limit. None for a pass, whose checks each keep their own time.
    pub(crate) earned: Option<Duration>,
    pub(crate) portions: Portions,
}

/// Watches over one attempt at a plan, or over one task of it.
#[derive(Clone, Debug)]
pub struct Guard {
    budget: Budget,
    portions: Portions,
    batch_size: usize,
    wanted: Arc<OnceLock<Portion>>,
}

impl Engine {
    /// Runs a plan on the caller's budget. Whenever the plan starts over, so does `consume`.
    pub(crate) async fn consume<T, W: Future<Output = Result<T>>>(
        &self,
        plan: LogicalPlan,
        consume: impl Fn(SendableRecordBatchStream) -> W,
    ) -> Result<T> {
        let (session, budget) = (self.session(), Budget::current().unwrap_or_else(Budget::unlimited));
        let mut portions = Portions::default();
        loop {
            let guard = self.guard(budget.clone(), portions.clone());
            let plan = session.state().create_physical_plan(&plan).await?;
            let plan = guard.around(plan.clone(), Vec::new(), batch_bytes(&plan)?, None)?;
            match (consume(execute_stream(plan, session.task_ctx())?).await, guard.wanted()) {
                (Err(_), Some(portion)) => portions.add(portion),
                (result, _) => return result,
            }
        }
    }

    /// For a plan that only reads or sorts, and so has no need to start over once it has given a row.
    pub(crate) async fn execute(&self, plan: LogicalPlan) -> Result<SendableRecordBatchStream> {
        let begun = |mut batches: SendableRecordBatchStream| async move {
            let (schema, first) = (batches.schema(), batches.try_next().await?);
            let rest = first.is_some().then_some(batches);
            let all = stream::iter(first.map(Ok)).chain(stream::iter(rest).flatten());
            Ok(Box::pin(RecordBatchStreamAdapter::new(schema, all)) as SendableRecordBatchStream)
        };
        self.consume(plan, begun).await
    }

    /// The guard of an executor's task. It stops with `stop`.
    pub fn guard_of_task(&self, terms: Terms, stop: &Budget) -> Guard {
        let limited = |earned| {
            let budget = self.budget("check");
            budget.earn(earned);
            budget
        };
        self.guard(stop.enter(|| terms.earned.map_or_else(Budget::unlimited, limited)), terms.portions)
    }

    fn guard(&self, budget: Budget, portions: Portions) -> Guard {
        Guard { budget, portions, batch_size: self.batch_size(), wanted: Arc::default() }
    }
}

impl Guard {
    /// If the plan has failed: the portion with which it should start over.
    pub fn wanted(&self) -> Option<Portion> {
        self.wanted.get().cloned()
    }

    /// The rows of a stage on a cluster, for whatever writes them.
    pub fn stage(&self, stage: usize, rows: Arc<dyn ExecutionPlan>) -> PlanResult<Arc<dyn ExecutionPlan>> {
        self.around(rows.clone(), vec![stage, 0], batch_bytes(&rows)?, None)
    }

    /// The same for a `writer` that gathers rows into batches of its own, and how many it may put in each.
    pub fn gathered_stage(
        &self,
        stage: usize,
        writer: &Arc<dyn ExecutionPlan>,
    ) -> PlanResult<(Vec<Arc<dyn ExecutionPlan>>, usize)> {
        let bytes = batch_bytes(writer)?;
        let intake = Arc::new(Intake::new(writer, self.place(writer, vec![stage]), bytes));
        Ok((self.inputs(writer, &intake, bytes)?, intake.place.rows))
    }

    fn place(&self, operator: &Arc<dyn ExecutionPlan>, path: Vec<usize>) -> Place {
        Place { rows: self.portions.rows_at(&path, gathers(operator)), path, wanted: self.wanted.clone() }
    }

    /// Every operator is wrapped, since any may end up in a task of its own, or run for ever between two batches.
    fn around(
        &self,
        operator: Arc<dyn ExecutionPlan>,
        path: Vec<usize>,
        bytes: usize,
        feeds: Option<(Arc<Intake>, usize)>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let intake = Arc::new(Intake::new(&operator, self.place(&operator, path), bytes));
        let inputs = stacker::maybe_grow(256 << 10, 4 << 20, || self.inputs(&operator, &intake, bytes))?;
        let mut operator = replace_children_if_necessary(operator, inputs)?;
        // It alone takes its size from the plan, and not from the task.
        if let Some(filter) = operator.downcast_ref::<FilterExec>() {
            operator = Arc::new(filter.with_batch_size(self.batch_size.min(intake.place.rows))?);
        }
        Ok(Arc::new(GuardedExec { operator, budget: self.budget.clone(), usual_rows: self.batch_size, intake, feeds }))
    }

    fn inputs(
        &self,
        operator: &Arc<dyn ExecutionPlan>,
        intake: &Arc<Intake>,
        bytes: usize,
    ) -> PlanResult<Vec<Arc<dyn ExecutionPlan>>> {
        let guarded = |(side, input): (usize, &Arc<dyn ExecutionPlan>)| {
            let path = [&intake.place.path[..], &[side]].concat();
            self.around(input.clone(), path, bytes, Some((intake.clone(), side)))
        };
        operator.children().into_iter().enumerate().map(guarded).collect()
    }
}

/// Each operator that gathers rows may hold a batch while the others do.
fn batch_bytes(plan: &Arc<dyn ExecutionPlan>) -> PlanResult<usize> {
    let mut gathering = 0;
    plan.apply(|operator| {
        gathering += usize::from(gathers(operator));
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(BATCH_BYTES.min(PLAN_BYTES / gathering.max(1)))
}
