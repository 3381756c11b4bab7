//! A check's plan that groups or joins, turned into a job for the cluster.

use std::any::Any;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::SortOptions;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result as PlanResult;
use datafusion::logical_expr::{Expr, LogicalPlan, Operator, TableSource, TableType};
use datafusion::physical_expr::expressions::{BinaryExpr, Column, col, lit};
use datafusion::physical_expr::{LexOrdering, PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};
use futures::stream::BoxStream;

use super::inputs::Inputs;
use super::orders::{GapsOrder, Lookups, SideOrder, SweepOrder, Written};
use super::planned::Planned;
use super::rows::position;
use super::side::{Gaps, KEY, SideProjection};
use crate::cluster::order::{Order, Share, bytes_schema};
use crate::cluster::{Failure, Functions, Job, Query, Spread};
use crate::metered::earnings_of_files;
use crate::pass::{Projection, projection_of};
use crate::{Error, Result, Terms};

/// The scheduler tracks a piece of the shuffle for each pair of a reading task and a partition.
const MOST_SHARES: usize = 1024;
const MOST_PARTITIONS: usize = 256;

/// What executors do with a plan's rows.
#[derive(Clone, Copy)]
pub(super) enum Ending<'a> {
    /// Nothing. They must be few.
    Rows,
    /// Group them by [`KEY`], sort them by these columns, and run the check's sweep.
    Sweep(&'a [&'a str]),
    /// They are positions and values: pack them, in order within each unit.
    Runs,
}

impl Inputs<'_> {
    /// None if the plan is for the worker to run.
    pub(super) async fn on_cluster(
        &self,
        plan: &LogicalPlan,
        query: Option<&Query>,
        ending: Ending<'_>,
    ) -> Result<Option<BoxStream<'static, Result<RecordBatch>>>> {
        let Some((spread, check)) = self.data.spread.as_ref().zip(self.check) else { return Ok(None) };
        let mut sides = Vec::new();
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node {
                sides.extend(side_of(&scan.source));
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        if !spread.takes(&sides.iter().map(|side| &*side.side.reading).collect::<Vec<_>>()) {
            return Ok(None);
        }
        // What comes back takes time in proportion to what the executors read.
        let earned = sides.iter().map(|side| earnings_of_files(&side.side.reading)).sum();
        check.budget.earn(earned);
        let functions = query.map(|query| Functions::of(query, plan)).transpose()?.map(Arc::new);
        let (slots, written) = (spread.cluster.slots().await?, Written::new(self.data, &[check])?);
        // With one partition DataFusion chooses hash joins, which cannot spill.
        let partitions = slots.clamp(2, MOST_PARTITIONS);
        let plan = for_executors(plan, spread, check, &written, (2 * slots).min(MOST_SHARES))?;
        let (mut may_meet_gap, mut terms) = (true, Terms { earned: Some(earned), ..Terms::default() });
        loop {
            let rows = physical(spread, &plan, partitions).await?;
            let step = check.step.clone();
            let job = Job {
                plan: end(rows, ending, &written, partitions)?,
                partitions,
                functions: functions.clone(),
                terms: terms.clone(),
                progress: Box::new(move |done| step.iter().for_each(|step| step.reach(done))),
            };
            tracing::info!(check = check.check.id, partitions, "grouping or joining on the cluster");
            match spread.cluster.run(&job).await {
                Ok(batches) => return Ok(Some(batches)),
                Err(Failure::Unfit(why)) => {
                    spread.stays(&format!("executors cannot run the plan of check {}: {why}", check.check.id));
                    return Ok(None);
                }
                Err(Failure::Gap(gap)) if std::mem::take(&mut may_meet_gap) => {
                    self.gap.get_or_init(|| Error::new(gap));
                }
                Err(Failure::TooWide(portion)) => terms.portions.add(portion),
                Err(failure) => return Err(failure.into()),
            }
        }
    }
}

