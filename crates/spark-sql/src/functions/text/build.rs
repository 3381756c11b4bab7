//! Functions that put strings together.

use std::borrow::Cow;

use arrow::datatypes::DataType;

use super::{count, length, offset};
use crate::call::Call;
use crate::error::Result;
use crate::functions::Entry;
use crate::functions::cells::{Bytes, Cell, Int, Kind, Readable, Text, collect};
use crate::functions::collections::{self, Lists};
use crate::functions::rows::{Column, Operand, batchwise, columns, rowwise};
use crate::limits;
use crate::typed::Typed;
use crate::types::{array_of, element_of};

pub const FUNCTIONS: &[Entry] = &[
    ("concat", concat),
    ("concat_ws", concat_ws),
    ("elt", elt),
    ("repeat", rowwise!(|text: Text, times: Int| -> Text { repeat(text, times) })),
    ("space", rowwise!(|times: Int| -> Text { repeat(" ", times) })),
    ("lpad rpad", pad),
    ("replace", replace),
    ("reverse", |call| match call.args.first().map(|arg| &arg.data_type) {
        Some(DataType::List(_)) => collections::order::reverse(call),
        Some(DataType::Binary) => {
            rowwise!(call, |bytes: Bytes| -> Bytes { bytes.iter().rev().copied().collect::<Vec<_>>() })
        }
        _ => rowwise!(call, |text: Text| -> Text { text.chars().rev().collect::<String>() }),
    }),
];

fn all_as(args: &[Typed], to: &DataType) -> Result<Vec<Typed>> {
    args.iter().map(|arg| arg.clone().implicit(to)).collect()
}

fn all_binary(args: &[Typed]) -> bool {
    !args.is_empty() && args.iter().all(|arg| arg.data_type == DataType::Binary)
}

/// Joins `parts`, once it is known that the result is not too large.
pub fn join(parts: &[&str], separator: &str) -> Result<String> {
    limits::batch(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator))
}

fn concat(call: Call) -> Result<Typed> {
    if call.args.iter().any(|arg| element_of(&arg.data_type).is_some()) {
        return collections::arrays::concat(call);
    }
    if all_binary(&call.args) {
        return batchwise(&call, call.args.clone(), DataType::Binary, |operands, rows| {
            let columns = columns::<Bytes>(operands)?;
            collect::<Bytes, _>(rows, |row| {
                let parts = columns.iter().map(|column| column.get(row)).collect::<Option<Vec<_>>>()?;
                Some(limits::batch(parts.iter().map(|part| part.len()).sum()).map(|()| parts.concat()))
            })
        });
    }
    batchwise(&call, all_as(&call.args, &DataType::Utf8)?, DataType::Utf8, |operands, rows| {
        let (columns, mut parts) = (columns::<Text>(operands)?, Vec::new());
        collect::<Text, _>(rows, |row| {
            parts.clear();
            parts.extend(columns.iter().map_while(|column| column.get(row)));
            (parts.len() == columns.len()).then(|| join(&parts, ""))
        })
    })
}

/// Arrays give their elements, and NULLs are left out.
fn concat_ws(call: Call) -> Result<Typed> {
    call.arity(1..=usize::MAX)?;
    let cast = |(index, arg): (usize, &Typed)| match element_of(&arg.data_type) {
        Some(_) if index > 0 => arg.clone().implicit(&array_of(DataType::Utf8)),
        _ => arg.clone().implicit(&DataType::Utf8),
    };
    let args = call.args.iter().enumerate().map(cast).collect::<Result<Vec<_>>>()?;
    batchwise(&call, args, DataType::Utf8, |operands, rows| {
        let lists: Vec<_> = operands.iter().map(|operand| Lists::of(operand).ok()).collect();
        let texts = operands.iter().zip(&lists).map(|(operand, lists)| match lists {
            Some(lists) => Column::<Text>::of(&lists.values),
            None => operand.column(),
        });
        let (texts, mut parts) = (texts.collect::<Result<Vec<_>>>()?, Vec::new());
        collect::<Text, _>(rows, |row| {
            parts.clear();
            for (texts, lists) in texts.iter().zip(&lists).skip(1) {
                let span = lists.as_ref().map_or(row..row + 1, |lists| lists.get(row).unwrap_or(0..0));
                parts.extend(span.filter_map(|index| texts.get(index)));
            }
            Some(join(&parts, texts[0].get(row)?))
        })
    })
}

fn elt(call: Call) -> Result<Typed> {
    fn choose<K: Readable>(operands: &[Operand], rows: usize) -> Result<arrow::array::ArrayRef>
    where
        for<'a> K::Value<'a>: Cell<K>,
    {
        let (position, choices) = (operands[0].column::<Int>()?, columns::<K>(&operands[1..])?);
        collect::<K, _>(rows, |row| choices.get(count(position.get(row)?).checked_sub(1)?)?.get(row))
    }
    call.arity(2..=usize::MAX)?;
    let binary = all_binary(&call.args[1..]);
    let returns = if binary { Bytes::data_type() } else { Text::data_type() };
    let args = [all_as(&call.args[..1], &DataType::Int32)?, all_as(&call.args[1..], &returns)?].concat();
    batchwise(&call, args, returns, if binary { choose::<Bytes> } else { choose::<Text> })
}

fn repeat(text: &str, times: i32) -> Result<String> {
    limits::growth(text.len().saturating_mul(count(times).saturating_sub(1)))?;
    Ok(text.repeat(count(times)))
}

/// What is already too long is cut.
fn pad(call: Call) -> Result<Typed> {
    let left = call.name == "lpad";
    if call.has(0, &DataType::Binary) && (call.args.len() == 2 || call.has(2, &DataType::Binary)) {
        let call = call.or(2, [Typed::literal(datafusion::common::ScalarValue::Binary(Some(vec![0])))])?;
        return rowwise!(call, |bytes: Bytes, width: Int, filler: Bytes| -> Bytes {
            let kept = &bytes[..count(width).min(bytes.len())];
            let missing = limits::growth(count(width) - kept.len())?;
            let filler: Vec<u8> = filler.iter().copied().cycle().take(missing).collect();
            Ok(if left { [&filler, kept].concat() } else { [kept, &filler].concat() })
        });
    }
    rowwise!(call.or(2, [Typed::literal(" ")])?, |text: Text, width: Int, filler: Text| -> Text {
        let kept = &text[..offset(text, count(width))];
        let missing = if filler.is_empty() { 0 } else { limits::growth(count(width) - length(kept))? };
        let filler: String = filler.chars().cycle().take(missing).collect();
        Ok(if left { filler + kept } else { [kept, &filler].concat() })
    })
}

fn replace(call: Call) -> Result<Typed> {
    rowwise!(call.or(2, [Typed::literal("")])?, |text: Text, old: Text, new: Text| -> Text {
        if old.is_empty() || !text.contains(old) {
            return Ok(Cow::Borrowed(text));
        }
        if new.len() > old.len() {
            limits::growth(text.matches(old).count().saturating_mul(new.len() - old.len()))?;
        }
        Ok(Cow::Owned(text.replace(old, new)))
    })
}
