//! A quick way to a row group's structs and lists. The `parquet` crate decodes each leaf's values as a flat column, and
//! this module puts them in their places, which the crate does several times more slowly.
//!
//! It gives None for whatever is unusual or damaged, and the crate then reads the column alone.

mod levels;
mod values;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, StructArray, UInt32Array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use parquet::arrow::arrow_reader::RowGroups;
use parquet::schema::types::SchemaDescriptor;

use self::levels::{Levels, Slots};
use self::values::{StoredLevels, Values};
use super::leaves::leaf_count;
use super::pages::RowGroupPages;

/// A column is decoded whole, so it may take no more than about this.
const MOST_BYTES: i64 = 96 << 20;
/// Two levels, and a value of at most this size.
const ENTRY_BYTES: i64 = 2 + WIDEST_VALUE as i64;
const WIDEST_VALUE: i32 = 16;

/// Those of the wanted columns that could be read here. Their leaves are taken out of `leaves`.
/// `rows` are ascending. Without them all rows are read, but only of nested columns.
pub(super) fn read(
    pages: &mut RowGroupPages,
    descriptor: &SchemaDescriptor,
    fields: &Fields,
    leaves: &mut Vec<usize>,
    rows: Option<&[u64]>,
) -> Vec<(FieldRef, ArrayRef)> {
    let (mut columns, mut first, mut room) = (Vec::new(), 0, MOST_BYTES);
    for field in fields {
        let own = first..first + leaf_count(field.data_type());
        first = own.end;
        let places = leaves.partition_point(|&leaf| leaf < own.start)..leaves.partition_point(|&leaf| leaf < own.end);
        let chunks = leaves[places.clone()].iter().map(|&leaf| pages.row_group().column(leaf));
        let sizes =
            chunks.flat_map(|chunk| [chunk.uncompressed_size(), chunk.num_values().saturating_mul(ENTRY_BYTES)]);
        let size = sizes.map(|size| size.max(0)).fold(0, i64::saturating_add);
        if places.is_empty() || (rows.is_none() && !field.data_type().is_nested()) || size > room {
            continue;
        }
        let count = rows.map_or(pages.num_rows(), <[u64]>::len);
        let mut column = Column { pages, descriptor, leaves: &leaves[places.clone()], rows, last: None };
        if let Some(part) = column.assemble(field, own.start, Slots::default(), 0)
            && part.array.len() == count
        {
            columns.push((part.field(field), part.array));
            leaves.drain(places);
            room -= size;
        }
    }
    columns
}

struct Column<'a> {
    pages: &'a mut RowGroupPages,
    descriptor: &'a SchemaDescriptor,
    /// The wanted ones, ascending.
    leaves: &'a [usize],
    rows: Option<&'a [u64]>,
    /// That of the leaf before, which the next may share.
    last: Option<Layout>,
}

/// Where a leaf's values are.
struct Layout {
    stored: StoredLevels,
    /// Of the wanted rows.
    levels: Rc<Levels>,
    /// How many values each data page has.
    present: Vec<usize>,
    /// Those of the wanted rows, unless all are wanted.
    places: Option<Vec<Range<usize>>>,
}

impl Layout {
    fn of(stored: StoredLevels, entries: usize, rows: Option<&[u64]>, full: u8) -> Option<Self> {
        let (all, present) = stored.decode(entries)?;
        let (levels, places) = match rows {
            None => (all, None),
            Some(rows) => all.of_rows(rows, full).map(|(picked, places)| (picked, Some(places)))?,
        };
        Some(Self { stored, levels: Rc::new(levels), present, places })
    }
}

/// An array, and the levels of its first leaf, which give the shape of all that is above it.
struct Part {
    array: ArrayRef,
    levels: Rc<Levels>,
}

impl Part {
    fn field(&self, like: &Field) -> FieldRef {
        Arc::new(like.clone().with_data_type(self.array.data_type().clone()).with_nullable(true))
    }
}

impl Column<'_> {
    /// `first` is the field's first leaf, and `above` the definition level of its parent.
    fn assemble(&mut self, field: &Field, first: usize, slots: Slots, above: u8) -> Option<Part> {
        let level = above + u8::from(field.is_nullable());
        match field.data_type() {
            DataType::Struct(members) => {
                let (mut fields, mut arrays, mut shape, mut next) = (Vec::new(), Vec::new(), None, first);
                for member in members {
                    let own = next..next + leaf_count(member.data_type());
                    next = own.end;
                    if self
                        .leaves
                        .get(self.leaves.partition_point(|&leaf| leaf < own.start))
                        .is_some_and(|leaf| own.contains(leaf))
                    {
                        let part = self.assemble(member, own.start, slots, level)?;
                        fields.push(part.field(member));
                        arrays.push(part.array);
                        shape.get_or_insert(part.levels);
                    }
                }
                let levels = shape?;
                let array = StructArray::try_new(fields.into(), arrays, levels.nulls(slots, level)).ok()?;
                Some(Part { array: Arc::new(array), levels })
            }
            DataType::List(element) => {
                let elements = Slots { repetition: slots.repetition + 1, definition: level + 1 };
                let part = self.assemble(element, first, elements, level + 1)?;
                let (offsets, nulls) = (part.levels.offsets(slots, elements), part.levels.nulls(slots, level));
                let is_whole = offsets[0] == 0 && offsets[offsets.len() - 1] as usize == part.array.len();
                let array = ListArray::try_new(part.field(element), offsets, part.array, nulls).ok()?;
                is_whole.then_some(Part { array: Arc::new(array), levels: part.levels })
            }
            DataType::Map(..) | DataType::Null => None,
            // A dictionary of long values could grow past any bound here. Compact strings only point to theirs.
            DataType::Utf8 | DataType::Binary | DataType::LargeBinary if self.rows.is_none() => None,
            _ => self.leaf(field, first, slots, level),
        }
    }

    fn leaf(&mut self, field: &Field, leaf: usize, slots: Slots, level: u8) -> Option<Part> {
        let column = self.descriptor.columns().get(leaf)?;
        let is_as_expected =
            (column.max_rep_level(), column.max_def_level()) == (slots.repetition.into(), level.into());
        if !is_as_expected || column.type_length() > WIDEST_VALUE {
            return None;
        }
        let entries = self.pages.row_group().column(leaf).num_values().try_into().ok()?;
        let mut pages = self.pages.decompress(leaf).ok()?;
        let stored = values::split(column, &mut pages)?;
        let layout = match self.last.take() {
            Some(last) if last.stored == stored => self.last.insert(last),
            _ => self.last.insert(Layout::of(stored, entries, self.rows, level)?),
        };
        let values = Values::new(self.pages.metadata(), column, pages, &layout.present);
        let (levels, present) = (layout.levels.clone(), values.decode(field, layout.places.as_deref())?);
        let array = match levels.nulls(slots, level) {
            Some(nulls) => spread(&present, nulls)?,
            None => present,
        };
        Some(Part { array, levels })
    }
}

/// Puts the values in the slots that are not NULL.
fn spread(values: &ArrayRef, nulls: NullBuffer) -> Option<ArrayRef> {
    if values.is_empty() {
        return Some(new_null_array(values.data_type(), nulls.len()));
    }
    let mut places = vec![0; nulls.len()];
    nulls.valid_indices().zip(0..).for_each(|(slot, place)| places[slot] = place);
    take(values, &UInt32Array::new(places.into(), Some(nulls)), None).ok()
}
