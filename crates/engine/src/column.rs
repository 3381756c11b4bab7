//! A field's values in a batch: the flat innermost array, and the lists that group it into rows.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanBufferBuilder, ListArray, RecordBatch, StringArray, StringViewArray,
};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Field, Int32Type};
use model::FieldPath;
use sources::Misfit;

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// The lists on the way to the values, outermost first. Empty for a field outside any array.
    pub lists: Vec<ListArray>,
    /// In a sliced batch this may hold values of other rows too: see [`Leaf::span`].
    pub values: ArrayRef,
}

impl Leaf {
    pub fn of(batch: &RecordBatch, path: &FieldPath) -> Result<Self> {
        let missing = || Error::new(format!("Internal error: the field '{path}' was not read"));
        let (first, rest) = path.names().split_first().ok_or_else(missing)?;
        let mut leaf = Self { lists: Vec::new(), values: batch.column_by_name(first).ok_or_else(missing)?.clone() };
        leaf.enter_lists();
        for name in rest {
            leaf.values = leaf.values.as_struct_opt().and_then(|s| s.column_by_name(name)).ok_or_else(missing)?.clone();
            leaf.enter_lists();
        }
        Ok(leaf)
    }

    fn enter_lists(&mut self) {
        while let Some(list) = self.values.as_list_opt::<i32>().cloned() {
            self.values = list.values().clone();
            self.lists.push(list);
        }
    }

    /// The array with one entry for each row: the outermost list, or the values themselves.
    pub fn outermost(&self) -> &dyn Array {
        self.level(0)
    }

    /// One value for each row: the values themselves, or the lists of them without any other member.
    pub fn whole(&self) -> Result<ArrayRef> {
        self.lists.iter().rev().try_fold(self.values.clone(), |values, list| {
            let element = Arc::new(Field::new_list_field(values.data_type().clone(), true));
            Ok(Arc::new(ListArray::try_new(element, list.offsets().clone(), values, list.nulls().cloned())?)
                as ArrayRef)
        })
    }

    /// The array below the first `depth` lists.
    pub fn level(&self, depth: usize) -> &dyn Array {
        self.lists.get(depth).map_or(&*self.values, |list| list)
    }

    /// Where the values of these rows are in `values`.
    pub fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.span_at(self.lists.len(), rows)
    }

    /// Where the entries of these rows are in the array below the first `depth` lists.
    pub fn span_at(&self, depth: usize, rows: Range<usize>) -> Range<usize> {
        self.lists[..depth].iter().fold(rows, |range, list| {
            let offsets = list.value_offsets();
            offsets[range.start] as usize..offsets[range.end] as usize
        })
    }

    /// Where a misfit is in the array below the first `depth` lists, if it is a value of this field at that level.
    pub fn place_of(&self, misfit: &Misfit, path: &FieldPath, depth: usize) -> Option<usize> {
        let steps = self.lists.iter().zip(&misfit.indexes);
        (misfit.path == *path && misfit.indexes.len() == depth)
            .then(|| steps.fold(misfit.row, |at, (list, index)| list.value_offsets()[at] as usize + index))
    }

    /// The rows that hold a marked entry. `marks` has a bit for each entry below the first `depth` lists.
    pub fn rows_holding(&self, marks: BooleanBuffer, depth: usize) -> BooleanBuffer {
        self.lists[..depth].iter().rev().fold(marks, |marks, list| {
            let offsets = list.value_offsets();
            let mut parents = BooleanBufferBuilder::new(list.len());
            parents.append_n(list.len(), false);
            let inside = offsets[0] as usize..offsets[list.len()] as usize;
            let mut parent = 0;
            for entry in marks.set_indices().filter(|entry| inside.contains(entry)) {
                // Marks are either far apart, or in one list after another.
                parent += usize::from(offsets[parent + 1] as usize <= entry);
                if offsets[parent + 1] as usize <= entry {
                    parent += offsets[parent + 1..].partition_point(|&offset| offset as usize <= entry);
                }
                parents.set_bit(parent, list.is_valid(parent));
            }
            parents.finish()
        })
    }
}

/// A bit for each entry that is not NULL.
pub(crate) fn valid(array: &dyn Array) -> BooleanBuffer {
    array.logical_nulls().map_or_else(|| BooleanBuffer::new_set(array.len()), |nulls| nulls.into_inner())
}

/// For each key, its entry's bit. A key under a NULL may have no entry.
pub(crate) fn by_key(entries: &BooleanBuffer, keys: &[i32]) -> BooleanBuffer {
    let mut marks = vec![0_u8; entries.len() + 1];
    entries.set_indices().for_each(|entry| marks[entry] = 1);
    let mark = |key: i32| marks[(key as u32 as usize).min(entries.len())];
    let first = entries.set_indices().next().unwrap_or(0) as i32;
    let last = marks.iter().rposition(|&mark| mark == 1).unwrap_or(0) as i32;
    // Nearly every run of keys has no mark, which is cheaper to see than where they are.
    let word = |run: &[i32]| {
        let is_near = run.iter().fold(false, |any, &key| any | ((key >= first) & (key <= last)));
        match is_near && run.iter().fold(0, |any, &key| any | mark(key)) != 0 {
            true => run.iter().rfold(0, |word, &key| word << 1 | u64::from(mark(key))),
            false => 0,
        }
    };
    BooleanBuffer::new(keys.chunks(64).map(word).collect::<Vec<u64>>().into(), 0, keys.len())
}

/// Strings in any encoding that a reader may use.
#[derive(Clone, Copy)]
pub(crate) enum Strings<'a> {
    Plain(&'a StringArray),
    Views(&'a StringViewArray),
    Dictionary { keys: &'a [i32], values: &'a StringArray },
}

impl<'a> Strings<'a> {
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        match array.data_type() {
            DataType::Utf8 => Some(Self::Plain(array.as_string())),
            DataType::Utf8View => Some(Self::Views(array.as_string_view())),
            _ => {
                let dictionary = array.as_dictionary_opt::<Int32Type>()?;
                Some(Self::Dictionary {
                    keys: dictionary.keys().values(),
                    values: dictionary.values().as_string_opt()?,
                })
            }
        }
    }

    /// The text at a position that is not NULL.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &'a str {
        match self {
            Self::Plain(array) => array.value(index),
            Self::Views(array) => array.value(index),
            Self::Dictionary { keys, values } => values.value(keys[index] as usize),
        }
    }
}
