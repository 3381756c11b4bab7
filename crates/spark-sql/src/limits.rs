//! Bounds on what an evaluation may build. Past one, it fails; nothing is cut short.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::compute::{concat, take};
use arrow::datatypes::DataType;

use crate::budget;
use crate::error::{Result, refuse};

const MAX_BATCH_BYTES: usize = 256 << 20;
pub const MAX_HELD_BYTES: usize = 512 << 20;
const MAX_REPEATED_BYTES: usize = 32 << 20;
const MAX_GROWTH: usize = 1 << 20;
const MAX_COMPARISONS: usize = 100_000_000;
/// A text has too few calls for results smaller than this to add up.
const NEGLIGIBLE_BYTES: usize = 32 << 10;

/// A result and its bytes.
type Held = (Weak<dyn Array>, usize);

/// The bytes of the latest result of each of an operator's expressions.
#[derive(Default)]
struct Listed {
    each: BTreeMap<usize, usize>,
    all: usize,
}

thread_local! {
    static LISTED: RefCell<Option<Listed>> = const { RefCell::new(None) };
    /// The results so far of the evaluation under way. Those that were dropped no longer count.
    static HELD: RefCell<Option<Vec<Held>>> = const { RefCell::new(None) };
    static OUT_OF_ROOM: Cell<bool> = const { Cell::new(false) };
}

/// The bytes of one function's results for one batch of rows.
#[inline]
pub fn batch(bytes: usize) -> Result<()> {
    if bytes > MAX_BATCH_BYTES { out_of_room("a function's results", MAX_BATCH_BYTES) } else { Ok(()) }
}

#[cold]
fn out_of_room(what: &str, limit: usize) -> Result<()> {
    OUT_OF_ROOM.set(true);
    refuse!("{what} would exceed the limit of {} MiB", limit >> 20);
}

/// The characters or elements that a function adds to one value.
pub fn growth(count: usize) -> Result<usize> {
    if count > MAX_GROWTH {
        refuse!("a function would add more than {MAX_GROWTH} characters or elements to one value");
    }
    Ok(count)
}

/// The work of comparing each character of one string with each of another.
pub fn comparisons(a: &str, b: &str) -> Result<()> {
    let count = a.len().saturating_mul(b.len());
    if count > MAX_COMPARISONS {
        refuse!("strings of {} and {} bytes are too long to compare", a.len(), b.len());
    }
    budget::spend(count)
}

/// For how many rows at a time a value of so many bytes may be repeated.
pub fn rows_at_once(bytes: usize) -> usize {
    (MAX_REPEATED_BYTES / bytes.max(1)).max(1)
}

/// The first of `values`, so many times.
pub fn repeated(values: &ArrayRef, times: usize) -> Result<ArrayRef> {
    batch(bytes_of(values, 0..1).saturating_mul(times))?;
    Ok(take(values, &UInt32Array::from_value(0, times), None)?)
}

/// Counts a function's result for as long as the evaluation holds on to it, or as one of several [`side_by_side`].
pub fn hold(function: usize, result: &ArrayRef) -> Result<()> {
    let bytes = bytes_of(result, 0..result.len());
    if bytes <= NEGLIGIBLE_BYTES {
        return Ok(());
    }
    HELD.with_borrow_mut(|held| {
        let Some(held) = held else { return list(function, bytes) };
        let result = Arc::downgrade(result);
        held.retain(|(earlier, _)| earlier.strong_count() > 0 && !earlier.ptr_eq(&result));
        held.push((result, bytes));
        match held.iter().map(|(_, bytes)| bytes).sum() {
            ..=MAX_HELD_BYTES => Ok(()),
            _ => out_of_room("the values that an expression holds at once", MAX_HELD_BYTES),
        }
    })
}

fn list(expression: usize, bytes: usize) -> Result<()> {
    LISTED.with_borrow_mut(|listed| {
        let Some(listed) = listed else { return Ok(()) };
        listed.all = listed.all + bytes - listed.each.insert(expression, bytes).unwrap_or(0);
        if listed.all > MAX_HELD_BYTES { out_of_room("one row of a query", MAX_HELD_BYTES) } else { Ok(()) }
    })
}

/// Does one operator's `work`, in which the results of all its expressions for a batch share one bound.
///
/// Also says whether they passed that bound, so that fewer rows might do.
pub fn side_by_side<T>(work: impl FnOnce() -> T) -> (T, bool) {
    struct Leave(Option<Listed>);
    impl Drop for Leave {
        fn drop(&mut self) {
            LISTED.set(self.0.take());
        }
    }
    let _leave = Leave(LISTED.replace(Some(Listed::default())));
    let result = work();
    (result, LISTED.with_borrow(|listed| listed.as_ref().is_some_and(|listed| listed.all > MAX_HELD_BYTES)))
}

/// Joins what `part` gives for each run of at most `step` rows.
pub fn in_parts(rows: usize, step: usize, mut part: impl FnMut(Range<usize>) -> Result<ArrayRef>) -> Result<ArrayRef> {
    if rows <= step {
        return part(0..rows);
    }
    let (mut parts, mut bytes) = (Vec::new(), 0);
    for start in (0..rows).step_by(step) {
        budget::check()?;
        let values = part(start..rows.min(start + step))?;
        bytes += bytes_of(&values, 0..values.len());
        if bytes > MAX_HELD_BYTES {
            // Inside an evaluation, that takes fewer rows itself.
            if HELD.with_borrow(Option::is_none) {
                LISTED.with_borrow_mut(|listed| listed.iter_mut().for_each(|listed| listed.all += bytes));
            }
            out_of_room("an expression's results for one batch of rows", MAX_HELD_BYTES)?;
        }
        parts.push(values);
    }
    Ok(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

/// Evaluates a whole expression, on fewer rows at a time if need be, so that the bounds on bytes are those of one row.
pub fn evaluation(rows: Range<usize>, evaluate: &dyn Fn(Range<usize>) -> Result<ArrayRef>) -> Result<ArrayRef> {
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            HELD.set(None);
        }
    }
    // A lambda's body is part of the expression around it.
    if HELD.with_borrow(Option::is_some) {
        return evaluate(rows);
    }
    let attempt = {
        let _end = End;
        HELD.set(Some(Vec::new()));
        OUT_OF_ROOM.set(false);
        evaluate(rows.clone())
    };
    match attempt {
        Err(_) if OUT_OF_ROOM.get() && rows.len() > 1 => in_parts(rows.len(), rows.len().div_ceil(16), |part| {
            evaluation(rows.start + part.start..rows.start + part.end, evaluate)
        }),
        attempt => attempt,
    }
}

/// About how much memory it takes to pick and copy some values.
pub fn bytes_of(array: &dyn Array, span: Range<usize>) -> usize {
    let inner = |offsets: &[i32]| offsets[span.start] as usize..offsets[span.end] as usize;
    let contents = match array.data_type() {
        DataType::Utf8 => inner(array.as_string::<i32>().value_offsets()).len(),
        DataType::Binary => inner(array.as_binary::<i32>().value_offsets()).len(),
        DataType::List(_) => bytes_of(array.as_list::<i32>().values(), inner(array.as_list::<i32>().value_offsets())),
        DataType::Map(..) => bytes_of(array.as_map().entries(), inner(array.as_map().value_offsets())),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|member| bytes_of(member, span.clone())).sum(),
        _ => 0,
    };
    contents + span.len() * size_of::<(usize, usize)>()
}
