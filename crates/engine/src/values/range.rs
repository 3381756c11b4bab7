//! Bounds on numbers and times, tested on whole arrays in the column's own type.

use std::ops::Bound;

use arrow::array::{Array, ArrowPrimitiveType, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{
    DataType, Date32Type, Decimal64Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, TimestampMicrosecondType,
};
use arrow::temporal_conversions::MICROSECONDS_IN_DAY;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};

use crate::{Error, Result};

/// Times are microseconds since 1970.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    low: Bound<BigDecimal>,
    high: Bound<BigDecimal>,
}

impl Range {
    pub fn above(low: impl Into<BigDecimal>, inclusive: bool) -> Self {
        Self { low: bound(low.into(), inclusive), high: Bound::Unbounded }
    }

    pub fn below(high: impl Into<BigDecimal>, inclusive: bool) -> Self {
        Self { low: Bound::Unbounded, high: bound(high.into(), inclusive) }
    }

    pub fn and_below(self, high: impl Into<BigDecimal>, inclusive: bool) -> Self {
        Self { high: bound(high.into(), inclusive), ..self }
    }

    /// A bit for each value outside the range. NaN is outside any. The bits of NULLs mean nothing.
    pub fn outside(&self, values: &dyn Array) -> Result<BooleanBuffer> {
        let scaled = |scale: i8| self.in_steps(|bound| bound * BigDecimal::new(1.into(), -i64::from(scale)));
        Ok(match values.data_type() {
            DataType::Null => BooleanBuffer::new_unset(values.len()),
            DataType::Int8 => integers_outside::<Int8Type>(values, scaled(0)),
            DataType::Int16 => integers_outside::<Int16Type>(values, scaled(0)),
            DataType::Int32 => integers_outside::<Int32Type>(values, scaled(0)),
            DataType::Int64 => integers_outside::<Int64Type>(values, scaled(0)),
            DataType::Decimal64(_, scale) => integers_outside::<Decimal64Type>(values, scaled(*scale)),
            DataType::Decimal128(_, scale) => integers_outside::<Decimal128Type>(values, scaled(*scale)),
            DataType::Timestamp(..) => integers_outside::<TimestampMicrosecondType>(values, scaled(0)),
            DataType::Date32 => integers_outside::<Date32Type>(values, self.in_days()),
            DataType::Float32 => {
                let (low, high) = self.in_floats(f32::NEG_INFINITY, f32::INFINITY, f32::next_up, f32::next_down);
                natives_outside(values.as_primitive::<Float32Type>().values(), low, high)
            }
            DataType::Float64 => {
                let (low, high) = self.in_floats(f64::NEG_INFINITY, f64::INFINITY, f64::next_up, f64::next_down);
                natives_outside(values.as_primitive::<Float64Type>().values(), low, high)
            }
            other => return Err(Error::new(format!("Values of type {other} cannot be compared with a number"))),
        })
    }

    /// The least and greatest whole numbers in range, once the bounds are converted to the column's unit.
    fn in_steps(&self, convert: impl Fn(&BigDecimal) -> BigDecimal) -> (i128, i128) {
        let whole = |bound: &BigDecimal, mode: RoundingMode| {
            let rounded = convert(bound).with_scale_round(0, mode);
            rounded.to_i128().unwrap_or(if rounded.is_negative() { i128::MIN } else { i128::MAX })
        };
        let low = match &self.low {
            Bound::Included(low) => whole(low, RoundingMode::Ceiling),
            Bound::Excluded(low) => whole(low, RoundingMode::Floor).saturating_add(1),
            Bound::Unbounded => i128::MIN,
        };
        let high = match &self.high {
            Bound::Included(high) => whole(high, RoundingMode::Floor),
            Bound::Excluded(high) => whole(high, RoundingMode::Ceiling).saturating_sub(1),
            Bound::Unbounded => i128::MAX,
        };
        (low, high)
    }

    fn in_days(&self) -> (i128, i128) {
        let ((low, high), day) = (self.in_steps(BigDecimal::clone), i128::from(MICROSECONDS_IN_DAY));
        (low.saturating_add(day - 1).div_euclid(day), high.div_euclid(day))
    }

    /// The bounds rounded to the column's float type, and made inclusive.
    fn in_floats<F: std::str::FromStr + Copy>(&self, least: F, most: F, up: fn(F) -> F, down: fn(F) -> F) -> (F, F) {
        let end = |bound: &Bound<BigDecimal>, open: F, inward: fn(F) -> F| match bound {
            Bound::Included(number) => number.to_scientific_notation().parse().unwrap_or(open),
            Bound::Excluded(number) => number.to_scientific_notation().parse().map_or(open, inward),
            Bound::Unbounded => open,
        };
        (end(&self.low, least, up), end(&self.high, most, down))
    }
}

fn bound(number: BigDecimal, inclusive: bool) -> Bound<BigDecimal> {
    if inclusive { Bound::Included(number) } else { Bound::Excluded(number) }
}

fn integers_outside<T>(values: &dyn Array, (low, high): (i128, i128)) -> BooleanBuffer
where
    T: ArrowPrimitiveType<Native: TryFrom<i128>>,
{
    let most = i128::MAX >> (128 - 8 * size_of::<T::Native>());
    // A bound past the far end of the type leaves no value in range, and does not convert.
    match (low.max(-most - 1).try_into(), high.min(most).try_into()) {
        (Ok(low), Ok(high)) => natives_outside(values.as_primitive::<T>().values(), low, high),
        _ => BooleanBuffer::new_set(values.len()),
    }
}

fn natives_outside<N: PartialOrd + Copy>(values: &[N], low: N, high: N) -> BooleanBuffer {
    let inside = |value: N| (value >= low) & (value <= high);
    // Nearly every run of values is clean, and this test of one compiles to vector instructions.
    let word = |run: &[N]| {
        if run.iter().fold(true, |all, &value| all & inside(value)) {
            return 0;
        }
        run.iter().enumerate().fold(0u64, |word, (bit, &value)| word | (u64::from(!inside(value)) << bit))
    };
    BooleanBuffer::new(values.chunks(64).map(word).collect::<Vec<u64>>().into(), 0, values.len())
}
