//! Cutting batches that have too many rows, and joining those that have few.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, AsArray, ListArray, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{concat_batches, take_arrays};
use datafusion::error::Result;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::widths;

pub(super) type Batches = BoxStream<'static, Result<RecordBatch>>;

/// A sort can merge many batches of this size at once.
pub(super) const HANDY_BYTES: usize = 4 << 20;
/// The most that a sort gets, or a window hands on, in one batch.
pub(super) const LARGE_BYTES: usize = 4 * HANDY_BYTES;

/// Batches of at most so many `rows` and of about so many `bytes`, and none that is empty.
pub(super) fn cut(batches: Batches, rows: usize, bytes: usize) -> Batches {
    let pieces = move |batch: RecordBatch| {
        let all = batch.num_rows();
        let rows = (all / widths::of_all(batch.columns()).div_ceil(bytes).max(1)).clamp(1, rows);
        stream::iter((0..all).step_by(rows).map(move |start| copy(&batch, start..all.min(start + rows))))
    };
    batches.map_ok(pieces).try_flatten().boxed()
}

/// A slice would count against the memory pool for as much as its whole batch.
fn copy(batch: &RecordBatch, rows: Range<usize>) -> Result<RecordBatch> {
    if rows.len() == batch.num_rows() {
        return Ok(batch.clone());
    }
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    let columns = take_arrays(batch.columns(), &UInt32Array::from_iter_values(rows.map(|row| row as u32)), None)?;
    Ok(RecordBatch::try_new_with_options(batch.schema(), columns, &options)?)
}

/// Makes several rows of each whose array has over `most` elements. DataFusion would explode it all at once.
pub(super) fn with_short_arrays(batches: Batches, column: usize, most: usize) -> Batches {
    let pieces = move |batch: RecordBatch| {
        let arrays = batch.column(column).as_list::<i32>().clone();
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (row, length) in arrays.offsets().lengths().enumerate() {
            if length > most && arrays.is_valid(row) {
                pieces.extend((start < row).then_some((start..row, None)));
                pieces.extend((0..length).step_by(most).map(|at| (row..row + 1, Some(at..length.min(at + most)))));
                start = row + 1;
            }
        }
        pieces.extend((start < arrays.len()).then_some((start..arrays.len(), None)));
        stream::iter(pieces).map(move |(rows, elements): (Range<usize>, Option<Range<usize>>)| {
            let piece = batch.slice(rows.start, rows.len());
            let Some(elements) = elements else { return Ok(piece) };
            let elements = arrays.value(rows.start).slice(elements.start, elements.len());
            let (schema, mut columns, _) = piece.into_parts();
            let lengths = OffsetBuffer::from_lengths([elements.len()]);
            columns[column] = Arc::new(ListArray::try_new(arrays.clone().into_parts().0, lengths, elements, None)?);
            Ok(RecordBatch::try_new(schema, columns)?)
        })
    };
    batches.map_ok(pieces).try_flatten().boxed()
}

/// Joins batches up to so many `rows` and a handy size.
pub(super) fn gathered(batches: Batches, rows: usize) -> Batches {
    let next = move |(mut batches, first): (stream::Fuse<Batches>, Option<RecordBatch>)| async move {
        let (mut held, mut next, mut rows_held, mut bytes_held) = (Vec::new(), first, 0, 0);
        if next.is_none() {
            next = batches.try_next().await?;
        }
        while let Some(batch) = &next {
            (rows_held, bytes_held) = (rows_held + batch.num_rows(), bytes_held + widths::of_all(batch.columns()));
            if !held.is_empty() && (rows_held > rows || bytes_held > HANDY_BYTES) {
                break;
            }
            held.extend(std::mem::replace(&mut next, batches.try_next().await?));
        }
        let Some(first) = held.first() else { return Result::Ok(None) };
        Ok(Some((concat_batches(&first.schema(), &held)?, (batches, next))))
    };
    stream::try_unfold((batches.fuse(), None), next).boxed()
}
