//! Builds values and arrays out of the elements of other arrays.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, NullArray, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::interleave;
use arrow::datatypes::{DataType, Field};

use crate::error::Result;
use crate::limits;

/// Picks from `sources`, which are all of one type, and fails before it would copy too much.
pub struct Gather {
    /// The last holds one NULL.
    sources: Vec<ArrayRef>,
    picks: Vec<(usize, usize)>,
    bytes: usize,
}

impl Gather {
    pub fn new<'a>(sources: impl IntoIterator<Item = &'a ArrayRef>) -> Self {
        let mut sources: Vec<_> = sources.into_iter().cloned().collect();
        sources.push(new_null_array(sources.first().map_or(&DataType::Null, |source| source.data_type()), 1));
        Self { sources, picks: Vec::new(), bytes: 0 }
    }

    pub fn span(&mut self, source: usize, span: Range<usize>) -> Result<()> {
        self.bytes += limits::bytes_of(&self.sources[source], span.clone());
        limits::batch(self.bytes)?;
        self.picks.extend(span.map(|index| (source, index)));
        Ok(())
    }

    pub fn one(&mut self, source: usize, index: usize) -> Result<()> {
        self.span(source, index..index + 1)
    }

    pub fn nulls(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.one(self.sources.len() - 1, 0))
    }

    /// For each row, the value of the first source that `choose` points to, or NULL.
    pub fn values(mut self, rows: usize, mut choose: impl FnMut(usize) -> Result<Option<usize>>) -> Result<ArrayRef> {
        for row in 0..rows {
            match choose(row)? {
                Some(index) => self.one(0, index)?,
                None => self.nulls(1)?,
            }
        }
        self.finish()
    }

    /// For each row, an array of what `fill` picks for the row's `input`. No input gives NULL.
    pub fn lists<T>(
        mut self,
        rows: usize,
        mut input: impl FnMut(usize) -> Option<T>,
        mut fill: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<ArrayRef> {
        let (mut lengths, mut valid) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        for row in 0..rows {
            let (before, input) = (self.picks.len(), input(row));
            valid.push(input.is_some());
            if let Some(input) = input {
                fill(&mut self, input)?;
            }
            lengths.push(self.picks.len() - before);
        }
        list_array(OffsetBuffer::from_lengths(lengths), self.finish()?, Some(valid.into()))
    }

    fn finish(self) -> Result<ArrayRef> {
        if self.sources[0].data_type().is_null() {
            return Ok(Arc::new(NullArray::new(self.picks.len())));
        }
        Ok(interleave(&self.sources.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &self.picks)?)
    }
}

pub fn list_array(offsets: OffsetBuffer<i32>, values: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets, values, nulls)?))
}
