//! What a grouping or join leaves for the pass to look up.

use std::ops::Range;

use arrow::buffer::BooleanBuffer;
use datafusion::execution::memory_pool::MemoryReservation;
use foldhash::HashSet;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};

use super::rows::{Rows, unit_and_offset};
use crate::Result;

#[derive(Debug)]
pub(crate) enum Known {
    /// The keys of a small reference.
    Values {
        keys: HashSet<Box<[u8]>>,
        _memory: MemoryReservation,
    },
    Failing(Marks),
}

/// The rows at fault, at one bit a row.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    units: Vec<Vec<u64>>,
}

impl Marks {
    /// How a sweep names a row for [`Marks::collect`].
    pub fn write(position: u64, found: &mut Vec<u8>) {
        found.extend_from_slice(&position.to_le_bytes());
    }

    pub async fn collect(mut found: BoxStream<'static, Result<Vec<u8>>>) -> Result<Self> {
        let mut marks = Self::default();
        while let Some(bytes) = found.try_next().await? {
            bytes.as_chunks().0.iter().for_each(|position| marks.set(u64::from_le_bytes(*position)));
        }
        Ok(marks)
    }

    /// Those of some units, which are numbered from 0.
    pub fn of_units(&self, units: Range<usize>) -> Self {
        Self { units: units.map(|unit| self.units.get(unit).cloned().unwrap_or_default()).collect() }
    }

    fn set(&mut self, position: u64) {
        let (unit, offset) = unit_and_offset(position);
        if self.units.len() <= unit {
            self.units.resize(unit + 1, Vec::new());
        }
        let (words, word) = (&mut self.units[unit], (offset / 64) as usize);
        if words.len() <= word {
            words.resize(word + 1, 0);
        }
        words[word] |= 1 << (offset % 64);
    }

    pub fn among(&self, rows: &Rows) -> BooleanBuffer {
        match self.units.get(rows.unit()).filter(|words| !words.is_empty()) {
            None => BooleanBuffer::new_unset(rows.len()),
            Some(words) => BooleanBuffer::collect_bool(rows.len(), |row| {
                let offset = rows.offset(row);
                words.get((offset / 64) as usize).is_some_and(|word| word >> (offset % 64) & 1 == 1)
            }),
        }
    }
}
