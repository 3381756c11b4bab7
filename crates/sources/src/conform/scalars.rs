//! Single values: converted where nothing is lost, and misfits where something would be.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, IntervalMonthDayNanoArray, PrimitiveArray, StringArray, StringViewArray,
    make_array, new_null_array,
};
use arrow::buffer::NullBuffer;
use arrow::compute::kernels::cmp::distinct;
use arrow::compute::{cast, nullif, take};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType as Arrow, Date32Type, Decimal128Type, DecimalType, Field, Float32Type, Float64Type,
    Int8Type, Int16Type, Int32Type, Int64Type, IntervalMonthDayNano, TimeUnit, TimestampMicrosecondType,
    TimestampNanosecondType,
};
use arrow::json::writer::{EncoderOptions, make_encoder};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use model::{DataType, FieldPath};

use super::Fit;
use crate::{Misfit, Result, arrow_type, parse};

impl Fit {
    pub(super) fn scalars(self, array: &ArrayRef, to: &DataType, misfits: &mut Vec<Misfit>) -> Result<ArrayRef> {
        let (from, normal) = (array.data_type(), arrow_type(to));
        if from == &normal || (self.compact && is_compact_form(array, &normal)) {
            return Ok(array.clone());
        }
        let converted = match (from, &normal) {
            (Arrow::Dictionary(..), _) => {
                let dictionary = array.as_any_dictionary();
                return self.array(&take(dictionary.values(), dictionary.keys(), None)?, to, misfits);
            }
            (Arrow::RunEndEncoded(_, values), _) => return self.array(&cast(array, values.data_type())?, to, misfits),
            (Arrow::FixedSizeBinary(12), _) if matches!(to, DataType::Other(_)) => cast(&intervals(array), &normal)?,
            (_, Arrow::Utf8) => as_text(array)?,
            (Arrow::Timestamp(..) | Arrow::Date32 | Arrow::Date64, Arrow::Timestamp(..)) => {
                microseconds(array, &normal)?
            }
            (Arrow::Timestamp(..) | Arrow::Date64, Arrow::Date32) => cast_exactly(&without_zone(array)?, &normal)?,
            (
                Arrow::Decimal32(..) | Arrow::Decimal64(..) | Arrow::Decimal128(..) | Arrow::Decimal256(..),
                Arrow::Float64,
            )
            | (Arrow::Float16 | Arrow::Float32, Arrow::Float32 | Arrow::Float64) => cast(array, &normal)?,
            _ if from.is_numeric() && normal.is_numeric() => cast_exactly(array, &normal)?,
            (_, Arrow::Binary) if is_binary(from) || from.is_string() => cast(array, &normal)?,
            (Arrow::Utf8View, _) => self.parsed(array.as_string_view(), to),
            _ => self.parsed(cast(&as_text(array)?, &Arrow::Utf8View)?.as_string_view(), to),
        };
        if converted.logical_null_count() > array.logical_null_count() {
            misfits.extend(lost_values(array, &converted)?);
        }
        Ok(converted)
    }

    /// NULL where a text does not parse.
    fn parsed(self, texts: &StringViewArray, to: &DataType) -> ArrayRef {
        let spelling = self.spelling;
        let whole = |text: &str| parse::integral(&spelling.number(text)?);
        let float = |text: &str| {
            let value = spelling.fractional(text)?;
            // Up to 15 digits always fit.
            (text.len() <= 15 || !parse::rounds_whole_number(&spelling.number(text)?, value)).then_some(value)
        };
        match *to {
            DataType::Boolean => Arc::new(texts.iter().map(|text| parse::boolean(text?)).collect::<BooleanArray>()),
            DataType::Int8 => each::<Int8Type>(texts, to, |text| whole(text)?.try_into().ok()),
            DataType::Int16 => each::<Int16Type>(texts, to, |text| whole(text)?.try_into().ok()),
            DataType::Int32 => each::<Int32Type>(texts, to, |text| whole(text)?.try_into().ok()),
            DataType::Int64 if !spelling.is_for_numbers() => {
                let short = |(digits, places): Short| places.is_none().then_some(digits);
                short_first::<Int64Type>(texts, to, short, parse::integral)
            }
            DataType::Int64 => each::<Int64Type>(texts, to, whole),
            DataType::Float32 => each::<Float32Type>(texts, to, |text| {
                spelling.fractional(text).map(|value| value as f32).filter(|value| value.is_finite())
            }),
            DataType::Float64 if !spelling.is_for_numbers() => {
                let short = |(digits, places): Short| Some(digits as f64 / parse::POWERS[places.unwrap_or(0) as usize]);
                short_first::<Float64Type>(texts, to, short, float)
            }
            DataType::Float64 => each::<Float64Type>(texts, to, float),
            DataType::Decimal { precision, scale } => each::<Decimal128Type>(texts, to, |text| {
                let value = parse::decimal(&spelling.number(text)?, scale)?;
                Decimal128Type::is_valid_decimal_precision(value, precision).then_some(value)
            }),
            DataType::Date => each::<Date32Type>(texts, to, |text| spelling.date(text)),
            DataType::Timestamp => each::<TimestampMicrosecondType>(texts, to, |text| spelling.timestamp(text)),
            _ => new_null_array(&arrow_type(to), texts.len()),
        }
    }
}

