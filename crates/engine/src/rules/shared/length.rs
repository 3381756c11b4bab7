//! minLength and maxLength: the characters of a text, or the elements of an array.

use arrow::array::Array;
use arrow::buffer::BooleanBuffer;
use model::{Dimension, Field, Invalid, Message};

use super::each_value::{ValueTest, Words};
use super::{flag_warning, shape};
use crate::Result;
use crate::check::{Accepts, ArrayMode, Built, Check, Kind, Need, Part, Property, RowTest, Rule, Share, is_text};
use crate::column::{Leaf, valid};
use crate::scan::{Explanation, Memo, Row, Rows};
use crate::values::Screen;

pub(crate) const LENGTH: Rule = Rule {
    dimension: Some(Dimension::Conformity),
    accepts: Accepts::Text,
    arrays: ArrayMode::DualMode,
    properties: &[Property::required("value", Kind::Count, "The length, which itself passes.")],
    ..Rule::BY_ROW
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    Least,
    Most,
}

pub(crate) fn limit_length(check: &Check, limit: Limit) -> Result<Built, Invalid> {
    let (field, value) = (check.field(), check.properties.count("value") as usize);
    let (bound, record, plural, of_arrays) = match limit {
        Limit::Least => ("at least", "is below the minimum", "are below the minimum", "below the minimum"),
        Limit::Most => ("at most", "exceeds the maximum", "exceed the maximum", "exceeding the maximum"),
    };
    let record = format!("{record} length of {value}");
    if field.is_array() && (check.is_element_context() || !is_text(field)) {
        let shape = format!("have arrays {of_arrays} length of {value}");
        let test =
            ElementCount { field: field.clone(), need: Need::new(field, Part::Outline), limit, value, record, shape };
        return Ok(Built::by_row(format!("{} has {bound} {value} elements", field.name), test));
    }
    // A character takes at least one byte, and exactly one in ASCII, so the size in bytes nearly always decides.
    let (screen, lengths) = match limit {
        Limit::Least => (Screen::of_ascii(value..=usize::MAX, |_| true), value..=usize::MAX),
        Limit::Most => (Screen::of_size(0..=value), 0..=value),
    };
    let test = ValueTest::screened_text(Some(screen), move |text| Ok(lengths.contains(&text.chars().count())));
    let (meaning, shape) = (format!("has {bound} {value} characters"), format!("{plural} length of {value}"));
    let mut built = check.each_value(test, Words { meaning: &meaning, record: &record, shape: &shape })?;
    if field.is_array() {
        built.warnings.push(flag_warning(&field.name, "the characters of each element", "the number of elements"));
    }
    Ok(built)
}

/// The rows whose outermost array is not NULL and has a size that `fails`.
pub(crate) fn sizes_that(leaf: &Leaf, fails: impl Fn(usize) -> bool) -> BooleanBuffer {
    let Some(list) = leaf.lists.first() else { return BooleanBuffer::new_unset(leaf.values.len()) };
    let (offsets, fails) = (list.value_offsets(), |(start, end): (&i32, &i32)| fails((end - start) as usize));
    // Nearly every run of rows passes, which vector instructions can tell.
    let word = |(starts, ends): (&[i32], &[i32])| match starts.iter().zip(ends).fold(false, |any, row| any | fails(row))
    {
        true => starts.iter().zip(ends).rfold(0, |word, row| word << 1 | u64::from(fails(row))),
        false => 0,
    };
    let words: Vec<u64> = offsets[..list.len()].chunks(64).zip(offsets[1..].chunks(64)).map(word).collect();
    &BooleanBuffer::new(words.into(), 0, list.len()) & &valid(list)
}

#[derive(Debug)]
struct ElementCount {
    field: Field,
    need: Need,
    limit: Limit,
    value: usize,
    record: String,
    shape: String,
}

impl RowTest for ElementCount {
    fn needs(&self) -> Vec<Need> {
        vec![self.need.clone()]
    }

    fn failures(&self, rows: &Rows, _: &mut Memo) -> Result<BooleanBuffer> {
        let leaf = rows.leaf(&self.need)?;
        Ok(match self.limit {
            Limit::Least => sizes_that(&leaf, |size| size < self.value),
            Limit::Most => sizes_that(&leaf, |size| size > self.value),
        })
    }

    fn explain(&self, row: &Row) -> Result<Explanation> {
        let size = row.leaf(&self.need)?.lists.first().map_or(0, |list| list.value_length(row.index));
        let text = format!("The field '{}' has an array with {size} elements, which {}", self.field.name, self.record);
        Ok(Explanation { message: Message::new(text), cells: vec![row.cell(&self.field)] })
    }

    fn shape_message(&self, share: Share) -> String {
        shape(&self.field.name, share, &self.shape)
    }
}
