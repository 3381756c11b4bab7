//! The one Arrow type that stands for each of Spark's types.
//!
//! Scalars are `Null`, `Boolean`, `Int8` to `Int64`, `Float32`, `Float64`, `Decimal128`, `Utf8`, `Binary`, `Date32`
//! and the constants below. Nested types come from the constructors below: all is nullable but a map's keys.
//! A variant is its JSON text in a `LargeUtf8`.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, IntervalUnit, TimeUnit};
pub use arrow::temporal_conversions::{MICROSECONDS as MICROS_PER_SECOND, MICROSECONDS_IN_DAY as MICROS_PER_DAY};

pub const TIMESTAMP_NTZ: DataType = DataType::Timestamp(TimeUnit::Microsecond, None);
/// `INTERVAL DAY TO SECOND` and its narrower forms.
pub const DAY_TIME: DataType = DataType::Duration(TimeUnit::Microsecond);
/// `INTERVAL YEAR TO MONTH` and its narrower forms.
pub const YEAR_MONTH: DataType = DataType::Interval(IntervalUnit::YearMonth);
/// What `make_interval` gives. The third part holds *microseconds*, since nanoseconds would not reach far enough.
pub const CALENDAR_INTERVAL: DataType = DataType::Interval(IntervalUnit::MonthDayNano);

pub const MAX_PRECISION: u8 = 38;

pub fn timestamp() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
}

pub fn array_of(element: DataType) -> DataType {
    DataType::new_list(element, true)
}

pub fn map_of(key: DataType, value: DataType) -> DataType {
    let entry = vec![Field::new("key", key, false), Field::new("value", value, true)];
    DataType::Map(Arc::new(Field::new_struct("entries", entry, false)), false)
}

pub fn struct_of<S: Into<String>>(members: impl IntoIterator<Item = (S, DataType)>) -> DataType {
    DataType::Struct(members.into_iter().map(|(name, member)| Field::new(name, member, true)).collect())
}

/// The type of an array's elements.
pub fn element_of(data_type: &DataType) -> Option<&DataType> {
    match data_type {
        DataType::List(element) => Some(element.data_type()),
        _ => None,
    }
}

/// The types of a map's keys and values.
pub fn entry_of(data_type: &DataType) -> Option<(&DataType, &DataType)> {
    let DataType::Map(entries, _) = data_type else { return None };
    let DataType::Struct(entry) = entries.data_type() else { return None };
    Some((entry.first()?.data_type(), entry.get(1)?.data_type()))
}

/// A date or either kind of timestamp.
pub fn is_datetime(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date32 | DataType::Timestamp(..))
}

pub fn is_interval(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Duration(_) | DataType::Interval(_))
}

/// Whether `test` holds for this type or any type inside it.
pub fn contains(data_type: &DataType, test: &impl Fn(&DataType) -> bool) -> bool {
    test(data_type)
        || match data_type {
            DataType::List(inner) | DataType::Map(inner, _) => contains(inner.data_type(), test),
            DataType::Struct(members) => members.iter().any(|member| contains(member.data_type(), test)),
            _ => false,
        }
}

/// Whether values of this type can be compared and sorted. Maps and variants cannot.
pub fn is_ordered(data_type: &DataType) -> bool {
    !contains(data_type, &|inner| {
        matches!(inner, DataType::Map(..) | DataType::LargeUtf8) || *inner == CALENDAR_INTERVAL
    })
}

/// The precision and scale of the decimal that Spark uses for a number of this type.
pub fn as_decimal(data_type: &DataType) -> Option<(u8, i8)> {
    Some(match data_type {
        DataType::Int8 => (3, 0),
        DataType::Int16 => (5, 0),
        DataType::Int32 => (10, 0),
        DataType::Int64 => (20, 0),
        DataType::Float32 => (14, 7),
        DataType::Float64 => (30, 15),
        DataType::Decimal128(precision, scale) => (*precision, *scale),
        _ => return None,
    })
}

/// The type as Spark's `typeof` writes it.
pub fn name(data_type: &DataType) -> String {
    if let Some((key, value)) = entry_of(data_type) {
        return format!("map<{},{}>", name(key), name(value));
    }
    match data_type {
        DataType::Null => "void".into(),
        DataType::Boolean => "boolean".into(),
        DataType::Int8 => "tinyint".into(),
        DataType::Int16 => "smallint".into(),
        DataType::Int32 => "int".into(),
        DataType::Int64 => "bigint".into(),
        DataType::Float32 => "float".into(),
        DataType::Float64 => "double".into(),
        DataType::Decimal128(precision, scale) => format!("decimal({precision},{scale})"),
        DataType::Utf8 => "string".into(),
        DataType::LargeUtf8 => "variant".into(),
        DataType::Binary => "binary".into(),
        DataType::Date32 => "date".into(),
        DataType::Timestamp(_, Some(_)) => "timestamp".into(),
        DataType::Timestamp(_, None) => "timestamp_ntz".into(),
        DataType::Duration(_) => "interval day to second".into(),
        DataType::Interval(IntervalUnit::YearMonth) => "interval year to month".into(),
        DataType::Interval(_) => "interval".into(),
        DataType::List(element) => format!("array<{}>", name(element.data_type())),
        DataType::Struct(members) => {
            let members: Vec<_> = members.iter().map(|m| format!("{}:{}", m.name(), name(m.data_type()))).collect();
            format!("struct<{}>", members.join(","))
        }
        other => other.to_string(),
    }
}

/// Names of columns, members, tables and variables ignore case.
pub fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (!a.is_ascii() && a.to_lowercase() == b.to_lowercase())
}

/// A field of an interval type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl Unit {
    pub const ALL: [Self; 6] = [Self::Year, Self::Month, Self::Day, Self::Hour, Self::Minute, Self::Second];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| unit.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"][self as usize]
    }

    /// In months for a year or a month, and otherwise in microseconds.
    pub fn length(self) -> i64 {
        [12, 1, MICROS_PER_DAY, 3600 * MICROS_PER_SECOND, 60 * MICROS_PER_SECOND, MICROS_PER_SECOND][self as usize]
    }

    pub fn interval_type(self) -> DataType {
        if self <= Self::Month { YEAR_MONTH } else { DAY_TIME }
    }
}
