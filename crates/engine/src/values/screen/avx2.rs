//! The screens that look at 32 bytes of a text at once, whatever its size, so that no branch depends on that.

use std::arch::x86_64::*;

use arrow::buffer::BooleanBuffer;

use super::{Class, each};
use crate::column::Strings;

/// Gives a bit for each byte that is not in the class.
#[inline]
#[target_feature(enable = "avx2")]
fn outside(class: Class) -> impl Fn(&[u8; 32]) -> u64 {
    let both_halves = |table: u128| _mm256_broadcastsi128_si256(_mm_set_epi64x((table >> 64) as i64, table as i64));
    let (by_low, by_high) = (both_halves(u128::from_le_bytes(class.0)), both_halves(0x8040_2010_0804_0201));
    move |bytes| {
        // SAFETY: the array has the 32 bytes that are loaded.
        let bytes = unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) };
        let high = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15));
        let hits = _mm256_and_si256(_mm256_shuffle_epi8(by_low, bytes), _mm256_shuffle_epi8(by_high, high));
        u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(hits, _mm256_setzero_si256())) as u32)
    }
}

/// The texts with a byte that is not in the class.
#[target_feature(enable = "avx2")]
pub(super) fn strangers(class: Class, texts: Strings) -> BooleanBuffer {
    let outside = outside(class);
    each(texts, |mut bytes, mut size| {
        while let [first, second, ..] = bytes.as_chunks::<32>().0 {
            let stranger = (outside(first) | outside(second) << 32).trailing_zeros() as usize;
            if size <= 64 || stranger < 64 {
                return stranger < size;
            }
            (bytes, size) = (&bytes[64..], size - 64);
        }
        class.has_stranger(&bytes[..size])
    })
}

/// The texts that do not start with 32 bytes in which are a letter or digit, `@`, a label, a dot and two letters.
#[target_feature(enable = "avx2")]
pub(super) fn no_plain_address(texts: Strings) -> BooleanBuffer {
    let (not_at, not_dot) = (outside(Class::of(|byte| byte == b'@')), outside(Class::of(|byte| byte == b'.')));
    let not_letter = outside(Class::of(|byte| byte.is_ascii_alphabetic()));
    let not_label = outside(Class::of(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
    each(texts, |bytes, size| {
        let Some(bytes) = bytes.first_chunk() else { return true };
        let inside = |strangers: u64| !strangers & !(u64::MAX << size.min(32));
        let (label, letter) = (inside(not_label(bytes)), inside(not_letter(bytes)));
        let starts = (inside(not_at(bytes)) & label << 1) << 1 & label;
        // Adding a run's first bit to it carries to the bit after its end.
        let after = (starts + label) & !label;
        after & inside(not_dot(bytes)) & letter >> 1 & letter >> 2 == 0
    })
}