/// A number's digits, and how many of them follow a point.
type Short = (i64, Option<u32>);

/// Takes short numbers straight from their views.
fn short_first<T: ArrowPrimitiveType>(
    texts: &StringViewArray,
    to: &DataType,
    short: impl Fn(Short) -> Option<T::Native>,
    parse: impl Fn(&str) -> Option<T::Native>,
) -> ArrayRef {
    by_row::<T>(texts, to, |row, view| {
        parse::short_number((view >> 32) as u64, view as u32).and_then(&short).or_else(|| parse(texts.value(row)))
    })
}

fn each<T: ArrowPrimitiveType>(
    texts: &StringViewArray,
    to: &DataType,
    parse: impl Fn(&str) -> Option<T::Native>,
) -> ArrayRef {
    by_row::<T>(texts, to, |row, _| parse(texts.value(row)))
}

/// `parse` is also asked about NULLs, and its answer is ignored.
#[inline(always)]
fn by_row<T: ArrowPrimitiveType>(
    texts: &StringViewArray,
    to: &DataType,
    parse: impl Fn(usize, u128) -> Option<T::Native>,
) -> ArrayRef {
    let (mut values, mut failed) = (vec![T::Native::default(); texts.len()], Vec::new());
    for (row, (value, &view)) in values.iter_mut().zip(texts.views().iter()).enumerate() {
        match parse(row, view) {
            Some(parsed) => *value = parsed,
            None if texts.is_valid(row) => failed.push(row),
            None => {}
        }
    }
    let parsed = (!failed.is_empty()).then(|| {
        let mut valid = vec![true; texts.len()];
        failed.into_iter().for_each(|row| valid[row] = false);
        NullBuffer::from(valid)
    });
    let nulls = NullBuffer::union(texts.nulls(), parsed.as_ref());
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(arrow_type(to)))
}

fn is_compact_form(array: &ArrayRef, normal: &Arrow) -> bool {
    match (array.data_type(), normal) {
        (Arrow::Utf8View, Arrow::Utf8) => true,
        (Arrow::Dictionary(keys, values), Arrow::Utf8) => {
            **keys == Arrow::Int32 && **values == Arrow::Utf8 && {
                let values = array.as_any_dictionary().values();
                values.null_count() == 0 && !values.is_empty()
            }
        }
        (Arrow::Decimal64(precision, scale), Arrow::Decimal128(p, s)) => (precision, scale) == (p, s),
        _ => false,
    }
}

fn is_binary(data_type: &Arrow) -> bool {
    matches!(data_type, Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_))
}

/// NULL where the value would not come back the same.
fn cast_exactly(array: &ArrayRef, to: &Arrow) -> Result<ArrayRef> {
    let converted = cast(array, to)?;
    let is_exact = match (array.data_type(), to) {
        (Arrow::Decimal64(_, from) | Arrow::Decimal128(_, from), Arrow::Decimal128(_, to)) => from <= to,
        (from, to) => from.is_integer() && to.is_integer(),
    };
    if is_exact {
        return Ok(converted);
    }
    // Adding zero makes -0.0 the 0.0 that comes back.
    let original = match array.as_primitive_opt::<Float64Type>() {
        Some(floats) => Arc::new(floats.unary::<_, Float64Type>(|value| value + 0.0)),
        None => array.clone(),
    };
    Ok(nullif(&converted, &distinct(&cast(&converted, array.data_type())?, &original)?)?)
}

