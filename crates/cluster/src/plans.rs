//! Which plans give the right rows once Ballista has cut them into stages and tasks.

use std::sync::Arc;

use ballista_core::JobId;
use ballista_core::utils::default_session_builder;
use ballista_scheduler::planner::{DefaultDistributedPlanner, DistributedPlanner};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, exec_datafusion_err, exec_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::{CastExpr, Column};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::joins::NestedLoopJoinExec;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::projection::{ProjectionExec, ProjectionExpr};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{
    ExecutionPlan, ExecutionPlanProperties, Partitioning, displayable, replace_children_if_necessary,
};
use engine::Job;

use crate::codec::Codec;
use crate::{LARGEST_MESSAGE, session_config};

/// Each of these is right when a task runs it on some of its partitions. None reaches a file outside the job's own.
const OPERATORS: &str = "AggregateExec BoundedWindowAggExec CoalescePartitionsExec CooperativeExec CrossJoinExec \
    EmptyExec FilterExec GlobalLimitExec InterleaveExec LocalLimitExec PartialSortExec \
    PlaceholderRowExec ProjectionExec ShuffleReaderExec ShuffleWriterExec SortExec SortExec(TopK) SortMergeJoinExec \
    SortPreservingMergeExec SortShuffleWriterExec TaskExec UnionExec UnnestExec UnresolvedShuffleExec WindowAggExec";

/// Fails for a stage with any other operator.
pub(crate) fn admit(stage: &Arc<dyn ExecutionPlan>) -> Result<()> {
    let visit = |node: &Arc<dyn ExecutionPlan>| {
        let is_known = if let Some(source) = node.downcast_ref::<DataSourceExec>() {
            source.data_source().downcast_ref::<MemorySourceConfig>().is_some()
        } else if let Some(exchange) = node.downcast_ref::<RepartitionExec>() {
            // Ballista stands this in for an empty leaf with several partitions.
            exchange.input().name() == "EmptyExec"
        } else if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>() {
            !is_split_wrongly(join)
        } else {
            OPERATORS.split(' ').any(|name| name == node.name())
        };
        if is_known { Ok(TreeNodeRecursion::Continue) } else { exec_err!("it has a {}", node.name()) }
    };
    stage.apply(visit).map(drop)
}

/// The job's plan as bytes, once it has come whole through all that the scheduler will do to it.
pub(crate) fn rehearse(job: &Job) -> Result<Vec<u8>> {
    let plan = job.plan.clone().transform_up(adapt)?.data;
    let bytes = Codec::with(job.functions.clone()).write(plan.clone())?;
    if bytes.len() > LARGEST_MESSAGE / 2 {
        return exec_err!("it is {} MB large", bytes.len() / 1_000_000);
    }
    let session = default_session_builder(session_config().with_target_partitions(job.partitions))?;
    let (codec, context) = (Codec::default(), session.task_ctx());
    let read = codec.read(&bytes, &context)?;
    require_same(&plan, &read)?;
    let stages =
        DefaultDistributedPlanner::new().plan_query_stages(&JobId::new("rehearsal"), read, session.config_options());
    for stage in stages.map_err(|error| exec_datafusion_err!("{error}"))? {
        let stage: Arc<dyn ExecutionPlan> = stage;
        admit(&stage)?;
        codec.read(&codec.write(stage)?, &context)?;
    }
    Ok(bytes)
}

fn require_same(written: &Arc<dyn ExecutionPlan>, read: &Arc<dyn ExecutionPlan>) -> Result<()> {
    let [before, after] = [written, read].map(|plan| displayable(plan.as_ref()).one_line().to_string());
    if before != after && only_relabels(read) {
        return require_same(written, read.children()[0]);
    }
    let (children, read_children) = (written.children(), read.children());
    if before != after || window_options(written) != window_options(read) || children.len() != read_children.len() {
        tracing::debug!(before, after, "an operator changed");
        return exec_err!("a {} does not survive being sent", written.name());
    }
    children.into_iter().zip(read_children).try_for_each(|(written, read)| require_same(written, read))
}

/// A union that is read back gets such a projection over each input whose columns differ in whether they may be NULL.
fn only_relabels(node: &Arc<dyn ExecutionPlan>) -> bool {
    let Some(projection) = node.downcast_ref::<ProjectionExec>() else { return false };
    let passes_on = |(index, output): (usize, &ProjectionExpr)| {
        let value = output.expr.downcast_ref::<CastExpr>().map_or(&output.expr, CastExpr::expr);
        value.downcast_ref::<Column>().is_some_and(|column| column.index() == index)
    };
    let [taken, given] = [projection.input().schema(), node.schema()];
    taken.fields().iter().map(|field| field.data_type()).eq(given.fields().iter().map(|field| field.data_type()))
        && projection.expr().iter().enumerate().all(passes_on)
}

/// DataFusion leaves these out when it writes a window function, and shows them only in its `Debug` text.
fn window_options(node: &Arc<dyn ExecutionPlan>) -> Vec<[usize; 3]> {
    let bounded = node.downcast_ref::<BoundedWindowAggExec>().map(BoundedWindowAggExec::window_expr);
    let calls = bounded.or(node.downcast_ref::<WindowAggExec>().map(WindowAggExec::window_expr));
    let options =
        |call: String| ["ignore_nulls: true", "is_reversed: true", "filter: Some"].map(|on| call.matches(on).count());
    calls.into_iter().flatten().map(|call| options(format!("{call:?}"))).collect()
}

/// Each task would take a left row for unmatched if its own part of the right side has no match.
fn is_split_wrongly(join: &NestedLoopJoinExec) -> bool {
    use JoinType::{Inner, Right, RightAnti, RightMark, RightSemi};
    !matches!(join.join_type(), Inner | Right | RightAnti | RightMark | RightSemi)
        && join.right().output_partitioning().partition_count() > 1
}

fn adapt(node: Arc<dyn ExecutionPlan>) -> Result<Transformed<Arc<dyn ExecutionPlan>>> {
    if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>().filter(|join| is_split_wrongly(join)) {
        // Ballista removes a bare coalescing, but keeps one below a limit, even a limit that keeps every row.
        let whole = GlobalLimitExec::new(Arc::new(CoalescePartitionsExec::new(join.right().clone())), 0, None);
        let children = vec![join.left().clone(), Arc::new(whole)];
        return Ok(Transformed::yes(replace_children_if_necessary(node, children)?));
    }
    // In one process an exchange may keep the order of its rows. A shuffle does not.
    if node
        .downcast_ref::<RepartitionExec>()
        .is_some_and(|exchange| matches!(exchange.partitioning(), Partitioning::Hash(..)))
        && let Some(order) = node.output_ordering().cloned()
    {
        return Ok(Transformed::yes(Arc::new(SortExec::new(order, node).with_preserve_partitioning(true))));
    }
    Ok(Transformed::no(node))
}
