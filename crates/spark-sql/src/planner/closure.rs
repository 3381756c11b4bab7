//! How lambdas run: on the elements of all the rows of a batch at once.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int32Array, ListArray, UInt32Array, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{SortOptions, filter, interleave, take};
use arrow::datatypes::{DataType, Field, Int32Type};
use datafusion::logical_expr::ColumnarValue;

use crate::columns::Program;
use crate::error::{Result, refuse};
use crate::kernel::{kernel, value_kernel, volatile_kernel};
use crate::ops::comparable;
use crate::typed::Typed;
use crate::types::array_of;
use crate::{budget, limits};

/// A lambda's body as a function of its parameters, followed by what it captures from the row.
pub struct Closure {
    pub program: Program,
    pub captured: Vec<Typed>,
    pub returns: DataType,
    pub volatile: bool,
}

/// A closure on one batch.
struct Bound<'a> {
    program: &'a Program,
    captured: &'a [ArrayRef],
    /// What it captures is repeated for each element, so a large value allows few elements at a time.
    calls_at_once: usize,
}

impl<'a> Bound<'a> {
    fn new(program: &'a Program, captured: &'a [ArrayRef]) -> Self {
        let largest = |values: &ArrayRef| match values.data_type().primitive_width() {
            Some(width) => width,
            None => (0..values.len()).map(|row| limits::bytes_of(values, row..row + 1)).max().unwrap_or(0),
        };
        Self { program, captured, calls_at_once: limits::rows_at_once(captured.iter().map(largest).sum()) }
    }

    /// `rows` says which row each set of parameters belongs to.
    fn call(&self, params: Vec<ArrayRef>, rows: &UInt32Array) -> Result<ArrayRef> {
        budget::check()?;
        limits::in_parts(rows.len(), self.calls_at_once, |part| {
            let rows = rows.slice(part.start, part.len());
            let mut params: Vec<_> = params.iter().map(|param| param.slice(part.start, part.len())).collect();
            for captured in self.captured {
                params.push(take(captured, &rows, None)?);
            }
            self.program.run(params, rows.len())
        })
    }
}

fn list_of(values: ArrayRef, lengths: Vec<usize>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, nulls)?))
}

/// The places of a row's elements among the values. A NULL array has none, whatever its offsets say.
fn places(list: &ListArray, row: usize) -> std::ops::Range<u32> {
    if list.is_valid(row) { list.offsets()[row] as u32..list.offsets()[row + 1] as u32 } else { 0..0 }
}

/// The elements of every row, padded with NULLs or cut to `lengths`.
fn elements(list: &ListArray, lengths: &[usize]) -> Result<ArrayRef> {
    if list.offsets().lengths().eq(lengths.iter().copied()) {
        return Ok(list.values().slice(list.offsets()[0] as usize, lengths.iter().sum()));
    }
    let padded =
        |(row, length): (usize, &usize)| places(list, row).map(Some).chain(std::iter::repeat(None)).take(*length);
    Ok(take(list.values(), &lengths.iter().enumerate().flat_map(padded).collect::<UInt32Array>(), None)?)
}

