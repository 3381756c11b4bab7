//! Runs of rows with equal keys, in sorted batches.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{concat, partition};
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExpr;

pub(super) type Exprs = Vec<Arc<dyn PhysicalExpr>>;

pub(super) fn values_of(exprs: &[Arc<dyn PhysicalExpr>], batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
    exprs.iter().map(|expr| expr.evaluate(batch)?.into_array(batch.num_rows())).collect()
}

/// Without keys, all the rows are one run.
pub(super) fn ranges(keys: &[ArrayRef], rows: usize) -> Result<Vec<Range<usize>>> {
    Ok(if keys.is_empty() { Vec::from([0..rows; 1]) } else { partition(keys)?.ranges() })
}

pub(super) struct Runs {
    keys: Exprs,
    last_key: Vec<ArrayRef>,
    /// The rows of the latest run, which the next batch may go on with.
    pub open: usize,
    pub longest: usize,
}

impl Runs {
    pub fn new(keys: Exprs) -> Self {
        Self { keys, last_key: Vec::new(), open: 0, longest: 0 }
    }

    /// Takes the next batch, which must have a row.
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let (keys, rows) = (values_of(&self.keys, batch)?, batch.num_rows());
        let seam = self.last_key.iter().zip(&keys).map(|(last, next)| concat(&[last, &next.slice(0, 1)]));
        let goes_on = ranges(&seam.collect::<Result<Vec<_>, _>>()?, 2)?.len() == 1;
        for run in ranges(&keys, rows)? {
            self.open = run.len() + if goes_on && run.start == 0 { self.open } else { 0 };
            self.longest = self.longest.max(self.open);
        }
        self.last_key = keys.iter().map(|key| key.slice(rows - 1, 1)).collect();
        Ok(())
    }
}
