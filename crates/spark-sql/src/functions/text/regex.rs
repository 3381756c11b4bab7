//! Functions of Java regular expressions.

use std::ops::Range;

use arrow::array::{MapBuilder, StringBuilder};
use arrow::datatypes::DataType;

use super::{count, offset};
use crate::JavaRegex;
use crate::call::Call;
use crate::error::{Result, refuse};
use crate::functions::Entry;
use crate::functions::cells::{Cell, Int, Text, Texts};
use crate::functions::rows::{Prepared, batchwise, columns, rowwise};
use crate::limits;
use crate::typed::Typed;
use crate::types::map_of;

pub const FUNCTIONS: &[Entry] = &[
    ("regexp_extract", |call| {
        let regex = prepare(&call, 1)?;
        rowwise!(call.or(2, [Typed::literal(1)])?, |text: Text, pattern: Text, group: Int| -> Text {
            Ok(regex.with(pattern, |regex| extract(regex, text, group, 1))??.pop().unwrap_or(""))
        })
    }),
    ("regexp_extract_all", |call| {
        let regex = prepare(&call, 1)?;
        rowwise!(call.or(2, [Typed::literal(1)])?, |text: Text, pattern: Text, group: Int| -> Texts {
            regex.with(pattern, |regex| extract(regex, text, group, usize::MAX))
        })
    }),
    ("regexp_substr", |call| {
        let regex = prepare(&call, 1)?;
        rowwise!(call, |text: Text, pattern: Text| -> Text {
            Ok(regex.with(pattern, |regex| extract(regex, text, 0, 1))??.pop().filter(|found| !found.is_empty()))
        })
    }),
    ("regexp_count", |call| {
        let regex = prepare(&call, 1)?;
        rowwise!(call, |text: Text, pattern: Text| -> Int {
            Ok(regex.with(pattern, |regex| extract(regex, text, 0, usize::MAX))??.len() as i32)
        })
    }),
    ("regexp_instr", regexp_instr),
    ("regexp_replace", regexp_replace),
    ("split", |call| {
        let regex = prepare(&call, 1)?;
        rowwise!(call.or(2, [Typed::literal(-1)])?, |text: Text, pattern: Text, limit: Int| -> Texts {
            match pattern.is_empty() && !text.is_empty() {
                true => Ok(characters(text, count(limit))),
                false => regex.with(pattern, |regex| split(regex, text, count(limit)))?,
            }
        })
    }),
    ("str_to_map", str_to_map),
];

type Groups = [Option<Range<usize>>];

fn prepare(call: &Call, index: usize) -> Result<Prepared<JavaRegex>> {
    Prepared::new(call, index, |pattern| Ok(JavaRegex::new(pattern)?))
}

fn group_text<'a>(text: &'a str, groups: &Groups, group: usize) -> &'a str {
    groups.get(group).cloned().flatten().map_or("", |span| &text[span])
}

/// Steps through the matches. It fails where Java would also match between the halves of a surrogate pair.
fn each_match(regex: &JavaRegex, text: &str, mut visit: impl FnMut(&Groups) -> bool) -> Result<()> {
    let mut before_pair = false;
    regex.each_match(text, |groups| {
        let go_on = visit(groups);
        let empty = groups[0].as_ref().filter(|span| go_on && span.is_empty());
        before_pair |= empty.is_some_and(|span| text[span.end..].starts_with(|c: char| c.len_utf16() == 2));
        go_on
    })?;
    let mut inside_pair = false;
    if before_pair {
        // Like a half, this character is neither a letter, a digit nor a space.
        regex.each_match("\u{fffd}\u{fffd}", |groups| {
            inside_pair |= groups[0] == Some(3..3);
            true
        })?;
    }
    if inside_pair {
        refuse!("the pattern matches the empty string, so Spark would cut an emoji or a like character in two");
    }
    Ok(())
}

/// One group of each of the first `most` matches. A group that does not exist is an error only once there is a match.
fn extract<'a>(regex: &JavaRegex, text: &'a str, group: i32, most: usize) -> Result<Vec<&'a str>> {
    let mut found = Vec::new();
    each_match(regex, text, |groups| {
        found.push(group_text(text, groups, count(group)));
        found.len() < most
    })?;
    if !found.is_empty() && (group < 0 || count(group) > regex.group_count()) {
        refuse!("there is no group {group}: the pattern has {}", regex.group_count());
    }
    Ok(found)
}

/// Spark ignores the group, and counts in UTF-16 units.
fn regexp_instr(call: Call) -> Result<Typed> {
    let regex = prepare(&call, 1)?;
    rowwise!(call.or(2, [Typed::literal(0)])?, |text: Text, pattern: Text, _group: Int| -> Int {
        let mut start = None;
        regex.with(pattern, |regex| {
            regex.each_match(text, |groups| {
                start = groups[0].as_ref().map(|span| span.start);
                false
            })
        })??;
        Ok(start.map_or(0, |at| text[..at].encode_utf16().count() as i32 + 1))
    })
}

