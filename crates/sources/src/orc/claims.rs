//! The counts and sizes in an ORC file that the decoder allocates by, checked before it does.
//!
//! A panic fails one file, but a failed allocation ends the process.

use std::io::{self, Read};

use orc_rust::compression::{Compression, CompressionType};
use orc_rust::proto::stream::Kind;
use orc_rust::schema::DataType;
use orc_rust::stripe::Stripe;

use super::runs::{Sign, numbers};
use crate::limits::{MAX_RECORD_BYTES, check_decompressed};
use crate::varint::unsigned;
use crate::{Error, Result};

/// A block's length has 23 bits.
pub(super) const LARGEST_BLOCK: u64 = 1 << 23;

/// The decoder lets a block of these grow to any size. Short blocks cannot grow past 256 MiB, and are not tried.
fn is_too_large(mut block: &[u8], compression: CompressionType) -> bool {
    let outgrows = |plain: &mut dyn Read| {
        io::copy(&mut plain.take(LARGEST_BLOCK + 1), &mut io::sink()).is_ok_and(|size| size > LARGEST_BLOCK)
    };
    match compression {
        CompressionType::Snappy => unsigned(&mut block).is_some_and(|size| size > LARGEST_BLOCK),
        CompressionType::Zlib if block.len() > 256 << 10 => outgrows(&mut flate2::bufread::DeflateDecoder::new(block)),
        CompressionType::Zstd if block.len() > 8 << 10 => {
            zstd::Decoder::with_buffer(block).is_ok_and(|mut plain| outgrows(&mut plain))
        }
        _ => false,
    }
}

pub(super) fn check_blocks(mut stream: &[u8], compression: Option<Compression>) -> Result<()> {
    while let Some(compression) = compression
        && let Some(&[low, middle, high]) = stream.split_off(..3)
        && let header = u32::from_le_bytes([low, middle, high, 0])
        && let Some(block) = stream.split_off(..header as usize >> 1)
    {
        if header & 1 == 0 && is_too_large(block, compression.compression_type()) {
            return Err(Error::new("its ORC data is damaged: a block has a size that no block can have"));
        }
    }
    Ok(())
}

/// The sizes of a stripe's dictionaries, arrays and maps.
pub(super) fn check_counts(stripe: &Stripe, file_size: u64) -> Result<()> {
    let mut columns = stripe.columns().to_vec();
    while let Some(column) = columns.pop() {
        columns.extend(column.children());
        let count = match (column.data_type(), column.encoding().kind()) {
            (DataType::List { .. } | DataType::Map { .. }, encoding) => {
                let stream = stripe.stream_map().get(&column, Kind::Length).take(MAX_RECORD_BYTES as u64);
                // The decoder would take a negative length for a vast one.
                numbers(stream, encoding, Sign::Unsigned).map(|length| length as u64).fold(0, u64::saturating_add)
            }
            _ => column.dictionary_size() as u64,
        };
        if count > i32::MAX as u64 {
            return Err(Error::new("its ORC data is damaged: a stripe states more values than it can hold"));
        }
        check_decompressed(2 * count, file_size)?;
    }
    Ok(())
}