impl Closure {
    fn kernel(
        self,
        mut args: Vec<Typed>,
        returns: DataType,
        body: impl Fn(&[ArrayRef], Bound) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Typed {
        let (own, program) = (args.len(), self.program);
        args.extend(self.captured);
        let kernel = if self.volatile { volatile_kernel } else { value_kernel };
        kernel("lambda", args, returns, move |args: &[ColumnarValue], rows| {
            let arrays = args.iter().map(|arg| arg.to_array(rows)).collect::<Result<Vec<_>, _>>()?;
            body(&arrays[..own], Bound::new(&program, &arrays[own..]))
        })
    }

    /// The results for the elements of `arrays` side by side, and with `indexed` their index too.
    pub fn map(self, arrays: Vec<Typed>, indexed: bool) -> Typed {
        let returns = array_of(self.returns.clone());
        self.kernel(arrays, returns, move |args, closure| {
            let lists: Vec<&ListArray> = args.iter().map(AsArray::as_list).collect();
            let nulls = lists.iter().fold(None, |nulls, list| NullBuffer::union(nulls.as_ref(), list.nulls()));
            let length = |row: usize| match &nulls {
                Some(nulls) if nulls.is_null(row) => 0,
                _ => lists.iter().map(|list| places(list, row).len()).max().unwrap_or(0),
            };
            let lengths: Vec<_> = (0..args[0].len()).map(length).collect();
            let mut params = lists.iter().map(|list| elements(list, &lengths)).collect::<Result<Vec<_>>>()?;
            if indexed {
                params.push(Arc::new(Int32Array::from_iter_values(lengths.iter().flat_map(|n| 0..*n as i32))));
            }
            let rows = (0..).zip(&lengths).flat_map(|(row, length)| std::iter::repeat_n(row, *length));
            list_of(closure.call(params, &UInt32Array::from_iter_values(rows))?, lengths, nulls)
        })
    }

    /// Folds each array from `start`. One step takes the next element of every row that has one.
    pub fn fold(self, array: Typed, start: Typed) -> Typed {
        let returns = start.data_type.clone();
        self.kernel(vec![array, start], returns, |args, closure| {
            let list = args[0].as_list::<i32>();
            let (mut results, mut bytes) = (vec![new_null_array(args[1].data_type(), 1), args[1].clone()], 0);
            // For each row, the array that holds its result and the place in it.
            let mut found: Vec<_> =
                (0..list.len()).map(|row| if list.is_valid(row) { (1, row) } else { (0, 0) }).collect();
            // The rows that have elements left, each with the place of its state. Earlier states are dropped.
            let mut active: Vec<_> =
                (0..list.len()).filter(|row| !places(list, *row).is_empty()).map(|row| (row, row)).collect();
            let (mut states, mut step) = (args[1].clone(), 0);
            while !active.is_empty() {
                let previous = take(&states, &indices(&active, |(_, place)| place), None)?;
                let next =
                    take(list.values(), &indices(&active, |(row, _)| list.offsets()[row] as usize + step), None)?;
                let merged = closure.call(vec![previous, next], &indices(&active, |(row, _)| row))?;
                (states, step) = (crate::cast::cast_array(&merged, args[1].data_type())?, step + 1);
                let placed = active.iter().enumerate().map(|(place, (row, _))| (*row, place));
                let ended: Vec<_>;
                (active, ended) = placed.partition(|(row, _)| places(list, *row).len() > step);
                if !ended.is_empty() {
                    let values = take(&states, &indices(&ended, |(_, place)| place), None)?;
                    bytes += limits::bytes_of(&values, 0..values.len());
                    limits::batch(bytes)?;
                    ended.iter().enumerate().for_each(|(place, (row, _))| found[*row] = (results.len(), place));
                    results.push(values);
                }
            }
            Ok(interleave(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &found)?)
        })
    }

    /// Sorts each array by a comparator, which is asked about every pair of its elements.
    pub fn sort(self, array: Typed) -> Typed {
        const MAX_ELEMENTS: usize = 2000;
        let returns = array.data_type.clone();
        self.kernel(vec![array], returns, |args, closure| {
            let list = args[0].as_list::<i32>();
            rearranged(list, |row| {
                let (all, count) = (places(list, row), places(list, row).len());
                if count > MAX_ELEMENTS {
                    refuse!("array_sort with a lambda takes arrays of at most {MAX_ELEMENTS} elements");
                }
                limits::batch(limits::bytes_of(list.values(), all.start as usize..all.end as usize) * count)?;
                let pairs = all.clone().flat_map(|later| (all.start..later).map(move |earlier| (later, earlier)));
                let (later, earlier): (Vec<_>, Vec<_>) = pairs.unzip();
                let rows = UInt32Array::from_value(row as u32, later.len());
                let side = |places: Vec<u32>| take(list.values(), &UInt32Array::from(places), None);
                let order = closure.call(vec![side(later)?, side(earlier)?], &rows)?;
                if order.null_count() > 0 {
                    refuse!("the lambda of array_sort gave NULL");
                }
                let (order, mut sorted) = (order.as_primitive::<Int32Type>(), Vec::<usize>::new());
                for next in 0..count {
                    let asked = next * next.saturating_sub(1) / 2;
                    sorted.insert(sorted.partition_point(|earlier| order.value(asked + earlier) >= 0), next);
                }
                Ok(sorted.into_iter().map(|index| all.start + index as u32).collect())
            })
        })
    }
}

fn indices(rows: &[(usize, usize)], index: impl Fn((usize, usize)) -> usize) -> UInt32Array {
    UInt32Array::from_iter_values(rows.iter().map(|row| index(*row) as u32))
}

/// The arrays that hold the values at the places that `choose` gives for each row.
fn rearranged(list: &ListArray, choose: impl Fn(usize) -> Result<Vec<u32>>) -> Result<ArrayRef> {
    let chosen = (0..list.len()).map(choose).collect::<Result<Vec<_>>>()?;
    let values = take(list.values(), &UInt32Array::from(chosen.concat()), None)?;
    list_of(values, chosen.iter().map(Vec::len).collect(), list.nulls().cloned())
}

/// Each array in ascending order, with NULLs last.
pub fn sorted(array: Typed) -> Typed {
    let returns = array.data_type.clone();
    kernel("array_sort", [array], returns, |args| {
        let list = args[0].as_list::<i32>();
        let (values, nulls) = (comparable(list.values())?, list.values().logical_nulls());
        let order = arrow::array::make_comparator(&values, &values, SortOptions::default())?;
        let is_null = |place: usize| nulls.as_ref().is_some_and(|nulls| nulls.is_null(place));
        rearranged(list, |row| {
            let mut sorted: Vec<_> = places(list, row).map(|place| place as usize).collect();
            sorted.sort_by(|a, b| is_null(*a).cmp(&is_null(*b)).then_with(|| order(*a, *b)));
            Ok(sorted.into_iter().map(|place| place as u32).collect())
        })
    })
}

/// The elements whose flag is true. `flags` has one for each element.
pub fn keep(array: Typed, flags: Typed) -> Typed {
    let returns = array.data_type.clone();
    kernel("filter", [array, flags], returns, |args| {
        let (list, flags) = (args[0].as_list::<i32>(), args[1].as_list::<i32>());
        let lengths: Vec<_> = (0..list.len()).map(|row| places(flags, row).len()).collect();
        let kept = filter(&elements(list, &lengths)?, elements(flags, &lengths)?.as_boolean())?;
        let all = flags.values().as_boolean();
        let is_true = |place: &u32| all.is_valid(*place as usize) && all.value(*place as usize);
        let counts = (0..list.len()).map(|row| places(flags, row).filter(is_true).count());
        list_of(kept, counts.collect(), list.nulls().cloned())
    })
}

/// `OR` over each array of flags if `decisive` is true, and `AND` if it is false.
pub fn settle(flags: Typed, decisive: bool) -> Typed {
    kernel("settle", [flags], DataType::Boolean, move |args| {
        let list = args[0].as_list::<i32>();
        let flags = list.values().as_boolean();
        let verdicts = (0..list.len()).map(|row| {
            let mut known = list.is_valid(row);
            for place in places(list, row).map(|place| place as usize) {
                if flags.is_null(place) {
                    known = false;
                } else if flags.value(place) == decisive {
                    return Some(decisive);
                }
            }
            known.then_some(!decisive)
        });
        Ok(Arc::new(verdicts.collect::<BooleanArray>()))
    })
}
