//! A quick look at a whole array of texts, which clears those that surely pass a test. The test judges the rest.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use arrow::array::ByteView;
use arrow::array::builder::make_view;
use arrow::buffer::BooleanBuffer;

use crate::column::Strings;

/// The most bytes that lie in a view itself.
const INLINE_BYTES: usize = 12;

#[derive(Clone, Debug)]
pub(crate) enum Screen {
    /// Clears a text whose size in bytes is in a range, and which is made of certain ASCII characters only.
    Form(RangeInclusive<usize>, Option<Class>),
    /// Clears these texts, each in the slot of its view's hash. Of those that share a slot, only one is cleared.
    List(Vec<(u128, Box<str>)>),
    /// Clears a text whose first 32 bytes hold an email address.
    Email,
}

/// For each low half of a byte, a bit for each high half with which it is in the class.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Class([u8; 16]);

impl Screen {
    pub fn of_size(sizes: RangeInclusive<usize>) -> Self {
        Self::Form(sizes, None)
    }

    pub fn of_ascii(sizes: RangeInclusive<usize>, accepts: impl Fn(u8) -> bool) -> Self {
        Self::Form(sizes, Some(Class::of(accepts)))
    }

    pub fn of_list(texts: &[&str]) -> Self {
        let mut slots = vec![(u128::MAX, Box::default()); (texts.len() * 128).clamp(128, 4096).next_power_of_two()];
        for &text in texts {
            let key = key_of(make_view(text.as_bytes(), 0, 0));
            let slot = slot_of(key, slots.len());
            slots[slot] = (key, text.into());
        }
        Self::List(slots)
    }

    /// A bit for each text that is not cleared. The bits of NULLs mean nothing.
    pub fn suspects(&self, texts: Strings, count: usize) -> BooleanBuffer {
        let (least, most, class) = match (self, texts) {
            (Self::Form(sizes, class), _) => (*sizes.start(), *sizes.end(), *class),
            (Self::List(slots), Strings::Views(array)) => {
                return BooleanBuffer::collect_bool(count, |row| {
                    let key = key_of(array.views()[row]);
                    let (listed, text) = &slots[slot_of(key, slots.len())];
                    *listed != key || (key as u32 as usize > INLINE_BYTES && array.value(row) != &**text)
                });
            }
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has just said that it has these instructions.
            (Self::Email, _) if is_x86_feature_detected!("avx2") => return unsafe { avx2::no_plain_address(texts) },
            (Self::List(_) | Self::Email, _) => return BooleanBuffer::new_set(count),
        };
        let misfits = |size: usize| (size < least) | (size > most);
        let by_size = match texts {
            Strings::Views(array) => {
                let views = array.views();
                BooleanBuffer::collect_bool(count, |row| misfits(views[row] as u32 as usize))
            }
            Strings::Plain(array) => {
                BooleanBuffer::collect_bool(count, |row| misfits(array.value_length(row) as usize))
            }
            Strings::Dictionary { .. } => return BooleanBuffer::new_set(count),
        };
        let Some(class) = class else { return by_size };
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has just said that it has these instructions.
            return &by_size | &unsafe { avx2::strangers(class, texts) };
        }
        &by_size | &each(texts, |bytes, size| class.has_stranger(&bytes[..size]))
    }
}

/// A short text's whole view, and a long one's size and first bytes.
#[inline(always)]
fn key_of(view: u128) -> u128 {
    let rest = select_unpredictable(view as u32 as usize <= INLINE_BYTES, (view >> 64) as u64, 0);
    u128::from(rest) << 64 | u128::from(view as u64)
}

#[inline(always)]
fn slot_of(key: u128, slots: usize) -> usize {
    ((key as u64 ^ ((key >> 64) as u64).rotate_left(7)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52) as usize
        & (slots - 1)
}

/// Asks `test` about each text, which is the first so many of the bytes that it is shown.
#[inline(always)]
fn each(texts: Strings, test: impl Fn(&[u8], usize) -> bool) -> BooleanBuffer {
    let mut words = Vec::new();
    let count = match texts {
        Strings::Views(array) => {
            let (views, buffers) = (array.views(), array.data_buffers());
            let places: Vec<&[u8]> = [views.inner()].into_iter().chain(buffers).map(|buffer| &buffer[..]).collect();
            for (run, start) in views.chunks(64).zip((0..).step_by(64)) {
                let mut word = 0;
                for (bit, &view) in run.iter().enumerate() {
                    let ByteView { length, buffer_index, offset, .. } = view.into();
                    let is_inline = length as usize <= INLINE_BYTES;
                    let place = places[select_unpredictable(is_inline, 0, buffer_index as usize + 1)];
                    let bytes = &place[select_unpredictable(is_inline, 16 * (start + bit) + 4, offset as usize)..];
                    word |= u64::from(test(bytes, length as usize)) << bit;
                }
                words.push(word);
            }
            views.len()
        }
        Strings::Plain(array) => {
            let (offsets, count) = (array.value_offsets(), array.value_offsets().len() - 1);
            words.resize(count.div_ceil(64), 0);
            for (row, ends) in offsets.windows(2).enumerate() {
                let found = test(&array.value_data()[ends[0] as usize..], (ends[1] - ends[0]) as usize);
                words[row / 64] |= u64::from(found) << (row % 64);
            }
            count
        }
        Strings::Dictionary { keys, .. } => return BooleanBuffer::new_set(keys.len()),
    };
    BooleanBuffer::new(words.into(), 0, count)
}

impl Class {
    fn of(accepts: impl Fn(u8) -> bool) -> Self {
        let mut class = [0; 16];
        (0..128).filter(|&byte| accepts(byte)).for_each(|byte| class[usize::from(byte & 15)] |= 1 << (byte >> 4));
        Self(class)
    }

    fn has_stranger(self, text: &[u8]) -> bool {
        !text.iter().fold(true, |all, &byte| all & (u16::from(self.0[usize::from(byte & 15)]) >> (byte >> 4) & 1 == 1))
    }
}
