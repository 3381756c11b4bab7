//! `LIKE` and `RLIKE`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray, StringArray};
use arrow::compute::kernels::comparison;
use arrow::datatypes::DataType;

use crate::JavaRegex;
use crate::error::{Result, refuse};
use crate::kernel::kernel;
use crate::limits;
use crate::typed::Typed;

/// Arrow cannot be interrupted, so it gets few rows at a time for a long pattern, or one that it compiles for each row.
const SLOW_ROWS: usize = 256;
const LONG_PATTERN: usize = 256;

pub fn like(text: Typed, pattern: Typed, escape: char) -> Result<Typed> {
    let (text, pattern) = (text.implicit(&DataType::Utf8)?, pattern.implicit(&DataType::Utf8)?);
    if let Some(pattern) = pattern.constant_text() {
        let step = if pattern.len() > LONG_PATTERN { SLOW_ROWS } else { usize::MAX };
        let pattern = StringArray::new_scalar(with_backslashes(pattern, escape)?);
        return Ok(kernel("like", [text], DataType::Boolean, move |args| {
            limits::in_parts(args[0].len(), step, |rows| {
                Ok(Arc::new(comparison::like(&args[0].slice(rows.start, rows.len()), &pattern)?))
            })
        }));
    }
    Ok(kernel("like", [text, pattern], DataType::Boolean, move |args| {
        let pairs = args[0].as_string::<i32>().iter().zip(args[1].as_string::<i32>());
        let patterns = pairs.map(|(text, pattern)| text.and(pattern).map(|p| with_backslashes(p, escape)).transpose());
        let patterns = patterns.collect::<Result<StringArray>>()?;
        limits::in_parts(patterns.len(), SLOW_ROWS, |rows| {
            let (texts, patterns) = (args[0].slice(rows.start, rows.len()), patterns.slice(rows.start, rows.len()));
            Ok(Arc::new(comparison::like(&texts, &patterns)?))
        })
    }))
}

/// The same pattern as Arrow reads it.
fn with_backslashes(pattern: &str, escape: char) -> Result<String> {
    let mut rewritten = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        let literal = match c {
            _ if c != escape => c,
            _ => match chars.next() {
                Some(next) if matches!(next, '%' | '_') || next == escape => next,
                _ => refuse!("in a LIKE pattern, {escape} may stand only before %, _ or itself"),
            },
        };
        if literal == '\\' || (c == escape && matches!(literal, '%' | '_')) {
            rewritten.push('\\');
        }
        rewritten.push(literal);
    }
    Ok(rewritten)
}

pub fn rlike(text: Typed, pattern: Typed) -> Result<Typed> {
    let (text, pattern) = (text.implicit(&DataType::Utf8)?, pattern.implicit(&DataType::Utf8)?);
    if let Some(pattern) = pattern.constant_text() {
        let regex = JavaRegex::new(pattern)?;
        return Ok(kernel("rlike", [text], DataType::Boolean, move |args| {
            Ok(Arc::new(regex.matches(args[0].as_string())?))
        }));
    }
    Ok(kernel("rlike", [text, pattern], DataType::Boolean, |args| {
        const MAX_COMPILED: usize = 64;
        let mut compiled = HashMap::new();
        let verdicts = args[0].as_string::<i32>().iter().zip(args[1].as_string::<i32>()).map(|(text, pattern)| {
            let Some((text, pattern)) = text.zip(pattern) else { return Ok(None) };
            if compiled.len() > MAX_COMPILED {
                compiled.clear();
            }
            let regex = match compiled.entry(pattern) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(JavaRegex::new(pattern)?),
            };
            regex.is_match(text).map(Some)
        });
        Ok(Arc::new(verdicts.collect::<Result<BooleanArray, String>>()?))
    }))
}
