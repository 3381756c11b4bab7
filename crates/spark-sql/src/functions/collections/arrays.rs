//! Functions that measure, make and reshape arrays.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Int32Array, StructArray};
use arrow::datatypes::DataType;

use super::gather::list_array;
use super::{Gather, Lists, element, with_element};
use crate::call::Call;
use crate::coerce::{Widen, unify};
use crate::error::{Result, refuse};
use crate::functions::Entry;
use crate::functions::cells::{Int, Text, collect};
use crate::functions::rows::{Column, Operand, batchwise, columns};
use crate::functions::text::build::join;
use crate::limits;
use crate::typed::Typed;
use crate::types::{array_of, entry_of, struct_of};

pub const FUNCTIONS: &[Entry] = &[
    ("size cardinality array_size", size),
    ("array", array),
    ("array_append array_prepend", |call| {
        let [array, value] = call.exactly()?;
        insert(call.with([array, Typed::literal(if call.name == "array_append" { -1 } else { 1 }), value]))
    }),
    ("array_insert", insert),
    ("array_repeat", repeat),
    ("array_compact", compact),
    ("array_join", array_join),
    ("arrays_zip", zip),
    ("flatten", flatten),
    ("slice", slice),
];

/// Only `array_size` gives NULL for NULL. The others give -1.
fn size(call: Call) -> Result<Typed> {
    let [value] = call.exactly()?;
    let of_null = (call.name != "array_size").then_some(-1);
    if value.data_type.is_null() {
        return Ok(Typed::literal(datafusion::common::ScalarValue::Int32(of_null)));
    }
    if of_null.is_none() || entry_of(&value.data_type).is_none() {
        element(&call, &value)?;
    }
    batchwise(&call, [value], DataType::Int32, move |operands, rows| {
        let lists = Lists::of(&operands[0])?;
        if operands[0].array.len() == rows && operands[0].array.null_count() == 0 {
            return Ok(Arc::new(Int32Array::from_iter_values(lists.offsets.windows(2).map(|ends| ends[1] - ends[0]))));
        }
        collect::<Int, _>(rows, |row| lists.get(row).map(|span| span.len() as i32).or(of_null))
    })
}

fn array(call: Call) -> Result<Typed> {
    let (args, element) = unify(call.args.clone(), Widen::Strings)?;
    // A kernel needs an operand to be a constant.
    let count = args.len();
    let args = if args.is_empty() { vec![Typed::null(&element)?] } else { args };
    batchwise(&call, args, array_of(element), move |operands, rows| {
        Gather::new(operands.iter().map(|operand| &operand.array)).lists(rows, Some, |result, row| {
            (0..count).try_for_each(|source| result.one(source, operands[source].index(row)))
        })
    })
}

/// Joins arrays, or the entries of maps.
pub fn concatenate(operands: &[Operand], rows: usize) -> Result<arrow::array::ArrayRef> {
    let lists = Lists::all(operands)?;
    let spans = |row| lists.iter().map(|lists| lists.get(row)).collect::<Option<Vec<_>>>();
    Gather::new(lists.iter().map(|lists| &lists.values)).lists(rows, spans, |result, spans| {
        spans.into_iter().enumerate().try_for_each(|(source, span)| result.span(source, span))
    })
}

pub fn concat(call: Call) -> Result<Typed> {
    call.args.iter().try_for_each(|arg| element(&call, arg).map(drop))?;
    let (args, common) = unify(call.args.clone(), Widen::Strings)?;
    batchwise(&call, args, common, concatenate)
}

/// A position outside the array pads it with NULLs. -1 is after the last element.
fn insert(call: Call) -> Result<Typed> {
    let [array, position, value] = call.exactly()?;
    if !matches!(position.data_type, DataType::Int8 | DataType::Int16 | DataType::Int32) {
        refuse!("a position in an array must be an int, not {}", position.type_name());
    }
    let [array, value] = with_element(&call, array, value, Widen::Tightly)?;
    let returns = array.data_type.clone();
    batchwise(&call, [array, position.implicit(&DataType::Int32)?, value], returns, |operands, rows| {
        let (lists, positions, values) = (Lists::of(&operands[0])?, operands[1].column::<Int>()?, &operands[2]);
        let input = |row| Some((lists.get(row)?, positions.get(row)?, values.index(row)));
        Gather::new([&lists.values, &values.array]).lists(rows, input, |result, (span, position, value)| {
            let Some(distance) = (position.unsigned_abs() as usize).checked_sub(1) else {
                refuse!("array_insert counts from 1, not 0");
            };
            let (passed, padding) = (distance.min(span.len()), limits::growth(distance.saturating_sub(span.len()))?);
            let (cut, before) = if position > 0 { (span.start + passed, padding) } else { (span.end - passed, 0) };
            result.span(0, span.start..cut)?;
            result.nulls(before)?;
            result.one(1, value)?;
            result.nulls(padding - before)?;
            result.span(0, cut..span.end)
        })
    })
}

