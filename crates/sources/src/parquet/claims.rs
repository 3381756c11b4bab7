//! The counts and sizes in a Parquet file that the decoder allocates by, checked before it does.
//!
//! A panic fails one file, but a failed allocation ends the process.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::thrift;
use crate::limits::LONG_BATCH_ROWS;
use crate::varint::unsigned;

/// The bytes that a chunk's pages say they decompress to, or that one batch of its values takes.
pub(super) fn decoded_size(column: &ColumnChunkMetaData, rows: i64, chunk: &[u8]) -> u64 {
    // A NULL of fixed width takes that width in memory, which matters beyond the widths of decimals.
    let values = column.num_values().max(rows).clamp(0, LONG_BATCH_ROWS as i64) as u64;
    let padded = values * Some(column.column_descr().type_length()).filter(|width| *width > 32).unwrap_or(0) as u64;
    thrift::page_sizes(chunk).fold(0, u64::saturating_add).max(padded)
}

pub(super) fn check_page(page: &Page, column: &ColumnDescriptor) -> Result<()> {
    let count = u64::from(page.num_values());
    let is_false = match page.encoding() {
        _ if page.is_dictionary_page() => count > 8 * page.buffer().len() as u64 + 1,
        Encoding::DELTA_LENGTH_BYTE_ARRAY | Encoding::DELTA_BYTE_ARRAY => {
            let (mut values, mut stated) = (values_of(page, column).unwrap_or_default(), 0);
            // The second encoding has the lengths of prefixes, and then of suffixes.
            if skip_deltas(&mut values, &mut stated).is_some() && page.encoding() == Encoding::DELTA_BYTE_ARRAY {
                skip_deltas(&mut values, &mut stated);
            }
            stated > count
        }
        _ => false,
    };
    if is_false { Err(ParquetError::General("a page states more values than it can hold".into())) } else { Ok(()) }
}

/// A data page without its levels.
#[expect(deprecated, reason = "old files have bit-packed levels")]
fn values_of<'a>(page: &'a Page, column: &ColumnDescriptor) -> Option<&'a [u8]> {
    let mut bytes = &page.buffer()[..];
    match page {
        Page::DataPage { rep_level_encoding, def_level_encoding, num_values, .. } => {
            let levels = [(column.max_rep_level(), *rep_level_encoding), (column.max_def_level(), *def_level_encoding)];
            for (most, encoding) in levels.into_iter().filter(|(most, _)| *most > 0) {
                let length = match encoding {
                    Encoding::BIT_PACKED => (*num_values as usize * (most.ilog2() as usize + 1)).div_ceil(8),
                    _ => 4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize,
                };
                bytes = bytes.get(length..)?;
            }
            Some(bytes)
        }
        Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
            bytes.get(*rep_levels_byte_len as usize + *def_levels_byte_len as usize..)
        }
        Page::DictionaryPage { .. } => None,
    }
}

/// Passes over delta-packed numbers, and raises `stated` to the count that they claim.
fn skip_deltas(bytes: &mut &[u8], stated: &mut u64) -> Option<()> {
    let (block, parts, count) = (unsigned(bytes)?, unsigned(bytes)?, unsigned(bytes)?);
    *stated = count.max(*stated);
    let (in_part, _first) = (block.checked_div(parts).filter(|values| *values > 0)?, unsigned(bytes)?);
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let (_least, widths) = (unsigned(bytes)?, bytes.split_off(..usize::try_from(parts).ok()?)?);
        for &width in widths.iter().take(left.div_ceil(in_part) as usize) {
            bytes.split_off(..usize::try_from(in_part.checked_mul(width.into())? / 8).ok()?)?;
        }
        left = left.saturating_sub(block);
    }
    Some(())
}
