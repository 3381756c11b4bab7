//! Keeps what window functions hold within the memory pool, of which DataFusion's operators for them know nothing.

mod partitions;
mod results;
mod streaming;

use arrow::array::RecordBatch;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};

pub(super) use self::partitions::by_partition;
pub(super) use self::streaming::{Backlog, streaming};
use super::pieces::{Batches, LARGE_BYTES, cut};
use super::widths;

/// Rows are there twice while they are joined into one batch, and so are results.
const COPIES: usize = 2;

fn reservation(context: &TaskContext) -> MemoryReservation {
    MemoryConsumer::new("the rows of a window").register(context.memory_pool())
}

/// A large batch stays here, where it is counted, while its pieces are handed on.
fn in_pieces(batches: Batches) -> Batches {
    cut(batches, usize::MAX, LARGE_BYTES)
}

/// The first measure errs high for numbers, and the second for slices.
fn weight(batch: &RecordBatch) -> usize {
    COPIES * widths::of_all(batch.columns()).min(batch.get_array_memory_size())
}
