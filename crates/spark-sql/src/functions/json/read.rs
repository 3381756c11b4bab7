//! `from_json`. A member that does not fit its type is NULL; an array or a map with such an element is NULL itself.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, MapArray, StringArray, StructArray, UInt64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{DataType, Field};
use base64::Engine;

use super::options::Formats;
use super::tree::{Allow, Json, is_integer, is_non_finite};
use crate::call::Call;
use crate::cast::{cast_array, parse_date, parse_timestamp, parse_timestamp_ntz};
use crate::error::{Result, refuse};
use crate::functions::cells::{Bool, Bytes, Date, Double, Float, LocalTimestamp, Long, Text, Timestamp, collect};
use crate::functions::rows::batchwise;
use crate::limits;
use crate::typed::Typed;
use crate::types::{self, MICROS_PER_SECOND, element_of, entry_of};

pub fn from_json(call: Call) -> Result<Typed> {
    call.without_casts(..2, &DataType::Utf8)?.arity(2..=3)?;
    let (text, formats) = (call.args[0].clone(), Formats::of(call.args.get(2))?);
    let schema = crate::syntax::parse_type(&call.constant_text(1)?.unwrap_or_default())?;
    let unreadable =
        |inner: &DataType| types::is_interval(inner) || entry_of(inner).is_some_and(|(key, _)| *key != DataType::Utf8);
    if !schema.is_nested() || types::contains(&schema, &unreadable) {
        refuse!("from_json reads a struct, an array or a map with string keys, and no intervals");
    }
    batchwise(&call, [text.cast(&DataType::Utf8)?], schema.clone(), move |operands, rows| {
        let texts = operands[0].column::<Text>()?;
        let documents = (0..rows).map(|row| root(texts.get(row).unwrap_or(""), &schema)).collect::<Result<Vec<_>>>()?;
        Ok(build(&documents.iter().collect::<Vec<_>>(), &schema, &formats)?.0)
    })
}

/// Malformed text is a struct of NULLs, and a lone object is an array of one struct.
fn root<'a>(text: &'a str, schema: &DataType) -> Result<Json<'a>> {
    Ok(match (Json::parse(text, Allow::NonFiniteNumbers)?, schema) {
        _ if text.trim_ascii().is_empty() => Json::Null,
        (Some(object @ Json::Object(_)), _) if matches!(element_of(schema), Some(DataType::Struct(_))) => {
            Json::Array(vec![object])
        }
        (Some(object @ Json::Object(_)), _) => object,
        (_, DataType::Struct(_)) => Json::Object(Vec::new()),
        (other, _) => other.unwrap_or(Json::Null),
    })
}

/// The values as an array, and for each whether it fits the type.
fn build(values: &[&Json], to: &DataType, formats: &Formats) -> Result<(ArrayRef, Vec<bool>)> {
    limits::batch(size_of_val(values))?;
    let array: ArrayRef = match to {
        DataType::Struct(fields) => {
            let members = fields.iter().map(|field| build_member(values, field, formats));
            let valid = values.iter().map(|value| matches!(value, Json::Object(_))).collect();
            Arc::new(StructArray::try_new_with_length(
                fields.clone(),
                members.collect::<Result<_>>()?,
                Some(valid),
                values.len(),
            )?)
        }
        DataType::List(field) => {
            let lists =
                values.iter().map(|value| if let Json::Array(elements) = value { Some(elements.iter()) } else { None });
            let (offsets, elements, valid) = build_nested(lists, field.data_type(), formats)?;
            Arc::new(ListArray::try_new(field.clone(), offsets, elements, Some(valid))?)
        }
        DataType::Map(field, _) => {
            let DataType::Struct(sides) = field.data_type() else { refuse!("expected a map type") };
            let objects =
                values.iter().map(|value| if let Json::Object(members) = value { Some(members) } else { None });
            let keys = StringArray::from_iter_values(
                objects.clone().flatten().flatten().map(|(key, _)| key).collect::<Vec<_>>(),
            );
            let lists = objects.map(|members| members.map(|members| members.iter().map(|(_, value)| value)));
            let (offsets, elements, valid) = build_nested(lists, sides[1].data_type(), formats)?;
            let entries = StructArray::try_new(sides.clone(), vec![Arc::new(keys), elements], None)?;
            Arc::new(MapArray::try_new(field.clone(), offsets, entries, Some(valid), false)?)
        }
        _ => build_scalars(values, to, formats)?,
    };
    let nulls = array.logical_nulls();
    let fits = |(index, value): (usize, &&Json)| {
        matches!(value, Json::Null) || nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index))
    };
    Ok((array, values.iter().enumerate().map(fits).collect()))
}

