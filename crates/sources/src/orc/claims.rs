//! The counts and sizes in an ORC file that the decoder allocates by, checked before it does.
//!
//! A panic fails one file, but a failed allocation ends the process.

use std::io::{self, Read};

use orc_rust::compression::{Compression, CompressionType};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;
use orc_rust::schema::DataType;
use orc_rust::stripe::Stripe;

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
                let (stream, mut lengths) = (stripe.stream_map().get(&column, Kind::Length), Vec::new());
                // The decoder reports what cannot be decompressed, when it gets there.
                let _ = stream.take(MAX_RECORD_BYTES as u64).read_to_end(&mut lengths);
                total(&lengths, if matches!(encoding, Encoding::Direct | Encoding::Dictionary) { old_run } else { run })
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

/// At least the sum of the run-length encoded numbers, as far as they can be read.
fn total(mut bytes: &[u8], run: fn(&mut &[u8]) -> Option<u128>) -> u64 {
    std::iter::from_fn(|| run(&mut bytes)).fold(0, u128::saturating_add).try_into().unwrap_or(u64::MAX)
}

fn byte(bytes: &mut &[u8]) -> Option<u8> {
    bytes.split_off_first().copied()
}

/// The sum of one run in the first version of the encoding.
fn old_run(bytes: &mut &[u8]) -> Option<u128> {
    match byte(bytes)? as i8 {
        listed @ ..0 => (listed..0).map(|_| unsigned(bytes).map(u128::from)).sum(),
        more => {
            let (step, first) = (byte(bytes)? as i8, unsigned(bytes)?);
            Some(stepped(first, (0..more as usize + 2).map(|_| step.into())))
        }
    }
}

/// The sum of one run in the second version.
fn run(bytes: &mut &[u8]) -> Option<u128> {
    let header = byte(bytes)?;
    if header >> 6 == 0 {
        let repeated = packed(bytes, 1, 8 * (usize::from(header >> 3) + 1))?.sum::<u128>();
        return Some(repeated * u128::from((header & 7) + 3));
    }
    let (code, count) = (header >> 1 & 31, (usize::from(header & 1) << 8 | usize::from(byte(bytes)?)) + 1);
    match header >> 6 {
        1 => Some(packed(bytes, count, width(code))?.sum()),
        2 => {
            let (third, fourth) = (byte(bytes)?, byte(bytes)?);
            let (base_bits, patch_bits) = (8 * (usize::from(third >> 5) + 1), width(third & 31));
            let base = packed(bytes, 1, base_bits)?.sum::<u128>();
            let low_parts = packed(bytes, count, width(code))?.sum::<u128>();
            let entry_bits = (0..32).map(width).find(|bits| *bits > patch_bits + usize::from(fourth >> 5))?;
            let patches = packed(bytes, usize::from(fourth & 31), entry_bits)?;
            let high_parts = patches.map(|entry| (entry & ((1 << patch_bits) - 1)) << width(code));
            // The highest bit is the base's sign, and no length is negative.
            let base = if base >> (base_bits - 1) == 1 { u64::MAX.into() } else { base };
            Some(high_parts.fold(low_parts + base * count as u128, u128::saturating_add))
        }
        _ => {
            let (first, zigzag) = (unsigned(bytes)?, unsigned(bytes)?);
            let step = i128::from((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            if code == 0 {
                return Some(stepped(first, (1..count).map(|_| step)));
            }
            let later = packed(bytes, count.saturating_sub(2), width(code))?;
            let later = later.map(|size| if step < 0 { -(size as i128) } else { size as i128 });
            Some(stepped(first, std::iter::once(step).chain(later)))
        }
    }
}

fn width(code: u8) -> usize {
    [26, 28, 30, 32, 40, 48, 56, 64].get(usize::from(code).wrapping_sub(24)).copied().unwrap_or(usize::from(code) + 1)
}

/// The sum of a first number and those that the steps lead to. The decoder would take a negative one for a vast one.
fn stepped(first: u64, steps: impl Iterator<Item = i128>) -> u128 {
    let later = steps.scan(i128::from(first), |number, step| {
        *number += step;
        Some(u128::try_from(*number).unwrap_or(u64::MAX.into()))
    });
    later.sum::<u128>() + u128::from(first)
}

/// Numbers of so many bits, the highest first.
fn packed<'a>(bytes: &mut &'a [u8], count: usize, bits: usize) -> Option<impl Iterator<Item = u128> + use<'a>> {
    let stored = bytes.split_off(..(count * bits).div_ceil(8))?;
    Some((0..count).map(move |index| {
        let (start, end) = (index * bits, (index + 1) * bits);
        let covering = stored[start / 8..end.div_ceil(8)].iter().fold(0, |all, &byte| all << 8 | u128::from(byte));
        covering >> (end.next_multiple_of(8) - end) & ((1 << bits) - 1)
    }))
}
