//! Weighs the rows that an operator is about to get against what it will make of them.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{AsArray, RecordBatch};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode};
use datafusion::physical_plan::joins::{CrossJoinExec, NestedLoopJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::unnest::UnnestExec;
use datafusion::physical_plan::windows::BoundedWindowAggExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::StreamExt;
use spark_sql::{MAX_HELD_BYTES, bytes_of};

use super::pieces::{Batches, HANDY_BYTES, LARGE_BYTES, cut, with_short_arrays};
use super::portions::{Place, USUAL_ROWS};
use super::runs::{Exprs, Runs};
use super::widths;
use super::windows::Backlog;
use crate::Error;

/// These pass each batch on, or keep what they hold within the memory pool.
const GATHER_NOTHING: &str = "AggregateExec BoundedWindowAggExec CoalescePartitionsExec CooperativeExec \
    GlobalLimitExec InterleaveExec LocalLimitExec ProjectionExec TaskExec UnionExec UnitsExec WindowAggExec";

/// Whether it copies rows of its input into batches of its own.
pub(super) fn gathers(operator: &Arc<dyn ExecutionPlan>) -> bool {
    !operator.children().is_empty() && !GATHER_NOTHING.split(' ').any(|name| name == operator.name())
}

/// How often one row may come out.
#[derive(Debug)]
enum Copies {
    None,
    One,
    /// One for each row of the other side with the same keys.
    Joined([Exprs; 2]),
    /// One for each element of the array in this column.
    Exploded(usize),
    /// For an operator that we do not know.
    Any,
}

/// What has come in on one side, over all partitions.
#[derive(Debug, Default)]
struct Seen {
    rows: usize,
    bytes: usize,
    /// Of the rows that a whole batch could not be made of.
    wide_rows: usize,
    wide_bytes: usize,
    widest: usize,
    copies: usize,
}

#[derive(Debug)]
pub(super) struct Intake {
    pub place: Place,
    /// What one batch may weigh.
    bytes: usize,
    /// For a streaming window, one for each partition of the plan.
    pub backlogs: Vec<Arc<Backlog>>,
    copies: Copies,
    /// Its select list, or the arguments of its aggregates.
    listed: Exprs,
    seen: Mutex<[Seen; 2]>,
}

impl Intake {
    pub fn new(operator: &Arc<dyn ExecutionPlan>, place: Place, bytes: usize) -> Self {
        let streams =
            if operator.is::<BoundedWindowAggExec>() { operator.output_partitioning().partition_count() } else { 0 };
        let backlogs = (0..streams).map(|_| Arc::default()).collect();
        Self { place, bytes, backlogs, copies: copies(operator), listed: listed(operator), seen: Mutex::default() }
    }

    /// One partition of one input, in portions. It fails before any that would take too much memory.
    pub fn admit(self: Arc<Self>, side: usize, partition: usize, batches: Batches, context: &TaskContext) -> Batches {
        let mut batches = match self.copies {
            // A sort is slow with many small batches, and cannot spill part of a large one.
            Copies::One if self.place.rows < USUAL_ROWS => cut(batches, USUAL_ROWS, HANDY_BYTES),
            Copies::One => cut(batches, USUAL_ROWS, LARGE_BYTES),
            _ => cut(batches, self.place.rows, usize::MAX),
        };
        if let Copies::Exploded(column) = self.copies {
            batches = with_short_arrays(batches, column, self.place.rows);
        }
        if let Some(backlog) = self.backlogs.get(partition) {
            batches = backlog.clone().coming_in(batches, context);
        }
        let mut runs = if let Copies::Joined(keys) = &self.copies { Some(Runs::new(keys[side].clone())) } else { None };
        let admit = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            self.weigh_list(&batch)?;
            runs.iter_mut().try_for_each(|runs| runs.add(&batch))?;
            self.weigh_rows(&batch, side, runs.as_ref().map_or(0, |runs| runs.longest))?;
            Ok(batch)
        };
        batches.map(admit).boxed()
    }

    /// The rows of a handy batch, if that is far fewer than it now gathers.
    fn handy_rows(&self) -> Option<usize> {
        let [seen, _] = &*self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let handy = HANDY_BYTES / (seen.bytes / seen.rows.max(1)).max(1);
        (matches!(self.copies, Copies::One) && handy < self.place.rows / 2).then_some(handy)
    }

    /// Columns and constants count each time they are listed. The rest is counted as it is computed.
    fn weigh_list(&self, batch: &RecordBatch) -> Result<()> {
        let rows = batch.num_rows();
        let weight = |expr: &Arc<dyn PhysicalExpr>| match expr.downcast_ref::<Column>() {
            Some(column) => bytes_of(batch.column(column.index()), 0..rows),
            None => expr.downcast_ref::<Literal>().map_or(0, |literal| literal.value().size() * rows),
        };
        match self.listed.iter().map(weight).sum() {
            ..=MAX_HELD_BYTES => Ok(()),
            _ if rows == 1 => Err(too_large().into()),
            bytes => Err(self.place.start_over(MAX_HELD_BYTES / 16 / (bytes / rows))),
        }
    }

    fn weigh_rows(&self, batch: &RecordBatch, side: usize, longest_run: usize) -> Result<()> {
        let (mut columns, rows) = (batch.columns().to_vec(), self.place.rows);
        let (copied_side, copies) = match self.copies {
            Copies::None => return Ok(()),
            Copies::One => (side, 1),
            Copies::Joined(_) => (1 - side, longest_run),
            Copies::Exploded(column) => {
                (side, columns.remove(column).as_list::<i32>().offsets().lengths().max().unwrap_or(0))
            }
            Copies::Any => (side, rows),
        };
        let is_wide = |bytes: &usize| *bytes > self.bytes / rows;
        let suspects = if is_wide(&widths::at_most(&columns)) { 0..batch.num_rows() } else { 0..0 };
        let wide: Vec<_> = suspects.map(|row| widths::of_row(&columns, row)).filter(is_wide).collect();

        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen[copied_side].copies = seen[copied_side].copies.max(copies.min(rows));
        seen[side].rows += batch.num_rows();
        seen[side].bytes += widths::of_all(&columns);
        seen[side].wide_rows += wide.len();
        seen[side].wide_bytes += wide.iter().sum::<usize>();
        seen[side].widest = wide.into_iter().fold(seen[side].widest, usize::max);
        if seen[side].widest > MAX_HELD_BYTES {
            return Err(too_large().into());
        }
        // The widest row must come out once, whatever the size of a batch.
        let overflows = |seen: &&Seen| seen.wide_bytes.saturating_mul(seen.copies.max(1)) - seen.widest > self.bytes;
        match seen.iter().find(overflows) {
            Some(seen) if rows > 1 => Err(self.place.start_over(self.fitting(seen))),
            _ => Ok(()),
        }
    }

    /// So many rows fit even if all are wide, and make a handy batch if they are mixed as they have been.
    fn fitting(&self, seen: &Seen) -> usize {
        let (wide, mean) = (seen.wide_bytes / seen.wide_rows, seen.bytes / seen.rows);
        (self.bytes / 2 / wide).min(HANDY_BYTES / mean)
    }
}