/// For each value, the last member of the field's name that fits its type. The name's case counts.
fn build_member(values: &[&Json], field: &Field, formats: &Formats) -> Result<ArrayRef> {
    let (mut owners, mut candidates) = (Vec::new(), Vec::new());
    for (row, value) in values.iter().enumerate() {
        let Json::Object(members) = value else { continue };
        candidates.extend(members.iter().filter(|(key, _)| key == field.name()).map(|(_, member)| member));
        owners.resize(candidates.len(), row);
    }
    let (built, fits) = build(&candidates, field.data_type(), formats)?;
    let mut chosen = vec![None; values.len()];
    for (index, row) in owners.into_iter().enumerate().filter(|&(index, _)| fits[index]) {
        chosen[row] = Some(index as u64);
    }
    Ok(take(&built, &UInt64Array::from(chosen), None)?)
}

fn build_nested<'a>(
    lists: impl Iterator<Item = Option<impl ExactSizeIterator<Item = &'a Json<'a>>>> + Clone,
    element: &DataType,
    formats: &Formats,
) -> Result<(OffsetBuffer<i32>, ArrayRef, NullBuffer)> {
    let (elements, fits) = build(&lists.clone().flatten().flatten().collect::<Vec<_>>(), element, formats)?;
    let offsets = OffsetBuffer::<i32>::from_lengths(lists.clone().map(|list| list.map_or(0, |list| list.len())));
    let all_fit = |ends: &[i32]| !fits[ends[0] as usize..ends[1] as usize].contains(&false);
    let valid = lists.zip(offsets.windows(2)).map(|(list, ends)| list.is_some() && all_fit(ends)).collect();
    Ok((offsets, elements, valid))
}

fn build_scalars(values: &[&Json], to: &DataType, formats: &Formats) -> Result<ArrayRef> {
    let rows = values.len();
    let text = |row: usize| if let Json::Text(text) = values[row] { Some(text.as_ref()) } else { None };
    let number = |row: usize| if let Json::Number(number) = values[row] { Some(*number) } else { None };
    let integer = |row| number(row).filter(|number| is_integer(number))?.parse::<i64>().ok();
    let real = |row| number(row).or(text(row).filter(|text| is_non_finite(text)));
    if let Some(pattern) = formats.for_type(to) {
        let zoned = *to == types::timestamp();
        let instants = collect::<Timestamp, _>(rows, |row| match text(row) {
            Some(text) => pattern.read(text, zoned),
            None => Ok(integer(row).filter(|_| zoned).map(|seconds| seconds.wrapping_mul(MICROS_PER_SECOND))),
        });
        return cast_array(&instants?, to);
    }
    match to {
        DataType::Utf8 => collect::<Text, _>(rows, |row| match values[row] {
            Json::Null => None,
            Json::Text(text) => Some(Cow::Borrowed(text.as_ref())),
            other => Some(other.compact().into()),
        }),
        DataType::Boolean => {
            collect::<Bool, _>(rows, |row| if let Json::Bool(value) = values[row] { Some(*value) } else { None })
        }
        DataType::Float32 => collect::<Float, _>(rows, |row| real(row)?.parse::<f32>().ok()),
        DataType::Float64 => collect::<Double, _>(rows, |row| real(row)?.parse::<f64>().ok()),
        DataType::Binary => collect::<Bytes, _>(rows, |row| base64::prelude::BASE64_STANDARD.decode(text(row)?).ok()),
        // A string of digits that is no year counts days since 1970.
        DataType::Date32 => collect::<Date, _>(rows, |row| parse_date(text(row)?).or_else(|| text(row)?.parse().ok())),
        DataType::Timestamp(_, None) => collect::<LocalTimestamp, _>(rows, |row| {
            parse_timestamp_ntz(text(row)?).filter(|_| !has_zone(text(row).unwrap_or("")))
        }),
        DataType::Timestamp(..) => collect::<Timestamp, _>(rows, |row| {
            integer(row).map(|seconds| seconds.wrapping_mul(MICROS_PER_SECOND)).or_else(|| parse_timestamp(text(row)?))
        }),
        DataType::Decimal128(..) => {
            let written = |row| number(row).map(str::to_owned).or_else(|| Some(text(row)?.replace(',', "")));
            cast_array(&collect::<Text, _>(rows, |row| written(row).filter(|text| text.trim() == text))?, to)
        }
        _ if to.is_integer() => {
            // Jackson takes a byte up to 255.
            let unused = 64 - 8 * to.primitive_width().unwrap_or(8);
            let fits = |&x: &i64| x << unused >> unused == x || (*to == DataType::Int8 && (0..=255).contains(&x));
            cast_array(&collect::<Long, _>(rows, |row| integer(row).filter(fits))?, to)
        }
        _ => Ok(arrow::array::new_null_array(to, rows)),
    }
}

/// Whether anything but digits follows the hour.
fn has_zone(timestamp: &str) -> bool {
    timestamp
        .trim()
        .split_once(':')
        .is_some_and(|(_, rest)| rest.contains(|c: char| !c.is_ascii_digit() && !":.".contains(c)))
}
