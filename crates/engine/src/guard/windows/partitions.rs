//! Windows whose frames need a whole partition.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{concat, concat_batches};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::physical_expr::window::WindowExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::windows::WindowAggExec;
use futures::{StreamExt, TryStreamExt, stream};

use super::results::Results;
use super::{in_pieces, reservation, weight};
use crate::guard::pieces::Batches;
use crate::guard::runs::{Runs, ranges, values_of};

/// Runs in place of DataFusion's operator, which holds its whole input, and not just one window partition.
pub(in crate::guard) fn by_partition(
    window: &WindowAggExec,
    partition: usize,
    context: Arc<TaskContext>,
) -> Result<Batches> {
    let results = Results::new(reservation(&context), Arc::default());
    let state = Partitions {
        memory: reservation(&context),
        input: Some(window.input().execute(partition, context)?.boxed()),
        runs: Runs::new(window.window_expr()[0].partition_by().to_vec()),
        calls: results.counted(window.window_expr(), &window.input().schema())?,
        results,
        gives: window.schema(),
        held: Vec::new(),
    };
    let next = |mut state: Partitions| async move { Ok(state.next().await?.map(|batch| (batch, state))) };
    Ok(in_pieces(stream::try_unfold(state, next).boxed()))
}

struct Partitions {
    input: Option<Batches>,
    calls: Vec<Arc<dyn WindowExpr>>,
    results: Arc<Results>,
    gives: SchemaRef,
    runs: Runs,
    /// The start of a partition whose end has not come.
    held: Vec<RecordBatch>,
    /// For `held`. The batch that it works on is free, as it is for any operator.
    memory: MemoryReservation,
}

impl Partitions {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        self.results.clear();
        self.count_held()?;
        while let Some(input) = &mut self.input {
            let Some(batch) = input.try_next().await? else { break };
            self.runs.add(&batch)?;
            let Some(ended) = batch.num_rows().checked_sub(self.runs.open) else {
                self.memory.try_grow(weight(&batch))?;
                self.held.push(batch);
                continue;
            };
            let mut whole = std::mem::replace(&mut self.held, vec![batch.slice(ended, self.runs.open)]);
            whole.extend((ended > 0).then(|| batch.slice(0, ended)));
            if let Some(batch) = self.evaluate(whole)? {
                return Ok(Some(batch));
            }
            self.count_held()?;
        }
        self.input = None;
        let last = std::mem::take(&mut self.held);
        self.evaluate(last)
    }

    fn count_held(&self) -> Result<()> {
        self.memory.try_resize(self.held.iter().map(weight).sum())
    }

    /// The rows of whole partitions, with their results.
    fn evaluate(&self, batches: Vec<RecordBatch>) -> Result<Option<RecordBatch>> {
        let Some(first) = batches.first() else { return Ok(None) };
        let batch = concat_batches(&first.schema(), &batches)?;
        drop(batches);
        let keys = values_of(self.calls[0].partition_by(), &batch)?;
        let mut results = vec![Vec::<ArrayRef>::new(); self.calls.len()];
        for rows in ranges(&keys, batch.num_rows())? {
            let rows = batch.slice(rows.start, rows.len());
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
