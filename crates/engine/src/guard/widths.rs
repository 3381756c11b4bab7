//! The bytes of rows, counted as the caps on expressions count them.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use spark_sql::bytes_of;

pub(super) fn of_all(columns: &[ArrayRef]) -> usize {
    columns.iter().map(|values| bytes_of(values, 0..values.len())).sum()
}

pub(super) fn of_row(columns: &[ArrayRef], row: usize) -> usize {
    columns.iter().map(|values| bytes_of(values, row..row + 1)).sum()
}

/// The widest value of each column together, which is quicker to find than the widest row.
pub(super) fn at_most(columns: &[ArrayRef]) -> usize {
    columns.iter().filter(|values| !values.is_empty()).map(widest).sum()
}

fn widest(values: &ArrayRef) -> usize {
    let longest = |offsets: &[i32]| {
        size_of::<u128>()
            + offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start).max().unwrap_or(0) as usize
    };
    match values.data_type() {
        DataType::Utf8 => longest(values.as_string::<i32>().value_offsets()),
        DataType::Binary => longest(values.as_binary::<i32>().value_offsets()),
        kind if varies(kind) => (0..values.len()).map(|row| bytes_of(values, row..row + 1)).max().unwrap_or(0),
        _ => bytes_of(values, 0..1),
    }
}

/// Whether values of the type differ in their size.
pub(super) fn varies(data_type: &DataType) -> bool {
    !data_type.is_primitive() && !matches!(data_type, DataType::Boolean | DataType::Null)
}
