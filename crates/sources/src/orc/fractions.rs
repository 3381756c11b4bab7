//! Arrow's writer stores a time before 1970 as the next whole second and a negative fraction. The decoder takes that for
//! a vast positive one, so such a column's streams are written anew before it reads them.

use std::collections::HashMap;

use bytes::Bytes;
use orc_rust::proto::stream::Kind;
use orc_rust::schema::DataType;
use orc_rust::stripe::Stripe;

use super::runs::{LONGEST_LIST, Sign, listed, numbers};
use crate::limits::check_decompressed;
use crate::{Error, Result};

const SECOND: i64 = 1_000_000_000;

/// Streams by their column and kind.
pub(super) type Streams = HashMap<(u32, Kind), Bytes>;

/// What must stand in for the stripe's own streams. For most stripes, nothing.
pub(super) fn mended(stripe: &Stripe, is_compressed: bool, file_size: u64) -> Result<Streams> {
    let (mut columns, mut mended, mut size) = (stripe.columns().to_vec(), Streams::new(), 0);
    while let Some(column) = columns.pop() {
        columns.extend(column.children());
        if !matches!(column.data_type(), DataType::Timestamp { .. } | DataType::TimestampWithLocalTimezone { .. }) {
            continue;
        }
        let encoding = column.encoding().kind();
        let read = |kind, sign| numbers(stripe.stream_map().get(&column, kind), encoding, sign).take(i32::MAX as usize);
        let mut fractions = read(Kind::Secondary, Sign::Unsigned);
        if fractions.all(|fraction| nanoseconds(fraction).is_some_and(|nanos| nanos >= 0)) {
            continue;
        }
        let mut times = read(Kind::Data, Sign::Zigzag).zip(read(Kind::Secondary, Sign::Unsigned)).peekable();
        let (mut seconds, mut fractions) = (Vec::new(), Vec::new());
        while times.peek().is_some() {
            let list: Option<Vec<_>> = times.by_ref().take(LONGEST_LIST).map(positive).collect();
            let list = list.ok_or_else(|| Error::new("its ORC data is damaged: a time is out of range"))?;
            let runs = [
                (&mut seconds, listed(list.iter().map(|time| time.0), encoding, Sign::Zigzag)),
                (&mut fractions, listed(list.iter().map(|time| time.1), encoding, Sign::Unsigned)),
            ];
            for (stream, run) in runs {
                size += run.len() as u64;
                if is_compressed {
                    // The header of a block that was left as it is.
                    stream.extend(&(run.len() << 1 | 1).to_le_bytes()[..3]);
                }
                stream.extend(run);
            }
            check_decompressed(size, file_size)?;
        }
        mended.insert((column.column_id(), Kind::Data), seconds.into());
        mended.insert((column.column_id(), Kind::Secondary), fractions.into());
    }
    Ok(mended)
}

/// The lowest three bits tell how many zeros were left out. None for a second or more.
fn nanoseconds(fraction: i64) -> Option<i64> {
    let scale = if fraction & 7 == 0 { 1 } else { 10_i64.pow((fraction & 7) as u32 + 1) };
    (fraction >> 3).checked_mul(scale).filter(|nanos| (1 - SECOND..SECOND).contains(nanos))
}

/// The decoder takes a second off a time before 1970 whose fraction is a millisecond or more, as Java's writer needs.
/// With one more taken off here and both put into the fraction, that holds for every negative one.
fn positive((second, fraction): (i64, i64)) -> Option<(i64, i64)> {
    match nanoseconds(fraction)? {
        0.. => Some((second, fraction)),
        negative => Some((second.checked_sub(1)?, (2 * SECOND + negative) << 3)),
    }
}