fn side_of(source: &Arc<dyn TableSource>) -> Option<Arc<SideProjection>> {
    (projection_of(source)? as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// The plan with each side read by executors, in about so many shares.
fn for_executors(
    plan: &LogicalPlan,
    spread: &Spread,
    check: &Planned,
    written: &Written,
    shares: usize,
) -> Result<LogicalPlan> {
    let replaced = plan.clone().transform_up_with_subqueries(|node| {
        let LogicalPlan::TableScan(mut scan) = node else { return Ok(Transformed::no(node)) };
        if let Some(projection) = side_of(&scan.source) {
            let own = |filter| check.sql.iter().position(|sql| Arc::ptr_eq(sql, filter));
            let index = |filter| own(filter).ok_or_else(|| Error::new("Internal error: a filter is not the check's"));
            let filter = projection.side.filter.as_ref().map(index).transpose()?.map(|index| (written.clone(), index));
            let mut shares = spread.shares(&projection.side.reading, shares, u64::MAX);
            shares.extend(shares.is_empty().then_some(0..0));
            scan.source = provider_as_source(Arc::new(SharedSide { projection, filter, shares }));
        }
        Ok(Transformed::yes(LogicalPlan::TableScan(scan)))
    });
    Ok(replaced?.data)
}

async fn physical(spread: &Spread, plan: &LogicalPlan, partitions: usize) -> Result<Arc<dyn ExecutionPlan>> {
    let mut state = spread.engine.session().state();
    let options = state.config_mut().options_mut();
    options.execution.target_partitions = partitions;
    // Both need their operators in one process.
    options.optimizer.enable_round_robin_repartition = false;
    options.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false")?;
    Ok(state.create_physical_plan(plan).await?)
}

fn end(
    rows: Arc<dyn ExecutionPlan>,
    ending: Ending,
    written: &Written,
    partitions: usize,
) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = rows.schema();
    let (group, order, sweep): (Arc<dyn PhysicalExpr>, Vec<_>, _) = match ending {
        Ending::Rows => return Ok(rows),
        Ending::Sweep(by) => {
            let order = by.iter().map(|name| col(name, &schema)).collect::<PlanResult<_>>()?;
            (col(KEY, &schema)?, order, Some(written.clone()))
        }
        Ending::Runs => {
            let at: Arc<dyn PhysicalExpr> = Arc::new(Column::new(schema.field(0).name(), 0));
            (Arc::new(BinaryExpr::new(at.clone(), Operator::Divide, lit(position(1, 0)))), vec![at], None)
        }
    };
    let mut plan: Arc<dyn ExecutionPlan> =
        Arc::new(RepartitionExec::try_new(rows, Partitioning::Hash(vec![group], partitions))?);
    if let Some(order) = LexOrdering::new(order.into_iter().map(|by| PhysicalSortExpr::new(by, SortOptions::default())))
    {
        plan = Arc::new(SortExec::new(order, plan).with_preserve_partitioning(true));
    }
    Order::Sweep(SweepOrder(sweep)).on(plan, bytes_schema())
}

/// A side whose units executors read.
#[derive(Debug)]
struct SharedSide {
    projection: Arc<SideProjection>,
    filter: Option<(Written, usize)>,
    shares: Vec<std::ops::Range<usize>>,
}

#[async_trait]
impl TableProvider for SharedSide {
    fn schema(&self) -> SchemaRef {
        self.projection.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _session: &dyn Session,
        columns: Option<&Vec<usize>>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let side = &self.projection.side;
        for file in &side.reading.unreadable {
            self.projection.unreadable(&file.path, &file.cause)?;
        }
        let wanted = columns.cloned().unwrap_or_else(|| (0..self.schema().fields().len()).collect());
        let gives = Arc::new(self.schema().project(&wanted)?);
        let gaps = match &side.gaps {
            Gaps::Scanned(gap) => GapsOrder::Scanned { is_noted: gap.get().is_some() },
            Gaps::Noted(gap) => GapsOrder::Noted { is_noted: gap.get().is_some() },
            Gaps::Fatal => GapsOrder::Fatal,
        };
        let order = SideOrder { filter: self.filter.clone(), columns: self.projection.columns.clone(), wanted, gaps };
        let shares = self.shares.iter().map(|units| {
            let filter = self.filter.iter().map(|(_, index)| *index).zip(&side.filter);
            Share::new(&side.reading, units.clone(), vec![Lookups::joined(filter, units.clone())?])
        });
        Ok(Order::Side(order).over(shares, gives)?)
    }
}
