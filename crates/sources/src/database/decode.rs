//! Parses a database's text into typed arrays. What does not fit is a misfit, never a rounded value.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, Decimal128Array, Float32Array, Float64Array, Int8Array,
    Int16Array, Int32Array, Int64Array, LargeBinaryArray, LargeBinaryBuilder, ListArray, StringArray,
    TimestampMicrosecondArray, new_null_array,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{Decimal128Type, DecimalType, Field};
use model::{DataType, FieldPath};

use super::dialect::Spelling;
use crate::conform::lift;
use crate::parse::{self, MICROS_PER_DAY};
use crate::{Misfit, arrow_type};

/// The values, and the misfits among them, which have no path yet.
pub(super) fn decode(cells: &LargeBinaryArray, to: &DataType, spelling: Spelling) -> (ArrayRef, Vec<Misfit>) {
    let mut column = Column { cells, misfits: Vec::new() };
    let values: ArrayRef = match to {
        DataType::Boolean => Arc::new(column.parse::<BooleanArray, _>(boolean)),
        DataType::Int8 => Arc::new(column.parse::<Int8Array, i8>(integer)),
        DataType::Int16 => Arc::new(column.parse::<Int16Array, i16>(integer)),
        DataType::Int32 => Arc::new(column.parse::<Int32Array, i32>(integer)),
        DataType::Int64 => Arc::new(column.parse::<Int64Array, i64>(integer)),
        DataType::Float32 => Arc::new(column.parse::<Float32Array, f32>(|text| text.parse().ok())),
        DataType::Float64 => Arc::new(column.parse::<Float64Array, f64>(|text| {
            text.parse().ok().filter(|&value| !(spelling.untyped && parse::rounds_whole_number(text, value)))
        })),
        &DataType::Decimal { precision, scale } => {
            let exact = |text: &str| decimal(text, precision, scale);
            let as_float = |text: &str| exact(&float_digits(text).filter(|_| spelling.untyped)?);
            let values: Decimal128Array = column.parse(|text| exact(text).or_else(|| as_float(text)));
            Arc::new(values.with_data_type(arrow_type(to)))
        }
        DataType::Date => Arc::new(column.parse::<Date32Array, _>(date)),
        DataType::Timestamp => {
            Arc::new(column.parse::<TimestampMicrosecondArray, _>(parse::timestamp).with_timezone("UTC"))
        }
        DataType::String | DataType::Other(_) => Arc::new(column.parse::<StringArray, _>(Some)),
        DataType::Binary if spelling.hex_binary => Arc::new(column.parse::<BinaryArray, _>(hexadecimal)),
        DataType::Binary => Arc::new(cells.iter().collect::<BinaryArray>()),
        DataType::Array(element) => column.array(element, spelling),
        DataType::Null | DataType::Struct(_) | DataType::Map(..) => {
            new_null_array(&arrow_type(to), column.parse::<Vec<_>, ()>(|_| None).len())
        }
    };
    (values, column.misfits)
}

struct Column<'a> {
    cells: &'a LargeBinaryArray,
    misfits: Vec<Misfit>,
}

impl<'a> Column<'a> {
    fn parse<A: FromIterator<Option<T>>, T>(&mut self, mut parse: impl FnMut(&'a str) -> Option<T>) -> A {
        let value = |(row, cell): (usize, Option<&'a [u8]>)| {
            let cell = cell?;
            let value = str::from_utf8(cell).ok().and_then(&mut parse);
            if value.is_none() {
                let text = String::from_utf8_lossy(cell).into_owned();
                self.misfits.push(Misfit { row, path: FieldPath::default(), indexes: Vec::new(), text });
            }
            value
        };
        self.cells.iter().enumerate().map(value).collect()
    }

    fn array(&mut self, element: &DataType, spelling: Spelling) -> ArrayRef {
        let mut elements = LargeBinaryBuilder::new();
        let lengths: Vec<Option<usize>> = self.parse(|text| {
            let items = array_items(text, matches!(element, DataType::Array(_)))?;
            elements.extend(items.iter().map(|item| item.as_deref()));
            Some(items.len())
        });
        let offsets = OffsetBuffer::<i32>::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
        let (values, mut strays) = decode(&elements.finish(), element, spelling);
        lift(&mut strays, &offsets);
        self.misfits.append(&mut strays);
        let field = Arc::new(Field::new_list_field(arrow_type(element), true));
        Arc::new(ListArray::new(field, offsets, values, Some(lengths.iter().map(Option::is_some).collect())))
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "t" | "1" => Some(true),
        "f" | "0" => Some(false),
        _ => parse::boolean(text),
    }
}

fn integer<T: FromStr + TryFrom<i128>>(text: &str) -> Option<T> {
    text.parse().ok().or_else(|| decimal(text, 38, 0)?.try_into().ok())
}

fn decimal(text: &str, precision: u8, scale: i8) -> Option<i128> {
    parse::decimal(text, scale).filter(|&value| Decimal128Type::is_valid_decimal_precision(value, precision))
}

/// A float as a plain number, to the 15 digits that survive being stored as one.
pub(super) fn float_digits(text: &str) -> Option<String> {
    let number: f64 = text.parse().ok().filter(|_| text.contains(['.', 'e']))?;
    Some(format!("{number:.14e}").parse::<f64>().ok()?.to_string())
}

fn date(text: &str) -> Option<i32> {
    let midnight = || parse::timestamp(text).filter(|micros| micros % MICROS_PER_DAY == 0);
    parse::date(text).or_else(|| i32::try_from(midnight()? / MICROS_PER_DAY).ok())
}

fn hexadecimal(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    text.strip_prefix(r"\x")?
        .as_bytes()
        .chunks(2)
        .map(|pair| Some(digit(pair.first()?)? << 4 | digit(pair.get(1)?)?))
        .collect()
}

/// The items of a PostgreSQL array such as `{1,"a b",NULL}`. Inner arrays stay as they are written.
fn array_items(text: &str, of_arrays: bool) -> Option<Vec<Option<Cow<'_, str>>>> {
    let text = if text.starts_with('[') { text.split_once('=')?.1 } else { text };
    let inner = text.strip_prefix('{')?.strip_suffix('}')?;
    let (mut items, mut start, mut depth, mut quoted, mut escaped) = (Vec::new(), 0, 0, false, false);
    for (at, byte) in inner.bytes().chain((!inner.is_empty()).then_some(b',')).enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'{' if of_arrays => depth += 1,
            b'{' => return None,
            b'}' => depth -= 1,
            b',' if depth == 0 => {
                items.push(array_item(&inner[start..at]));
                start = at + 1;
            }
            _ => {}
        }
    }
    (start >= inner.len()).then_some(items)
}

fn array_item(written: &str) -> Option<Cow<'_, str>> {
    let Some(escaped) = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return (written != "NULL").then_some(Cow::Borrowed(written));
    };
    let mut chars = escaped.chars();
    Some(std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect())
}
