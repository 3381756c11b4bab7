//! Keeps what window functions hold within the memory pool, of which DataFusion's operators for them know nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{concat, concat_batches};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::window::WindowExpr;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{StreamExt, TryStreamExt, stream};

use super::pieces::Batches;
use super::runs::{Exprs, Runs, ranges, values_of};
use super::widths;

/// Rows are there twice while they are joined into one batch, and so are results.
const COPIES: usize = 2;

/// The arguments of which one value, of any size, may be the result for many rows.
fn repeated_values(calls: &[Arc<dyn WindowExpr>]) -> Exprs {
    let varies = |call: &&Arc<dyn WindowExpr>| call.field().is_ok_and(|field| widths::varies(field.data_type()));
    calls.iter().filter(varies).flat_map(|call| call.expressions()).collect()
}

fn reservation(context: &TaskContext) -> MemoryReservation {
    MemoryConsumer::new("the rows of a window").register(context.memory_pool())
}

/// The rows that a streaming window has yet to give, such as those that tie in its order. It computes them at once.
#[derive(Debug)]
pub(super) struct Backlog {
    repeated: Exprs,
    /// For each partition of the plan.
    waiting: Vec<AtomicUsize>,
}

impl Backlog {
    /// None unless its results vary in size.
    pub fn of(operator: &Arc<dyn ExecutionPlan>) -> Option<Arc<Self>> {
        let repeated = repeated_values(operator.downcast_ref::<BoundedWindowAggExec>()?.window_expr());
        let waiting = (0..operator.output_partitioning().partition_count()).map(|_| AtomicUsize::new(0)).collect();
        (!repeated.is_empty()).then(|| Arc::new(Self { repeated, waiting }))
    }

    /// Claims memory for the results of all but the `usual` number of waiting rows.
    pub fn coming_in(self: Arc<Self>, partition: usize, rows: Batches, usual: usize, context: &TaskContext) -> Batches {
        let (memory, mut widest) = (reservation(context), 0);
        let count = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            let waiting = self.waiting[partition].fetch_add(batch.num_rows(), Relaxed) + batch.num_rows();
            widest = widths::at_most(&values_of(&self.repeated, &batch)?).max(widest);
            memory.try_resize(COPIES * widest * waiting.saturating_sub(usual))?;
            Ok(batch)
        };
        rows.map(count).boxed()
    }

    pub fn going_out(self: Arc<Self>, partition: usize, rows: Batches) -> Batches {
        rows.inspect_ok(move |batch| _ = self.waiting[partition].fetch_sub(batch.num_rows(), Relaxed)).boxed()
    }
}

/// Runs in place of DataFusion's operator, which holds its whole input, and not just one window partition.
pub(super) fn by_partition(window: &WindowAggExec, partition: usize, context: Arc<TaskContext>) -> Result<Batches> {
    let state = Partitions {
        memory: reservation(&context),
        input: Some(window.input().execute(partition, context)?.boxed()),
        runs: Runs::new(window.window_expr()[0].partition_by().to_vec()),
        calls: window.window_expr().to_vec(),
        gives: window.schema(),
        held: Vec::new(),
    };
    let next = |mut state: Partitions| async move { Ok(state.next().await?.map(|batch| (batch, state))) };
    Ok(stream::try_unfold(state, next).boxed())
}

/// The first measure errs high for numbers, and the second for slices.
fn weight(batch: &RecordBatch) -> usize {
    COPIES * widths::of_all(batch.columns()).min(batch.get_array_memory_size())
}

struct Partitions {
    input: Option<Batches>,
    calls: Vec<Arc<dyn WindowExpr>>,
    gives: SchemaRef,
    runs: Runs,
    /// The start of a partition whose end has not come.
    held: Vec<RecordBatch>,
    memory: MemoryReservation,
}

impl Partitions {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        self.memory.try_resize(self.held.iter().map(weight).sum())?;
        while let Some(input) = &mut self.input {
            let Some(batch) = input.try_next().await? else { break };
            self.memory.try_grow(weight(&batch))?;
            self.runs.add(&batch)?;
            let Some(ended) = batch.num_rows().checked_sub(self.runs.open) else {
                self.held.push(batch);
                continue;
            };
            let mut whole = std::mem::replace(&mut self.held, vec![batch.slice(ended, self.runs.open)]);
            whole.extend((ended > 0).then(|| batch.slice(0, ended)));
            if let Some(batch) = self.evaluate(whole)? {
                return Ok(Some(batch));
            }
        }
        self.input = None;
        let last = std::mem::take(&mut self.held);
        self.evaluate(last)
    }

    /// The rows of whole partitions, with their results.
    fn evaluate(&self, batches: Vec<RecordBatch>) -> Result<Option<RecordBatch>> {
        let Some(first) = batches.first() else { return Ok(None) };
        let batch = concat_batches(&first.schema(), &batches)?;
        drop(batches);
        let keys = values_of(self.calls[0].partition_by(), &batch)?;
        let (repeated, mut results) = (repeated_values(&self.calls), vec![Vec::<ArrayRef>::new(); self.calls.len()]);
        for rows in ranges(&keys, batch.num_rows())? {
            let rows = batch.slice(rows.start, rows.len());
            self.memory.try_grow(COPIES * widths::at_most(&values_of(&repeated, &rows)?) * rows.num_rows())?;
            for (call, results) in self.calls.iter().zip(&mut results) {
                results.push(call.evaluate(&rows)?);
            }
        }
        let mut columns = batch.columns().to_vec();
        for results in results {
            columns.push(concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?);
        }
        Ok(Some(RecordBatch::try_new(self.gives.clone(), columns)?))
    }
}
