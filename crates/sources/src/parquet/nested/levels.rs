//! The repetition and definition levels of a column chunk, which place its values in their lists and structs.

use std::ops::Range;

use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

/// Each byte as eight bytes of one bit.
const SPREAD: [[u8; 8]; 256] = {
    let (mut table, mut bit) = ([[0; 8]; 256], 0);
    while bit < 256 * 8 {
        table[bit / 8][bit % 8] = ((bit / 8) >> (bit % 8)) as u8 & 1;
        bit += 1;
    }
    table
};
/// So many entries are counted at a time, which keeps a count within a byte and the loop in vector instructions.
const BLOCK: usize = 128;

/// One entry for each value, and for each NULL or empty list above where a value would be.
#[derive(Debug, Default)]
pub(super) struct Levels {
    pub repetition: Vec<u8>,
    pub definition: Vec<u8>,
}

/// Says which entries start a slot of some array: those that repeat no deeper list, and are defined this far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slots {
    pub repetition: u8,
    pub definition: u8,
}

impl Slots {
    #[inline(always)]
    fn starts_at(self, (&repetition, &definition): (&u8, &u8)) -> bool {
        (repetition <= self.repetition) & (definition >= self.definition)
    }

    /// A bit for each of at most 64 entries.
    #[inline(always)]
    fn bits(self, repetition: &[u8], definition: &[u8]) -> u64 {
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut flags = [0; 64];
        for (flag, entry) in flags.iter_mut().zip(repetition.iter().zip(definition)) {
            *flag = u8::from(self.starts_at(entry));
        }
        let eights = flags.as_chunks().0.iter();
        eights.rfold(0, |bits, &eight| bits << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
    }
}

impl Levels {
    fn entries(&self) -> impl Iterator<Item = (&u8, &u8)> {
        self.repetition.iter().zip(&self.definition)
    }

    /// The slots that are not defined up to `level`.
    pub fn nulls(&self, slots: Slots, level: u8) -> Option<NullBuffer> {
        let all_reach = || self.definition.iter().fold(u8::MAX, |least, &one| least.min(one)) >= level;
        if level <= slots.definition
            || all_reach()
            || self.count(slots) == self.count(Slots { definition: level, ..slots })
        {
            return None;
        }
        let (mut valid, mut count) = (vec![false; self.definition.len() + 1], 0);
        for entry in self.entries() {
            valid[count] = *entry.1 >= level;
            count += usize::from(slots.starts_at(entry));
        }
        Some(NullBuffer::new(BooleanBuffer::collect_bool(count, |slot| valid[slot])))
    }

    /// Where each of the lists in `lists` starts among `elements`.
    pub fn offsets(&self, lists: Slots, elements: Slots) -> OffsetBuffer<i32> {
        let (mut offsets, mut filled) = (Vec::with_capacity(self.count(lists) + 1), 0);
        for (repetition, definition) in self.repetition.chunks(64).zip(self.definition.chunks(64)) {
            let (mut starts, elements) = (lists.bits(repetition, definition), elements.bits(repetition, definition));
            while starts != 0 {
                let at = starts.trailing_zeros();
                // Most lists have no gaps, and counting bits is slow on the oldest processors that we build for.
                let before = if elements == u64::MAX { at } else { (elements & !(u64::MAX << at)).count_ones() };
                offsets.push(filled + before as i32);
                starts &= starts - 1;
            }
            filled += elements.count_ones() as i32;
        }
        offsets.push(filled);
        OffsetBuffer::new(offsets.into())
    }

    pub fn count(&self, slots: Slots) -> usize {
        let blocks = self.repetition.chunks(BLOCK).zip(self.definition.chunks(BLOCK));
        blocks
            .map(|(r, d)| usize::from(r.iter().zip(d).map(|entry| u8::from(slots.starts_at(entry))).sum::<u8>()))
            .sum()
    }

    /// The entries of these ascending rows, and the places of their values. A value is defined up to `full`.
    pub fn of_rows(&self, rows: &[u64], full: u8) -> Option<(Self, Vec<Range<usize>>)> {
        let (mut picked, mut values) = (Self::default(), Vec::new());
        let (mut entry, mut row, mut value) = (0, 0, 0);
        for &wanted in rows {
            let start = self.after_rows(entry, (wanted as usize).checked_sub(row)?);
            let end = Some(self.after_rows(start, 1)).filter(|&end| end > start)?;
            let first = value + occurrences(&self.definition[entry..start], full);
            (entry, row, value) = (end, wanted as usize + 1, first + occurrences(&self.definition[start..end], full));
            picked.repetition.extend(&self.repetition[start..end]);
            picked.definition.extend(&self.definition[start..end]);
            values.extend((value > first).then_some(first..value));
        }
        Some((picked, values))
    }

    /// The entry that starts the row so many after the one that `entry` starts, or else the end.
    fn after_rows(&self, mut entry: usize, mut rows: usize) -> usize {
        while let Some(block) = self.repetition.get(entry..entry + BLOCK)
            && let Some(left) = rows.checked_sub(occurrences(block, 0))
        {
            (entry, rows) = (entry + BLOCK, left);
        }
        (entry..self.repetition.len()).filter(|&at| self.repetition[at] == 0).nth(rows).unwrap_or(self.repetition.len())
    }
}

pub(super) fn occurrences(levels: &[u8], level: u8) -> usize {
    let in_block = |block: &[u8]| usize::from(block.iter().map(|&one| u8::from(one == level)).sum::<u8>());
    levels.chunks(BLOCK).map(in_block).sum()
}

/// Appends `count` levels of at most `most`, from runs that are either repeated or packed. None if they are damaged.
pub(super) fn decode(mut runs: &[u8], count: usize, most: u8, levels: &mut Vec<u8>) -> Option<()> {
    let (width, start, end) = ((u8::BITS - most.leading_zeros()) as usize, levels.len(), levels.len() + count);
    while width > 0 && levels.len() < end {
        let header = crate::varint::unsigned(&mut runs)?;
        let (length, left) = (usize::try_from(header >> 1).ok()?, end - levels.len());
        if header & 1 == 0 {
            levels.resize(levels.len() + length.min(left), *runs.split_off_first()?);
            continue;
        }
        let (packed, from) = (runs.split_off(..length.min(left.div_ceil(8)) * width)?, levels.len());
        levels.resize(from + packed.len() / width * 8, 0);
        let eights = levels[from..].as_chunks_mut::<8>().0.iter_mut();
        if width == 1 {
            eights.zip(packed).for_each(|(eight, &byte)| *eight = SPREAD[usize::from(byte)]);
            continue;
        }
        for (eight, bytes) in eights.zip(packed.chunks_exact(width)) {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            *eight = std::array::from_fn(|at| (bits >> (at * width) & ((1 << width) - 1)) as u8);
        }
    }
    levels.resize(end, 0);
    (levels[start..].iter().fold(0, |greatest, &one| greatest.max(one)) <= most).then_some(())
}
