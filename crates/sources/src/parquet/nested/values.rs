//! A leaf's pages taken apart: the levels, and the values as a column that has none.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::{Field, Fields};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{Encoding, Repetition, Type as PhysicalType};
use parquet::column::page::{Page, PageIterator};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type};

use super::levels::{self, Levels, occurrences};
use crate::parquet::pages::replayed;

pub(super) struct Values<'a> {
    metadata: &'a ParquetMetaData,
    column: &'a ColumnDescriptor,
    pages: VecDeque<Page>,
    count: usize,
}

/// A leaf's levels as its pages hold them. The members of a struct mostly have the same.
#[derive(PartialEq)]
pub(super) struct StoredLevels {
    deepest: u8,
    full: u8,
    /// Each page's entries, and their two kinds of level.
    pages: Vec<(usize, Bytes, Bytes)>,
}

impl StoredLevels {
    /// With the number of values in each page. None if they are damaged, or other than `entries`.
    pub fn decode(&self, entries: usize) -> Option<(Levels, Vec<usize>)> {
        let room = || Vec::with_capacity(entries + 8);
        let (mut all, mut present) = (Levels { repetition: room(), definition: room() }, Vec::new());
        for (count, repetition, definition) in &self.pages {
            let start = Some(all.definition.len()).filter(|start| start + count <= entries)?;
            levels::decode(repetition, *count, self.deepest, &mut all.repetition)?;
            levels::decode(definition, *count, self.full, &mut all.definition)?;
            present.push(occurrences(&all.definition[start..], self.full));
        }
        (all.definition.len() == entries && all.repetition.first() == Some(&0)).then_some((all, present))
    }
}

/// Takes the levels off the data pages. None if they are cut short, or in an obsolete encoding.
pub(super) fn split(column: &ColumnDescriptor, pages: &mut VecDeque<Page>) -> Option<StoredLevels> {
    let (deepest, full) = (u8::try_from(column.max_rep_level()).ok()?, u8::try_from(column.max_def_level()).ok()?);
    let mut stored = StoredLevels { deepest, full, pages: Vec::new() };
    for page in pages {
        let count = page.num_values() as usize;
        stored.pages.push(match page {
            Page::DictionaryPage { .. } => continue,
            Page::DataPage { buf, rep_level_encoding, def_level_encoding, .. } => {
                (count, prefixed(buf, deepest, *rep_level_encoding)?, prefixed(buf, full, *def_level_encoding)?)
            }
            Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
                (count, front(buf, *rep_levels_byte_len)?, front(buf, *def_levels_byte_len)?)
            }
        });
    }
    Some(stored)
}

fn front(buf: &mut Bytes, length: u32) -> Option<Bytes> {
    (length as usize <= buf.len()).then(|| buf.split_to(length as usize))
}

fn prefixed(buf: &mut Bytes, most: u8, encoding: Encoding) -> Option<Bytes> {
    if most == 0 {
        return Some(Bytes::new());
    }
    let length = front(buf, 4).filter(|_| encoding == Encoding::RLE)?;
    front(buf, u32::from_le_bytes(*length.first_chunk()?))
}

impl<'a> Values<'a> {
    /// From pages that were [`split`], and the number of values in each data page.
    pub fn new(
        metadata: &'a ParquetMetaData,
        column: &'a ColumnDescriptor,
        pages: VecDeque<Page>,
        present: &[usize],
    ) -> Self {
        let mut counts = present.iter();
        let of_values = |page: Page| match page {
            Page::DictionaryPage { .. } => Some(page),
            _ => counts
                .next()
                .filter(|&&count| count > 0)
                .map(|&count| without_levels(page.buffer().clone(), count, page.encoding())),
        };
        Self { metadata, column, pages: pages.into_iter().filter_map(of_values).collect(), count: present.iter().sum() }
    }

    /// All of them, or those at these places, in the field's type.
    pub fn decode(&self, field: &Field, places: Option<&[Range<usize>]>) -> Option<ArrayRef> {
        let count = places.map_or(self.count, |places| places.iter().map(Range::len).sum());
        if count == 0 {
            return Some(new_empty_array(field.data_type()));
        }
        if let Some(only) = places.and_then(|places| self.plain_strings_at(places, count)) {
            return only.decode(field, None);
        }
        let column = self.column;
        let required = Type::primitive_type_builder(field.name(), column.physical_type())
            .with_repetition(Repetition::REQUIRED)
            .with_converted_type(column.converted_type())
            .with_logical_type(column.logical_type_ref().cloned())
            .with_length(column.type_length())
            .with_precision(column.type_precision())
            .with_scale(column.type_scale());
        let root = Type::group_type_builder("values").with_fields(vec![Arc::new(required.build().ok()?)]);
        let (schema, hint) = (SchemaDescriptor::new(Arc::new(root.build().ok()?)), Fields::from(vec![field.clone()]));
        let layout = parquet_to_arrow_field_levels(&schema, ProjectionMask::all(), Some(&hint)).ok()?;
        let selection = places.map(|places| {
            let end = places.last().map_or(0, |last| last.end);
            RowSelection::from_consecutive_ranges(places.iter().cloned(), end)
        });
        let batch = ParquetRecordBatchReader::try_new_with_row_groups(&layout, self, count, selection).ok()?.next()?;
        Some(batch.ok()?.column(0).clone()).filter(|values| values.len() == count)
    }

    /// Plain strings are found only by walking over all before them, which is quicker if it asks for memory ahead.
    fn plain_strings_at(&self, places: &[Range<usize>], count: usize) -> Option<Self> {
        const AHEAD: usize = 2048;
        let is_plain = |page: &Page| page.is_data_page() && page.encoding() == Encoding::PLAIN;
        if self.column.physical_type() != PhysicalType::BYTE_ARRAY || !self.pages.iter().all(is_plain) {
            return None;
        }
        let (mut wanted, mut picked, mut first) = (places.iter().cloned().flatten().peekable(), Vec::new(), 0);
        for page in &self.pages {
            let (bytes, end) = (&page.buffer()[..], first + page.num_values() as usize);
            let after = |at: usize| Some(at + 4 + u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
            let (mut place, mut at) = (first, 0);
            while let Some(next) = wanted.next_if(|&next| next < end) {
                for _ in place..next {
                    prefetch(bytes.as_ptr().wrapping_add(at + AHEAD));
                    at = after(at)?;
                }
                place = next;
                picked.extend_from_slice(bytes.get(at..after(at)?)?);
            }
            first = end;
        }
        Some(Self { pages: [without_levels(picked.into(), count, Encoding::PLAIN)].into(), count, ..*self })
    }
}

#[inline(always)]
fn prefetch(_place: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction is only a hint, which accepts any address, and every such processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
}

fn without_levels(buf: Bytes, count: usize, encoding: Encoding) -> Page {
    let (def_level_encoding, rep_level_encoding) = (Encoding::RLE, Encoding::RLE);
    Page::DataPage { buf, num_values: count as u32, encoding, def_level_encoding, rep_level_encoding, statistics: None }
}

impl RowGroups for Values<'_> {
    fn num_rows(&self) -> usize {
        self.count
    }

    fn column_chunks(&self, _: usize) -> parquet::errors::Result<Box<dyn PageIterator>> {
        Ok(replayed(self.pages.clone()))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::empty())
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}