fn repeat(call: Call) -> Result<Typed> {
    let [value, times] = call.without_casts(1.., &DataType::Int32)?.exactly()?;
    let returns = array_of(value.data_type.clone());
    batchwise(&call, [value, times.implicit(&DataType::Int32)?], returns, |operands, rows| {
        let times = operands[1].column::<Int>()?;
        let input = |row| Some((operands[0].index(row), times.get(row)?));
        Gather::new([&operands[0].array]).lists(rows, input, |result, (value, times)| {
            (0..limits::growth(times.max(0) as usize)?).try_for_each(|_| result.one(0, value))
        })
    })
}

fn compact(call: Call) -> Result<Typed> {
    let [array] = call.exactly()?;
    let returns = array_of(element(&call, &array)?);
    batchwise(&call, [array], returns, |operands, rows| {
        let lists = Lists::of(&operands[0])?;
        let nulls = lists.values.logical_nulls();
        let valid = |&index: &usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index));
        let input = |row| lists.get(row);
        Gather::new([&lists.values])
            .lists(rows, input, |result, span| span.filter(valid).try_for_each(|i| result.one(0, i)))
    })
}

/// NULL elements are left out, unless a third argument stands for them.
fn array_join(call: Call) -> Result<Typed> {
    let args = call
        .without_casts(1.., &DataType::Utf8)?
        .cast_to(2, &[array_of(DataType::Utf8), DataType::Utf8, DataType::Utf8])?;
    batchwise(&call, args, DataType::Utf8, |operands, rows| {
        let (lists, texts) = (Lists::of(&operands[0])?, columns::<Text>(&operands[1..])?);
        let elements = Column::<Text>::of(&lists.values)?;
        collect::<Text, _>(rows, |row| {
            let for_null = match texts.get(1) {
                Some(given) => Some(given.get(row)?),
                None => None,
            };
            let parts: Vec<_> = lists.get(row)?.filter_map(|index| elements.get(index).or(for_null)).collect();
            Some(join(&parts, texts[0].get(row)?))
        })
    })
}

/// The members are named after the arguments, or else numbered from 0.
fn zip(call: Call) -> Result<Typed> {
    call.arity(1..=usize::MAX)?;
    let member = |(index, arg): (usize, &Typed)| {
        Ok((call.labels.get(index).cloned().flatten().unwrap_or_else(|| index.to_string()), element(&call, arg)?))
    };
    let entry = struct_of(call.args.iter().enumerate().map(member).collect::<Result<Vec<_>>>()?);
    let DataType::Struct(fields) = entry.clone() else { refuse!("expected a struct") };
    batchwise(&call, call.args.clone(), array_of(entry), move |operands, rows| {
        let all = Lists::all(operands)?;
        let longest = |row| all.iter().try_fold(0, |longest, lists| Some(lists.get(row)?.len().max(longest)));
        let lengths: Vec<_> = (0..rows).map(longest).collect();
        let padded = all.iter().map(|lists| {
            Gather::new([&lists.values]).lists(
                rows,
                |row| lists.get(row).zip(lengths[row]),
                |result, (span, length)| {
                    result.span(0, span.clone())?;
                    result.nulls(length - span.len())
                },
            )
        });
        let padded = padded.collect::<Result<Vec<_>>>()?;
        let members = padded.iter().map(|lists| lists.as_list::<i32>().values().clone()).collect();
        let first = padded[0].as_list::<i32>();
        list_array(
            first.offsets().clone(),
            Arc::new(StructArray::try_new(fields.clone(), members, None)?),
            first.nulls().cloned(),
        )
    })
}

/// A NULL among the inner arrays gives NULL.
fn flatten(call: Call) -> Result<Typed> {
    let [array] = call.exactly()?;
    let inner @ DataType::List(_) = element(&call, &array)? else {
        refuse!("flatten takes an array of arrays, not {}", array.type_name());
    };
    batchwise(&call, [array], inner, |operands, rows| {
        let outer = Lists::of(&operands[0])?;
        let elements = Operand::of(outer.values.clone());
        let inner = Lists::of(&elements)?;
        let input = |row| outer.get(row)?.map(|index| inner.get(index)).collect::<Option<Vec<_>>>();
        Gather::new([&inner.values])
            .lists(rows, input, |result, spans| spans.into_iter().try_for_each(|span| result.span(0, span)))
    })
}

fn slice(call: Call) -> Result<Typed> {
    call.arity(3..=3)?;
    let returns = array_of(element(&call, &call.args[0])?);
    let args = call.cast_to(3, &[returns.clone(), DataType::Int32, DataType::Int32])?;
    batchwise(&call, args, returns, |operands, rows| {
        let (lists, numbers) = (Lists::of(&operands[0])?, columns::<Int>(&operands[1..])?);
        let input = |row| Some((lists.get(row)?, numbers[0].get(row)?, numbers[1].get(row)?));
        Gather::new([&lists.values]).lists(rows, input, |result, (span, from, take)| {
            if from == 0 || take < 0 {
                refuse!("slice needs a start other than 0 and a length of at least 0, not {from} and {take}");
            }
            match super::search::position(&span, from) {
                Some(start) => result.span(0, start..span.end.min(start + take as usize)),
                None => Ok(()),
            }
        })
    })
}