/// Those of one attempt.
#[derive(Debug, Default)]
pub(super) struct Intakes(Mutex<Vec<Arc<Intake>>>);

impl Intakes {
    pub fn add(&self, intake: Intake) -> Arc<Intake> {
        let intake = Arc::new(intake);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(intake.clone());
        intake
    }

    /// For when any operator has run out of memory. A sort of large batches takes much of it, wherever it stands.
    pub fn ask_for_handy_batches(&self) {
        let intakes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let asks = intakes.iter().rev().filter_map(|intake| Some((intake.handy_rows()?, &intake.place)));
        if let Some((rows, place)) = asks.min_by_key(|(rows, _)| *rows) {
            place.ask_with_input_for(rows);
        }
    }
}

fn too_large() -> Error {
    Error::new(format!("One row of a query would exceed the limit of {} MiB", MAX_HELD_BYTES >> 20))
}

fn copies(operator: &Arc<dyn ExecutionPlan>) -> Copies {
    if let Some(join) = operator.downcast_ref::<SortMergeJoinExec>() {
        let (left, right) = join.on().iter().cloned().unzip();
        Copies::Joined([left, right])
    } else if operator.is::<NestedLoopJoinExec>() || operator.is::<CrossJoinExec>() {
        Copies::Joined(Default::default())
    } else if let Some([array]) = operator.downcast_ref::<UnnestExec>().map(UnnestExec::list_column_indices) {
        Copies::Exploded(array.index_in_input_schema)
    } else if gathers(operator) {
        if operator.children().len() == 1 { Copies::One } else { Copies::Any }
    } else {
        Copies::None
    }
}

fn listed(operator: &Arc<dyn ExecutionPlan>) -> Exprs {
    if let Some(projection) = operator.downcast_ref::<ProjectionExec>() {
        return projection.expr().iter().map(|output| output.expr.clone()).collect();
    }
    let grouping = operator.downcast_ref::<AggregateExec>();
    let grouping = grouping.filter(|grouping| grouping.mode().input_mode() == AggregateInputMode::Raw);
    grouping.iter().flat_map(|grouping| grouping.aggr_expr()).flat_map(|call| call.expressions()).collect()
}
