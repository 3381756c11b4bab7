//! What one operator's batch may weigh. All the operators of a plan may hold one at once, in its branches too.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::physical_expr::expressions::{Column, Literal};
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
/// For all the select lists of a plan that compute more than numbers.
const ALL_COMPUTED_BYTES: usize = 1 << 30;
const SHORT_CONSTANT_BYTES: usize = 256;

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
            let varies = |&column: &usize| widths::varies(operator.schema().field(column).data_type());
            computing += usize::from(computed_columns(operator).iter().any(varies));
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
            let (share, all) = (self.computed >> 20, ALL_COMPUTED_BYTES >> 20);
            let why = format!("its share of the {all} MiB for all the query's select lists");
            Err(Error::new(format!("One row of a query would exceed the limit of {share} MiB, {why}")).into())
        } else {
            Err(place.start_over(HANDY_BYTES / bytes.div_ceil(rows)))
        }
    }
}

/// The others are passed on as they came, or are short constants.
pub(super) fn computed_columns(operator: &Arc<dyn ExecutionPlan>) -> Vec<usize> {
    let list = operator.downcast_ref::<ProjectionExec>().map_or(&[][..], ProjectionExec::expr);
    let is_computed = |&column: &usize| match list[column].expr.downcast_ref::<Literal>() {
        Some(constant) => constant.value().size() > SHORT_CONSTANT_BYTES,
        None => !list[column].expr.is::<Column>(),
    };
    (0..list.len()).filter(is_computed).collect()
}