fn regexp_replace(call: Call) -> Result<Typed> {
    let call = call.or(3, [Typed::literal(1)])?;
    let Some(from @ 1..) = call.args[3].clone().implicit(&DataType::Int32)?.constant_integer() else {
        refuse!("the position of regexp_replace must be a constant from 1 up");
    };
    let regex = prepare(&call, 1)?;
    rowwise!(call.with(&call.args[..3]), |text: Text, pattern: Text, template: Text| -> Text {
        let (kept, rest) = text.split_at(offset(text, count(from - 1)));
        let mut result = kept.to_owned();
        if from == 1 || !rest.is_empty() {
            regex.with(pattern, |regex| replace(regex, rest, template, &mut result))??;
        }
        Ok(result)
    })
}

fn replace(regex: &JavaRegex, text: &str, template: &str, result: &mut String) -> Result<()> {
    let (mut copied, mut outcome) = (0, Ok(()));
    let allowance = result.len() + text.len();
    let visit = |groups: &Groups| {
        let Some(span) = &groups[0] else { return false };
        result.push_str(&text[copied..span.start]);
        copied = span.end;
        outcome = expand(regex, template, |part| {
            result.push_str(part.unwrap_or_else(|group| group_text(text, groups, group)));
            limits::growth(result.len().saturating_sub(allowance)).map(drop)
        });
        outcome.is_ok()
    };
    // Halves with nothing put between them join again.
    if template.is_empty() {
        regex.each_match(text, visit)?
    } else {
        each_match(regex, text, visit)?
    }
    result.push_str(&text[copied..]);
    outcome
}

/// Reads a replacement as Java does, and emits each literal (`Ok`) or group number (`Err`) in it.
fn expand(regex: &JavaRegex, template: &str, mut emit: impl FnMut(Result<&str, usize>) -> Result<()>) -> Result<()> {
    let mut rest = template;
    while let Some(at) = rest.find(['\\', '$']) {
        emit(Ok(&rest[..at]))?;
        let (escape, after) = (rest[at..].starts_with('\\'), &rest[at + 1..]);
        let found = match escape {
            true => after.chars().next().map(|c| (Ok(&after[..c.len_utf8()]), c.len_utf8())),
            false => group_reference(regex, after).map(|(group, used)| (Err(group), used)),
        };
        let Some((part, used)) = found else {
            refuse!("the replacement has a stray `\\` or a `$` without the number of a group")
        };
        emit(part)?;
        rest = &after[used..];
    }
    emit(Ok(rest))
}

/// The group that the text after a `$` names, and the bytes that name it. Digits count while such a group exists.
///
/// `${name}` is not read: Spark takes it for a variable of the session, and removes it from the SQL text.
fn group_reference(regex: &JavaRegex, text: &str) -> Option<(usize, usize)> {
    let numbers = text.bytes().take_while(u8::is_ascii_digit).scan(0, |number, digit| {
        *number = *number * 10 + usize::from(digit - b'0');
        (*number <= regex.group_count()).then_some(*number)
    });
    numbers.zip(1..).last()
}

/// Java's `String.split`, keeping empty parts at the end. A limit of 0 is none.
fn split<'a>(regex: &JavaRegex, text: &'a str, limit: usize) -> Result<Vec<&'a str>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    each_match(regex, text, |groups| {
        let room = parts.len() + 1 != limit;
        if let Some(span) = groups[0].as_ref().filter(|span| room && span.end > 0) {
            parts.push(&text[start..span.start]);
            start = span.end;
        }
        room
    })?;
    parts.push(&text[start..]);
    Ok(parts)
}

fn characters(text: &str, limit: usize) -> Vec<&str> {
    let (single, rest) = text.split_at(offset(text, limit.wrapping_sub(1)));
    single.split_inclusive(|_| true).chain(Some(rest).filter(|rest| !rest.is_empty())).collect()
}

fn str_to_map(call: Call) -> Result<Typed> {
    let call = call.or(1, [Typed::literal(","), Typed::literal(":")])?;
    let (between, within) = (prepare(&call, 1)?, prepare(&call, 2)?);
    let args = call.without_casts(.., &DataType::Utf8)?.cast_to(3, &[const { DataType::Utf8 }; 3])?;
    batchwise(&call, args, map_of(DataType::Utf8, DataType::Utf8), move |operands, rows| {
        let columns = columns::<Text>(operands)?;
        let mut maps = MapBuilder::new(None, StringBuilder::new(), StringBuilder::new());
        for row in 0..rows {
            let given = columns[0].get(row).zip(columns[1].get(row)).zip(columns[2].get(row));
            if let Some(((text, outer), inner)) = given {
                let mut keys = std::collections::HashSet::new();
                for entry in between.with(outer, |regex| split(regex, text, 0))?? {
                    let parts = within.with(inner, |regex| split(regex, entry, 2))??;
                    if !keys.insert(parts[0]) {
                        refuse!("str_to_map met the same key twice");
                    }
                    Cell::<Text>::put(parts[0], maps.keys())?;
                    Cell::<Text>::put(parts.get(1).copied(), maps.values())?;
                }
            }
            maps.append(given.is_some())?;
        }
        Ok(std::sync::Arc::new(maps.finish()))
    })
}
