//! One value out of an array, and its text in messages and histograms.

use std::fmt::{self, Display, LowerExp};

use arrow::array::{Array, AsArray};
use arrow::datatypes::{
    DataType, Date32Type, Decimal64Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, TimestampMicrosecondType,
};
use arrow::temporal_conversions::MICROSECONDS_IN_DAY;
use bigdecimal::BigDecimal;
use chrono::{DateTime, NaiveDate};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    /// The digits, and the scale.
    Decimal(i128, i8),
    Float(f32),
    Double(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// Days since 1970.
    Date(i32),
    /// Microseconds since 1970.
    Timestamp(i64),
    List(Vec<Value<'a>>),
    Struct(Vec<(&'a str, Value<'a>)>),
    Map(Vec<(Value<'a>, Value<'a>)>),
}

impl<'a> Value<'a> {
    /// Reads the normal form and the compact encodings. Readers hand over no other type.
    pub fn at(array: &'a dyn Array, index: usize) -> Self {
        if array.is_null(index) {
            return Self::Null;
        }
        match array.data_type() {
            DataType::Boolean => Self::Boolean(array.as_boolean().value(index)),
            DataType::Int8 => Self::Integer(array.as_primitive::<Int8Type>().value(index).into()),
            DataType::Int16 => Self::Integer(array.as_primitive::<Int16Type>().value(index).into()),
            DataType::Int32 => Self::Integer(array.as_primitive::<Int32Type>().value(index).into()),
            DataType::Int64 => Self::Integer(array.as_primitive::<Int64Type>().value(index)),
            DataType::Float32 => Self::Float(array.as_primitive::<Float32Type>().value(index)),
            DataType::Float64 => Self::Double(array.as_primitive::<Float64Type>().value(index)),
            DataType::Decimal64(_, scale) => {
                Self::Decimal(array.as_primitive::<Decimal64Type>().value(index).into(), *scale)
            }
            DataType::Decimal128(_, scale) => {
                Self::Decimal(array.as_primitive::<Decimal128Type>().value(index), *scale)
            }
            DataType::Utf8 => Self::Text(array.as_string::<i32>().value(index)),
            DataType::Utf8View => Self::Text(array.as_string_view().value(index)),
            DataType::Binary => Self::Bytes(array.as_binary::<i32>().value(index)),
            DataType::Date32 => Self::Date(array.as_primitive::<Date32Type>().value(index)),
            DataType::Timestamp(..) => Self::Timestamp(array.as_primitive::<TimestampMicrosecondType>().value(index)),
            DataType::Dictionary(..) => {
                let dictionary = array.as_dictionary::<Int32Type>();
                Self::at(dictionary.values(), dictionary.keys().value(index) as usize)
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                Self::List(entries(list.value_offsets(), index).map(|entry| Self::at(list.values(), entry)).collect())
            }
            DataType::Struct(fields) => {
                let members = fields.iter().zip(array.as_struct().columns());
                Self::Struct(members.map(|(field, member)| (field.name().as_str(), Self::at(member, index))).collect())
            }
            DataType::Map(..) => {
                let map = array.as_map();
                let pair = |entry| (Self::at(map.keys(), entry), Self::at(map.values(), entry));
                Self::Map(entries(map.value_offsets(), index).map(pair).collect())
            }
            _ => Self::Null,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// A time as microseconds since 1970. A date counts as its midnight.
    pub fn micros(&self) -> Option<i64> {
        match *self {
            Self::Date(days) => Some(i64::from(days).saturating_mul(MICROSECONDS_IN_DAY)),
            Self::Timestamp(micros) => Some(micros),
            _ => None,
        }
    }
}

fn entries(offsets: &[i32], index: usize) -> std::ops::Range<usize> {
    offsets[index] as usize..offsets[index + 1] as usize
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(value) => value.fmt(f),
            Self::Integer(value) => Display::fmt(value, f),
            Self::Decimal(digits, scale) => BigDecimal::new((*digits).into(), (*scale).into()).write_plain_string(f),
            Self::Float(value) => float(f, *value),
            Self::Double(value) => float(f, *value),
            Self::Text(text) => f.write_str(text),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Self::Date(days) => match NaiveDate::from_epoch_days(*days) {
                Some(date) => date.fmt(f),
                None => write!(f, "{days} days from 1970-01-01"),
            },
            Self::Timestamp(micros) => timestamp(f, *micros),
            Self::List(elements) => joined(f, "[]", elements.iter().map(ToString::to_string)),
            Self::Struct(members) => joined(f, "{}", members.iter().map(|(name, value)| format!("{name}: {value}"))),
            Self::Map(pairs) => joined(f, "{}", pairs.iter().map(|(key, value)| format!("{key}: {value}"))),
        }
    }
}

fn joined(f: &mut fmt::Formatter<'_>, brackets: &str, parts: impl Iterator<Item = String>) -> fmt::Result {
    write!(f, "{}{}{}", &brackets[..1], parts.collect::<Vec<_>>().join(", "), &brackets[1..])
}

/// The shortest form that reads back as the same number, with at least one decimal.
fn float<F: Copy + Display + LowerExp + Into<f64>>(f: &mut fmt::Formatter<'_>, value: F) -> fmt::Result {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        return f.write_str(if wide.is_nan() {
            "NaN"
        } else if wide > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        });
    }
    let plain = wide == 0.0 || (1e-7..1e21).contains(&wide.abs());
    let text = if plain { value.to_string() } else { format!("{value:e}") };
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    write!(f, "{digits}{}{exponent}", if digits.contains('.') { "" } else { ".0" })
}

fn timestamp(f: &mut fmt::Formatter<'_>, micros: i64) -> fmt::Result {
    let Some(time) = DateTime::from_timestamp_micros(micros) else {
        return write!(f, "{micros} microseconds from 1970-01-01");
    };
    let fraction = format!(".{:06}", time.timestamp_subsec_micros());
    write!(f, "{}{}", time.format("%Y-%m-%d %H:%M:%S"), fraction.trim_end_matches('0').trim_end_matches('.'))
}