/// The same instants. A time that has no zone is UTC.
fn without_zone(array: &ArrayRef) -> Result<ArrayRef> {
    match array.data_type() {
        Arrow::Timestamp(unit, Some(_)) => retyped(array, Arrow::Timestamp(*unit, None)),
        _ => Ok(array.clone()),
    }
}

fn retyped(array: &ArrayRef, data_type: Arrow) -> Result<ArrayRef> {
    Ok(make_array(array.to_data().into_builder().data_type(data_type).build()?))
}

fn microseconds(array: &ArrayRef, normal: &Arrow) -> Result<ArrayRef> {
    let factor = match array.data_type() {
        Arrow::Timestamp(TimeUnit::Microsecond, _) => return retyped(array, normal.clone()),
        Arrow::Timestamp(TimeUnit::Nanosecond, _) => {
            let nanos = array.as_primitive::<TimestampNanosecondType>();
            let micros = nanos.unary::<_, TimestampMicrosecondType>(|nanos| nanos.div_euclid(1000));
            return Ok(Arc::new(micros.with_data_type(normal.clone())));
        }
        Arrow::Timestamp(TimeUnit::Second, _) => 1_000_000,
        Arrow::Date32 => parse::MICROS_PER_DAY,
        _ => 1000,
    };
    let counts = cast(array, &Arrow::Int64)?;
    let micros = counts.as_primitive::<Int64Type>().unary_opt::<_, TimestampMicrosecondType>(|n| n.checked_mul(factor));
    Ok(Arc::new(micros.with_data_type(normal.clone())))
}

/// Months, days and milliseconds, as Parquet stores them.
fn intervals(array: &ArrayRef) -> IntervalMonthDayNanoArray {
    let interval = |bytes: &[u8]| {
        let &[months, days, millis] = bytes.as_chunks().0 else { return None };
        let nanos = i64::from(u32::from_le_bytes(millis)) * 1_000_000;
        Some(IntervalMonthDayNano::new(i32::from_le_bytes(months), i32::from_le_bytes(days), nanos))
    };
    array.as_fixed_size_binary().iter().map(|bytes| interval(bytes?)).collect()
}

/// Nested values as JSON. NULL for bytes that are not text.
fn as_text(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        Arrow::FixedSizeBinary(16) => {
            let uuids = array.as_fixed_size_binary().iter();
            Arc::new(uuids.map(|bytes| Some(uuid::Uuid::from_slice(bytes?).ok()?.to_string())).collect::<StringArray>())
        }
        Arrow::FixedSizeBinary(_) => cast(&cast(array, &Arrow::Binary)?, &Arrow::Utf8)?,
        nested if nested.is_nested() => as_json(array)?,
        _ => cast(array, &Arrow::Utf8)?,
    })
}

fn as_json(array: &ArrayRef) -> Result<ArrayRef> {
    let field = Arc::new(Field::new("", array.data_type().clone(), true));
    let options = EncoderOptions::default().with_explicit_nulls(true);
    // JSON has no form for some types, such as a map with numbers for keys.
    let mut encoder = make_encoder(&field, array, &options).ok();
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
    let text = |row| match &mut encoder {
        _ if array.is_null(row) => None,
        Some(encoder) => {
            let mut json = Vec::new();
            encoder.encode(row, &mut json);
            String::from_utf8(json).ok()
        }
        None => formatter.value(row).try_to_string().ok(),
    };
    Ok(Arc::new((0..array.len()).map(text).collect::<StringArray>()))
}

fn lost_values(array: &ArrayRef, converted: &ArrayRef) -> Result<Vec<Misfit>> {
    let written = if array.data_type().is_nested() { as_json(array)? } else { array.clone() };
    let formatter = ArrayFormatter::try_new(&written, &FormatOptions::default())?;
    let lost = converted.logical_nulls().unwrap_or_else(|| NullBuffer::new_valid(array.len()));
    let misfit = |row| {
        let text = formatter.value(row).try_to_string().unwrap_or_else(|_| "a value out of range".into());
        Misfit { row, path: FieldPath::default(), indexes: Vec::new(), text }
    };
    Ok((0..array.len()).filter(|&row| lost.is_null(row) && array.is_valid(row)).map(misfit).collect())
}
