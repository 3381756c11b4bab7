//! What one operator's batch may weigh. All the operators of a plan may hold one at once, in its branches too.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;
use spark_sql::MAX_HELD_BYTES;

use super::intake::gathers;
use super::pieces::HANDY_BYTES;
use super::portions::Place;
use super::widths;
use crate::Error;

/// For one operator that gathers rows, and for all those of a plan together.
const GATHERED_BYTES: usize = 256 << 20;
const ALL_GATHERED_BYTES: usize = 2 << 30;
/// For what all the select lists of a plan compute.
const ALL_COMPUTED_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub gathered: usize,
    computed: usize,
}

impl Allowance {
    pub fn of(plan: &Arc<dyn ExecutionPlan>) -> Result<Self> {
        let (mut gathering, mut computing) = (0, 0);
        plan.apply(|operator| {
            gathering += usize::from(gathers(operator));
            computing += usize::from(!computed_columns(operator).is_empty());
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(Self {
            gathered: GATHERED_BYTES.min(ALL_GATHERED_BYTES / gathering.max(1)),
            computed: MAX_HELD_BYTES.min(ALL_COMPUTED_BYTES / computing.max(1)),
        })
    }

    /// Weighs the `columns` that a select list has just computed, before anything can keep them.
    pub fn weigh_computed(self, batch: &RecordBatch, columns: &[usize], place: &Place) -> Result<()> {
        let columns: Vec<_> = columns.iter().map(|&column| batch.column(column).clone()).collect();
        let (rows, bytes) = (batch.num_rows(), widths::of_all(&columns));
        if bytes <= self.computed {
            Ok(())
        } else if (0..rows).any(|row| widths::of_row(&columns, row) > self.computed) {
            Err(too_large(self.computed).into())
        } else {
            Err(place.start_over(HANDY_BYTES / bytes.div_ceil(rows)))
        }
    }
}

/// The others are passed on as they came.
pub(super) fn computed_columns(operator: &Arc<dyn ExecutionPlan>) -> Vec<usize> {
    let list = operator.downcast_ref::<ProjectionExec>().map_or(&[][..], ProjectionExec::expr);
    (0..list.len()).filter(|&column| !list[column].expr.is::<Column>()).collect()
}

pub(super) fn too_large(limit: usize) -> Error {
    Error::new(format!("One row of a query would exceed the limit of {} MiB", limit >> 20))
}
