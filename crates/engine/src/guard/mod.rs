//! Holds the operators of a query plan to its check's time, and their batches to a size in bytes.
//!
//! DataFusion counts a batch in rows, however wide they are. So each operator's [`intake`] weighs the rows before it
//! gets them. If they are too wide, the plan ends, and starts over with smaller [`portions`] for that operator.

mod allowance;
mod intake;
mod operator;
mod pieces;
mod portions;
mod runs;
mod widths;
mod windows;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use datafusion::error::Result as PlanResult;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{ExecutionPlan, execute_stream, replace_children_if_necessary};
use datafusion::prelude::SessionContext;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use spark_sql::budget::Budget;

use self::allowance::Allowance;
use self::intake::{Intake, Intakes, gathers};
use self::operator::GuardedExec;
pub use self::portions::Portion;
use self::portions::{Place, Portions};
use crate::memory::{Share, Waiting};
use crate::{Engine, Result};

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
    intakes: Arc<Intakes>,
}

impl Engine {
    /// Runs a plan on the caller's budget. Whenever the plan starts over, so does `consume`.
    pub(crate) async fn consume<T, W: Future<Output = Result<T>>>(
        &self,
        plan: LogicalPlan,
        consume: impl Fn(SendableRecordBatchStream) -> W,
    ) -> Result<T> {
        let budget = Budget::current().unwrap_or_else(Budget::unlimited);
        let (mut portions, mut waiting) = (Portions::default(), Waiting::default());
        loop {
            let (guard, share) = (self.guard(budget.clone(), portions.clone()), Share::of_plan(self.pool()));
            let rows = guard.start(&plan, &self.session_with(share.clone())).await?;
            let error = match consume(rows).await {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            if let Some(portion) = guard.wanted() {
                portions.add(portion);
            } else if !(error.is_lack_of_memory() && share.was_crowded() && waiting.for_room(self.pool()).await) {
                return Err(error);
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
        Guard { budget, portions, batch_size: self.batch_size(), wanted: Arc::default(), intakes: Arc::default() }
    }
}

impl Guard {
    /// If the plan has failed: the portion with which it should start over.
    pub fn wanted(&self) -> Option<Portion> {
        self.wanted.get().cloned()
    }

    async fn start(&self, plan: &LogicalPlan, session: &SessionContext) -> PlanResult<SendableRecordBatchStream> {
        let plan = session.state().create_physical_plan(plan).await?;
        execute_stream(self.around(plan.clone(), Vec::new(), Allowance::of(&plan)?, None)?, session.task_ctx())
    }

    /// The rows of a stage on a cluster, for whatever writes them.
    pub fn stage(&self, stage: usize, rows: Arc<dyn ExecutionPlan>) -> PlanResult<Arc<dyn ExecutionPlan>> {
        self.around(rows.clone(), vec![stage, 0], Allowance::of(&rows)?, None)
    }

    /// The same for a `writer` that gathers rows into batches of its own, and how many it may put in each.
    pub fn gathered_stage(
        &self,
        stage: usize,
        writer: &Arc<dyn ExecutionPlan>,
    ) -> PlanResult<(Vec<Arc<dyn ExecutionPlan>>, usize)> {
        let allowance = Allowance::of(writer)?;
        let intake = self.intake(writer, vec![stage], allowance);
        Ok((self.inputs(writer, &intake, allowance)?, intake.place.rows))
    }

    fn intake(&self, operator: &Arc<dyn ExecutionPlan>, path: Vec<usize>, allowance: Allowance) -> Arc<Intake> {
        let place = Place { rows: self.portions.rows_at(&path, gathers(operator)), path, wanted: self.wanted.clone() };
        self.intakes.add(Intake::new(operator, place, allowance.gathered))
    }

    /// Every operator is wrapped, since any may end up in a task of its own, or run for ever between two batches.
    fn around(
        &self,
        operator: Arc<dyn ExecutionPlan>,
        path: Vec<usize>,
        allowance: Allowance,
        feeds: Option<(Arc<Intake>, usize)>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let intake = self.intake(&operator, path, allowance);
        let inputs = stacker::maybe_grow(256 << 10, 4 << 20, || self.inputs(&operator, &intake, allowance))?;
        let mut operator = replace_children_if_necessary(operator, inputs)?;
        // It alone takes its size from the plan, and not from the task.
        if let Some(filter) = operator.downcast_ref::<FilterExec>() {
            operator = Arc::new(filter.with_batch_size(self.batch_size.min(intake.place.rows))?);
        }
        let (budget, intakes) = (self.budget.clone(), self.intakes.clone());
        Ok(Arc::new(GuardedExec { operator, budget, usual_rows: self.batch_size, allowance, intake, intakes, feeds }))
    }

    fn inputs(
        &self,
        operator: &Arc<dyn ExecutionPlan>,
        intake: &Arc<Intake>,
        allowance: Allowance,
    ) -> PlanResult<Vec<Arc<dyn ExecutionPlan>>> {
        let guarded = |(side, input): (usize, &Arc<dyn ExecutionPlan>)| {
            let path = [&intake.place.path[..], &[side]].concat();
            self.around(input.clone(), path, allowance, Some((intake.clone(), side)))
        };
        operator.children().into_iter().enumerate().map(guarded).collect()
    }
}
