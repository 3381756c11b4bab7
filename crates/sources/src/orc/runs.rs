//! The run-length encoded numbers of an ORC stream, which the decoder does not hand out as they are stored.

use std::io::Read;
use std::iter::{from_fn, once, repeat_n};

use orc_rust::proto::column_encoding::Kind as Encoding;
use prost::encoding::encode_varint;

use crate::varint::{from_zigzag, unsigned};

/// No run has more bytes.
const LONGEST_RUN: usize = 8 << 10;
/// Stands for a run that no writer makes. It is no length, time or fraction.
const MALFORMED: i64 = i64::MIN;

/// How a stream's numbers carry their sign.
#[derive(Clone, Copy)]
pub(super) enum Sign {
    /// It is meant for numbers from 0 on, so a negative one takes 64 bits.
    Unsigned,
    Zigzag,
}

impl Sign {
    fn read(self, stored: u64) -> i64 {
        match self {
            Self::Unsigned => stored as i64,
            Self::Zigzag => from_zigzag(stored),
        }
    }

    fn write(self, number: i64) -> u64 {
        match self {
            Self::Unsigned => number as u64,
            Self::Zigzag => (number << 1 ^ number >> 63) as u64,
        }
    }
}

fn is_old(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::Direct | Encoding::Dictionary)
}

/// As far as they can be read. The decoder reports the rest, when it gets there.
pub(super) fn numbers(mut stream: impl Read, encoding: Encoding, sign: Sign) -> impl Iterator<Item = i64> {
    let (mut bytes, mut at, mut has_more) = (Vec::new(), 0, true);
    let runs = from_fn(move || {
        if has_more && bytes.len() - at < LONGEST_RUN {
            bytes.drain(..std::mem::take(&mut at));
            let wanted = 8 * LONGEST_RUN;
            has_more = stream.by_ref().take(wanted as u64).read_to_end(&mut bytes).is_ok_and(|read| read == wanted);
        }
        let mut rest = &bytes[at..];
        let numbers = if is_old(encoding) { old_run(&mut rest, sign) } else { run(&mut rest, sign) };
        at = bytes.len() - rest.len();
        numbers
    });
    runs.flatten()
}

/// The most numbers that [`listed`] takes.
pub(super) const LONGEST_LIST: usize = 128;

/// One run that spells out each number.
pub(super) fn listed(numbers: impl ExactSizeIterator<Item = i64>, encoding: Encoding, sign: Sign) -> Vec<u8> {
    let (count, stored) = (numbers.len() as u8, numbers.map(|number| sign.write(number)));
    if is_old(encoding) {
        let mut run = vec![count.wrapping_neg()];
        stored.for_each(|number| encode_varint(number, &mut run));
        run
    } else {
        const DIRECT_64_BITS: u8 = 1 << 6 | 31 << 1;
        [DIRECT_64_BITS, count - 1].into_iter().chain(stored.flat_map(u64::to_be_bytes)).collect()
    }
}

fn byte(bytes: &mut &[u8]) -> Option<u8> {
    bytes.split_off_first().copied()
}

/// One run in the first version of the encoding.
fn old_run(bytes: &mut &[u8], sign: Sign) -> Option<Vec<i64>> {
    match byte(bytes)? as i8 {
        listed @ ..0 => (listed..0).map(|_| unsigned(bytes).map(|stored| sign.read(stored))).collect(),
        more => {
            let (step, first) = (byte(bytes)? as i8, sign.read(unsigned(bytes)?));
            Some(stepped(first, repeat_n(step.into(), more as usize + 2)))
        }
    }
}

/// One run in the second version.
fn run(bytes: &mut &[u8], sign: Sign) -> Option<Vec<i64>> {
    let header = byte(bytes)?;
    if header >> 6 == 0 {
        let repeated = packed(bytes, 1, 8 * (usize::from(header >> 3) + 1))?.next()?;
        return Some(vec![sign.read(repeated); usize::from(header & 7) + 3]);
    }
    let (code, count) = (header >> 1 & 31, (usize::from(header & 1) << 8 | usize::from(byte(bytes)?)) + 1);
    match header >> 6 {
        1 => Some(packed(bytes, count, width(code))?.map(|stored| sign.read(stored)).collect()),
        2 => patched(bytes, count, width(code)),
        _ => {
            let (first, step) = (sign.read(unsigned(bytes)?), Sign::Zigzag.read(unsigned(bytes)?));
            if code == 0 {
                return Some(stepped(first, repeat_n(step, count - 1)));
            }
            let later = packed(bytes, count.saturating_sub(2), width(code))?.map(|size| size as i64);
            Some(stepped(first, once(step).chain(later.map(|size| if step < 0 { size.wrapping_neg() } else { size }))))
        }
    }
}

/// A base, the low bits of what each number adds to it, and a list of the high bits that a few of them have.
fn patched(bytes: &mut &[u8], count: usize, low_bits: usize) -> Option<Vec<i64>> {
    let (third, fourth) = (byte(bytes)?, byte(bytes)?);
    let (base_bits, high_bits) = (8 * (usize::from(third >> 5) + 1), width(third & 31));
    let (base, minus) = (packed(bytes, 1, base_bits)?.next()?, 1 << (base_bits - 1));
    let base = if base >= minus { -((base - minus) as i64) } else { base as i64 };
    let mut added: Vec<u64> = packed(bytes, count, low_bits)?.collect();
    let entry_bits = (0..32).map(width).find(|bits| *bits > high_bits + usize::from(fourth >> 5))?;
    let mut at: usize = 0;
    for (number, entry) in packed(bytes, usize::from(fourth & 31), entry_bits)?.enumerate() {
        let (gap, high) = ((entry >> high_bits) as usize, u128::from(entry & ((1 << high_bits) - 1)));
        at = at.saturating_add(gap);
        match (added.get_mut(at), u64::try_from(high << low_bits)) {
            (Some(low), Ok(high)) if gap > 0 || number == 0 => *low |= high,
            _ => return Some(vec![MALFORMED]),
        }
    }
    Some(added.into_iter().map(|added| base.wrapping_add_unsigned(added)).collect())
}

fn width(code: u8) -> usize {
    [26, 28, 30, 32, 40, 48, 56, 64].get(usize::from(code).wrapping_sub(24)).copied().unwrap_or(usize::from(code) + 1)
}

/// A first number, and those that the steps lead to.
fn stepped(first: i64, steps: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut number = first;
    let advance = |step| {
        number = number.wrapping_add(step);
        number
    };
    once(0).chain(steps).map(advance).collect()
}

/// Numbers of so many bits, the highest first.
fn packed<'a>(bytes: &mut &'a [u8], count: usize, bits: usize) -> Option<impl Iterator<Item = u64> + use<'a>> {
    let stored = bytes.split_off(..(count * bits).div_ceil(8))?;
    Some((0..count).map(move |index| {
        let (start, end) = (index * bits, (index + 1) * bits);
        let covering = stored[start / 8..end.div_ceil(8)].iter().fold(0, |all, &byte| all << 8 | u128::from(byte));
        (covering >> (end.next_multiple_of(8) - end) & ((1 << bits) - 1)) as u64
    }))
}
