//! `sequence`: the numbers, dates or timestamps from one to another.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, IntervalMonthDayNano};

use super::gather::list_array;
use crate::call::Call;
use crate::coerce::{Widen, common_type_of};
use crate::error::{Result, refuse};
use crate::functions::cells::{CalendarInterval, DayTime, Long, YearMonth};

use crate::functions::Entry;
use crate::functions::rows::{Operand, batchwise, rowwise};
use crate::limits;
use crate::typed::Typed;
use crate::types::{self, MICROS_PER_DAY, array_of};

pub const FUNCTIONS: &[Entry] = &[("sequence", sequence)];

/// Months, and then a plain amount: of the number itself, of days for dates, and otherwise of microseconds.
type Step = (i64, i64);

fn sequence(call: Call) -> Result<Typed> {
    call.arity(2..=3)?;
    let is_step = |arg: &&Typed| types::is_interval(&arg.data_type);
    let element =
        common_type_of(call.args.iter().filter(|arg| !is_step(arg)).map(|arg| &arg.data_type), Widen::Strings)?;
    let temporal = types::is_datetime(&element);
    let fits = (temporal || element.is_integer()) && call.args.get(2).is_none_or(|step| is_step(&step) == temporal);
    if !fits || call.args[..2].iter().any(|arg| is_step(&arg)) {
        refuse!("sequence takes integers, or two dates or timestamps and an interval");
    }
    let mut args = vec![call.args[0].clone().cast(&element)?, call.args[1].clone().cast(&element)?];
    args.extend(call.args.get(2).map(|step| step_of(&call.with([step.clone()]))).transpose()?);
    batchwise(&call, args, array_of(element.clone()), move |operands, rows| generate(operands, rows, &element))
}

/// An integer as a bigint, and an interval as the kind that can hold the other two.
fn step_of(call: &Call) -> Result<Typed> {
    match call.args[0].data_type {
        types::DAY_TIME => {
            rowwise!(call, |micros: DayTime| -> CalendarInterval { IntervalMonthDayNano::new(0, 0, micros) })
        }
        types::YEAR_MONTH => {
            rowwise!(call, |months: YearMonth| -> CalendarInterval { IntervalMonthDayNano::new(months, 0, 0) })
        }
        types::CALENDAR_INTERVAL => Ok(call.args[0].clone()),
        _ => call.args[0].clone().cast(&DataType::Int64),
    }
}

fn generate(operands: &[Operand], rows: usize, element: &DataType) -> Result<ArrayRef> {
    let ends =
        [cast(&operands[0].array, &DataType::Int64)?, cast(&operands[1].array, &DataType::Int64)?].map(Operand::of);
    let (starts, stops) = (ends[0].column::<Long>()?, ends[1].column::<Long>()?);
    let numbers = operands.get(2).and_then(|steps| steps.column::<Long>().ok());
    let intervals = operands.get(2).and_then(|steps| steps.column::<CalendarInterval>().ok());
    // What one day is among the values, and what one value is in microseconds.
    let (day, unit) =
        if matches!(element, DataType::Timestamp(..)) { (MICROS_PER_DAY, 1) } else { (1, MICROS_PER_DAY) };
    let (mut values, mut lengths, mut valid) = (Vec::new(), Vec::new(), Vec::new());
    for row in 0..rows {
        let span = starts.get(operands[0].index(row)).zip(stops.get(operands[1].index(row)));
        let step = match (&numbers, &intervals) {
            (Some(numbers), _) => numbers.get(row).map(|number| (0, number)),
            (_, Some(intervals)) => span.and(intervals.get(row)).map(|step| in_units(step, unit)).transpose()?,
            _ => span.map(|(start, stop)| (0, if start <= stop { day } else { -day })),
        };
        let before = values.len();
        if let Some((span, step)) = span.zip(step) {
            extend(&mut values, span, step, unit)?;
        }
        lengths.push(values.len() - before);
        valid.push(span.and(step).is_some());
    }
    let values: ArrayRef = Arc::new(Int64Array::from(values));
    list_array(OffsetBuffer::from_lengths(lengths), cast(&values, element)?, Some(valid.into()))
}

fn in_units(step: IntervalMonthDayNano, unit: i64) -> Result<Step> {
    let micros = i128::from(step.days) * i128::from(MICROS_PER_DAY) + i128::from(step.nanoseconds);
    match i64::try_from(micros) {
        Ok(micros) if micros % unit == 0 => Ok((step.months.into(), micros / unit)),
        _ => refuse!("the step of this sequence is too long, or is not whole days for dates"),
    }
}

fn extend(values: &mut Vec<i64>, (start, stop): (i64, i64), (months, amount): Step, unit: i64) -> Result<()> {
    let rough = i128::from(months) * i128::from(28 * MICROS_PER_DAY / unit) + i128::from(amount);
    if start != stop && rough.signum() != (i128::from(stop) - i128::from(start)).signum() {
        refuse!("the step of a sequence must lead from its start to its end");
    }
    for nth in 0..if start == stop { 1 } else { i64::MAX } {
        let base = match months {
            0 => Some(start),
            _ => start
                .checked_mul(unit)
                .and_then(|micros| crate::calendar::shift(micros, months * nth, 0, 0))
                .map(|micros| micros / unit),
        };
        let value = base.and_then(|base| i64::try_from(i128::from(base) + i128::from(amount) * i128::from(nth)).ok());
        let Some(value) = value.filter(|&value| if rough > 0 { value <= stop } else { value >= stop }) else { break };
        limits::growth(nth as usize)?;
        limits::batch(values.len() * size_of::<i64>())?;
        values.push(value);
    }
    Ok(())
}
