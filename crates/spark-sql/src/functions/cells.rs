//! Typed reading and writing of Arrow arrays, one cell at a time.

use std::borrow::Cow;

use arrow::array::{
    Array, ArrayBuilder, ArrayRef, BinaryArray, BinaryBuilder, BooleanArray, BooleanBuilder, ListBuilder,
    PrimitiveArray, PrimitiveBuilder, StringArray, StringBuilder,
};
use arrow::datatypes::{self as arrow_types, DataType, IntervalMonthDayNano};

use crate::error::{Result, SqlError};
use crate::limits;
use crate::types;

/// One of Spark's types, as a function's result.
pub trait Kind {
    type Builder: ArrayBuilder;
    fn data_type() -> DataType;
    fn builder(rows: usize) -> Self::Builder;
    fn put_null(builder: &mut Self::Builder);
}

/// One of Spark's types, as a function's argument.
pub trait Readable: Kind {
    type Array: Array + 'static;
    type Value<'a>;
    fn value(array: &Self::Array, index: usize) -> Self::Value<'_>;
}

/// What a function may return for a cell of kind `K`. `None` is NULL, and an error stops the evaluation.
pub trait Cell<K: Kind> {
    fn put(self, builder: &mut K::Builder) -> Result<()>;
}

impl<K: Kind, T: Cell<K>> Cell<K> for Option<T> {
    fn put(self, builder: &mut K::Builder) -> Result<()> {
        match self {
            Some(value) => return value.put(builder),
            None => K::put_null(builder),
        }
        Ok(())
    }
}

impl<K: Kind, T: Cell<K>> Cell<K> for Result<T, SqlError> {
    fn put(self, builder: &mut K::Builder) -> Result<()> {
        self?.put(builder)
    }
}

/// An array of the cell that `cell` gives for each row.
pub fn collect<K: Kind, T: Cell<K>>(rows: usize, mut cell: impl FnMut(usize) -> T) -> Result<ArrayRef> {
    let mut builder = K::builder(rows);
    for row in 0..rows {
        if row % 256 == 255 {
            crate::budget::check()?;
        }
        cell(row).put(&mut builder)?;
    }
    Ok(builder.finish())
}

macro_rules! kind {
    ($kind:ident, $data_type:expr, $array:ty, $value:ty, $builder:ty, $new:expr) => {
        pub struct $kind;

        impl Kind for $kind {
            type Builder = $builder;
            fn data_type() -> DataType {
                $data_type
            }
            fn builder(rows: usize) -> Self::Builder {
                $new(rows)
            }
            fn put_null(builder: &mut Self::Builder) {
                builder.append_null();
            }
        }

        impl Readable for $kind {
            type Array = $array;
            type Value<'a> = $value;
            #[inline]
            fn value(array: &Self::Array, index: usize) -> Self::Value<'_> {
                array.value(index)
            }
        }
    };
}

macro_rules! fixed_width {
    ($($kind:ident($value:ty, $arrow:ident) = $data_type:expr;)*) => {$(
        kind!(
            $kind, $data_type, PrimitiveArray<arrow_types::$arrow>, $value, PrimitiveBuilder<arrow_types::$arrow>,
            |rows| PrimitiveBuilder::with_capacity(rows).with_data_type($data_type)
        );

        impl Cell<$kind> for $value {
            #[inline]
            fn put(self, builder: &mut <$kind as Kind>::Builder) -> Result<()> {
                builder.append_value(self);
                Ok(())
            }
        }
    )*};
}

fixed_width! {
    Int(i32, Int32Type) = DataType::Int32;
    Long(i64, Int64Type) = DataType::Int64;
    Float(f32, Float32Type) = DataType::Float32;
    Double(f64, Float64Type) = DataType::Float64;
    Date(i32, Date32Type) = DataType::Date32;
    Timestamp(i64, TimestampMicrosecondType) = types::timestamp();
    LocalTimestamp(i64, TimestampMicrosecondType) = types::TIMESTAMP_NTZ;
    DayTime(i64, DurationMicrosecondType) = types::DAY_TIME;
    YearMonth(i32, IntervalYearMonthType) = types::YEAR_MONTH;
    CalendarInterval(IntervalMonthDayNano, IntervalMonthDayNanoType) = types::CALENDAR_INTERVAL;
    Seconds(i128, Decimal128Type) = DataType::Decimal128(18, 6);
    SecondOfMinute(i128, Decimal128Type) = DataType::Decimal128(8, 6);
}

kind!(Bool, DataType::Boolean, BooleanArray, bool, BooleanBuilder, BooleanBuilder::with_capacity);
kind!(Text, DataType::Utf8, StringArray, &'a str, StringBuilder, |rows| StringBuilder::with_capacity(rows, rows));
kind!(Bytes, DataType::Binary, BinaryArray, &'a [u8], BinaryBuilder, |rows| BinaryBuilder::with_capacity(rows, rows));

impl Cell<Bool> for bool {
    #[inline]
    fn put(self, builder: &mut BooleanBuilder) -> Result<()> {
        builder.append_value(self);
        Ok(())
    }
}

macro_rules! variable_width {
    ($kind:ident: $($value:ty),*) => {$(
        impl Cell<$kind> for $value {
            #[inline]
            fn put(self, builder: &mut <$kind as Kind>::Builder) -> Result<()> {
                limits::batch(builder.values_slice().len() + self.len())?;
                builder.append_value(self);
                Ok(())
            }
        }
    )*};
}

variable_width!(Text: &str, String, Cow<'_, str>);
variable_width!(Bytes: &[u8], Vec<u8>);

/// An array of strings.
pub struct Texts;

impl Kind for Texts {
    type Builder = ListBuilder<StringBuilder>;
    fn data_type() -> DataType {
        types::array_of(DataType::Utf8)
    }
    fn builder(rows: usize) -> Self::Builder {
        ListBuilder::with_capacity(StringBuilder::new(), rows)
    }
    fn put_null(builder: &mut Self::Builder) {
        builder.append_null();
    }
}

impl<T: Cell<Text>> Cell<Texts> for Vec<T> {
    fn put(self, builder: &mut ListBuilder<StringBuilder>) -> Result<()> {
        limits::batch((builder.values().len() + self.len()) * size_of::<i32>())?;
        self.into_iter().try_for_each(|text| text.put(builder.values()))?;
        builder.append(true);
        Ok(())
    }
}
