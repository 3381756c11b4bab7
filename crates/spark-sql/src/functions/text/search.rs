//! Functions that look for one string in another, or compare two.

use arrow::datatypes::DataType;

use super::{count, length, offset};
use crate::call::Call;
use crate::error::{Result, refuse};
use crate::functions::Entry;
use crate::functions::cells::{Bool, Bytes, Double, Int, Text};
use crate::functions::rows::rowwise;
use crate::limits;
use crate::ops;
use crate::typed::Typed;

pub const FUNCTIONS: &[Entry] = &[
    ("contains", |call| has(call, |text, part| memchr::memmem::find(text, part).is_some())),
    ("startswith", |call| has(call, <[u8]>::starts_with)),
    ("endswith", |call| has(call, <[u8]>::ends_with)),
    ("instr", instr),
    ("locate position", locate),
    (
        "find_in_set",
        rowwise!(|item: Text, set: Text| -> Int {
            set.split(',').position(|x| x == item).map_or(0, |at| at as i32 + 1)
        }),
    ),
    ("levenshtein", levenshtein),
    (
        "jaro_winkler_similarity",
        rowwise!(|a: Text, b: Text| -> Double { limits::comparisons(a, b).map(|()| jaro_winkler(a, b)) }),
    ),
];

/// The bytes at which `part` starts, overlaps included.
pub fn occurrences<'a>(text: &'a str, part: &'a str) -> impl DoubleEndedIterator<Item = usize> + 'a {
    let first = part.bytes().next().unwrap_or(0);
    memchr::memchr_iter(first, text.as_bytes()).filter(move |&at| text.as_bytes()[at..].starts_with(part.as_bytes()))
}

fn has(call: Call, test: impl Fn(&[u8], &[u8]) -> bool + Send + Sync + 'static) -> Result<Typed> {
    match call.has(0, &DataType::Binary) && call.has(1, &DataType::Binary) {
        true => rowwise!(call, |bytes: Bytes, part: Bytes| -> Bool { test(bytes, part) }),
        false => rowwise!(call, |text: Text, part: Text| -> Bool { test(text.as_bytes(), part.as_bytes()) }),
    }
}

/// The character that starts at a byte, from 1, or 0 for none.
fn position(text: &str, byte: Option<usize>) -> i32 {
    byte.map_or(0, |at| length(&text[..at]) as i32 + 1)
}

/// A negative start searches backwards from that far before the end.
fn instr(call: Call) -> Result<Typed> {
    if call.args.len() == 2 {
        return rowwise!(call, |text: Text, part: Text| -> Int { position(text, text.find(part)) });
    }
    let call = call.or(2, [Typed::literal(1), Typed::literal(1)])?;
    rowwise!(call, |text: Text, part: Text, start: Int, nth: Int| -> Int {
        let Some(skip) = count(nth).checked_sub(1) else { refuse!("instr counts occurrences from 1, not {nth}") };
        let found = match start {
            _ if part.is_empty() => Some(0),
            0 => None,
            1.. => {
                let first = offset(text, count(start - 1));
                occurrences(text, part).filter(|&at| at >= first).nth(skip)
            }
            _ => length(text).checked_sub(start.unsigned_abs() as usize).and_then(|last| {
                let last = offset(text, last);
                occurrences(text, part).filter(|&at| at <= last).nth_back(skip)
            }),
        };
        Ok(position(text, found))
    })
}

fn locate(call: Call) -> Result<Typed> {
    let call = call.or(2, [Typed::literal(1)])?;
    let found = rowwise!(call, |part: Text, text: Text, start: Int| -> Int {
        match start {
            ..1 => 0,
            _ if part.is_empty() => 1,
            _ => {
                let skipped = offset(text, count(start - 1));
                position(text, text[skipped..].find(part).map(|at| skipped + at))
            }
        }
    })?;
    match call.args[2].clone().implicit(&DataType::Int32)? {
        start if start.constant_integer().is_some() => Ok(found),
        start => ops::case(vec![(ops::is_null(start), Typed::literal(0))], Some(found)),
    }
}

/// Unlike the usual definition, a common start counts however unlike the strings are, and half a swap counts too.
fn jaro_winkler(a: &str, b: &str) -> f64 {
    if a == b {
        return 1.0;
    }
    let (a, b): (Vec<u16>, Vec<u16>) = (a.encode_utf16().collect(), b.encode_utf16().collect());
    let (reach, mut taken) = ((a.len().max(b.len()) / 2).saturating_sub(1), vec![false; b.len()]);
    let partner = |(at, &c): (usize, &u16)| {
        let found =
            (at.saturating_sub(reach)..b.len().min(at + reach + 1)).find(|&other| !taken[other] && b[other] == c)?;
        taken[found] = true;
        Some(c)
    };
    let matched: Vec<u16> = a.iter().enumerate().filter_map(partner).collect();
    if matched.is_empty() {
        return 0.0;
    }
    let partners = b.iter().zip(taken).filter_map(|(c, taken)| taken.then_some(c));
    let (shared, misplaced) =
        (matched.len() as f64, matched.iter().zip(partners).filter(|(a, b)| a != b).count() as f64);
    let jaro = (shared / a.len() as f64 + shared / b.len() as f64 + (shared - misplaced / 2.0) / shared) / 3.0;
    let prefix = a.iter().zip(&b).take(4).take_while(|(a, b)| a == b).count() as f64;
    jaro + prefix * 0.1 * (1.0 - jaro)
}

/// A distance past the threshold is -1.
fn levenshtein(call: Call) -> Result<Typed> {
    rowwise!(call.or(2, [Typed::literal(i32::MAX)])?, |a: Text, b: Text, threshold: Int| -> Int {
        limits::comparisons(a, b)?;
        let distance = strsim::levenshtein(a, b) as i32;
        Ok(if distance > threshold { -1 } else { distance })
    })
}
