//! Snappy, which is the largest cost of a Parquet scan, at up to twice the speed of the `parquet` crate's decoder.
//!
//! Text compresses to millions of short elements, whose kind a processor cannot predict. So vector instructions first
//! read every byte of a stretch as if an element began there, and the loop that follows the real ones has no branch.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

/// Three bytes stand for at most 64.
const MOST_GROWTH: usize = 22;
/// An element of up to this size is copied with one move of this size.
const MOVE: usize = 32;
const STRETCH: usize = 1024;
/// The most that the short elements of one stretch write: `MOVE` bytes for every three, and one move more.
const SLACK: usize = (STRETCH / 3 + 2) * MOVE;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Snappy(());

impl Snappy {
    pub fn new() -> Option<Self> {
        is_x86_feature_detected!("avx2").then_some(Self(()))
    }

    /// `start`, followed by what `input` stands for.
    pub fn decompress(self, start: &[u8], mut input: &[u8]) -> Option<Vec<u8>> {
        let size = usize::try_from(crate::varint::unsigned(&mut input)?).ok()?;
        if size > input.len().saturating_mul(MOST_GROWTH) {
            return None;
        }
        let mut output = Output { bytes: Vec::new(), first: start.len(), end: start.len() + size };
        output
            .bytes
            .try_reserve_exact(output.end + if input.len() > STRETCH { SLACK } else { size_of::<u64>() })
            .ok()?;
        output.bytes.extend_from_slice(start);
        // SAFETY: `self` exists only where the processor has these instructions.
        input = unsafe { output.add_stretches(input) }?;
        while !input.is_empty() {
            input = input.get(output.add_element(input)?..)?;
        }
        (output.bytes.len() == output.end).then_some(output.bytes)
    }
}

struct Output {
    bytes: Vec<u8>,
    /// Where the decompressed bytes start, and where they must end.
    first: usize,
    end: usize,
}

impl Output {
    /// Gives the input that is left.
    #[target_feature(enable = "avx2")]
    fn add_stretches<'a>(&mut self, mut input: &'a [u8]) -> Option<&'a [u8]> {
        let mut elements = Elements { sizes: [0; STRETCH], lengths: [0; STRETCH], offsets: [0; STRETCH] };
        while let Some(stretch) = input.first_chunk() {
            elements.read(stretch);
            let mut at = 0;
            while at < STRETCH {
                at = self.add_short(stretch, &elements, at)?;
                if at < STRETCH {
                    at += self.add_element(&input[at..])?;
                }
            }
            input = input.get(at..)?;
        }
        Some(input)
    }

    /// Goes from `at` to the end of the stretch, or to an element that is not short, and tells where that is.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_short(&mut self, stretch: &Stretch, elements: &Elements, mut at: usize) -> Option<usize> {
        let mut written = self.bytes.len().checked_sub(self.first)?;
        if self.bytes.capacity() - self.bytes.len() < SLACK {
            return None;
        }
        // SAFETY: a literal's move stays within `stretch`, and a copy's starts among the bytes written. Moves write
        // within `SLACK`, and the bytes past an element's length, which may be uninitialized, are never counted.
        unsafe {
            let (literals, output) = (stretch.as_ptr().add(1), self.bytes.as_mut_ptr().add(self.first));
            while at < STRETCH {
                let (length, offset) = (usize::from(elements.lengths[at]), usize::from(elements.offsets[at]));
                if length == 0 || offset > written {
                    break;
                }
                let to = output.add(written);
                let from = select_unpredictable(offset == 0, literals.add(at), to.sub(offset).cast_const());
                to.cast::<MaybeUninit<[u8; MOVE]>>().write(from.cast::<MaybeUninit<[u8; MOVE]>>().read());
                written += length;
                at += usize::from(elements.sizes[at]);
            }
            self.bytes.set_len(self.first + written);
        }
        Some(at)
    }

    /// Adds the element at the start of `input`, whatever its kind, and gives its size there.
    #[inline]
    fn add_element(&mut self, input: &[u8]) -> Option<usize> {
        let (&tag, rest) = input.split_first()?;
        let number = |bytes: usize| Some(rest.get(..bytes)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)));
        let (kind, stated, room) =
            (usize::from(tag & 3), usize::from(tag >> 2), self.end.checked_sub(self.bytes.len())?);
        if kind == 0 {
            let extra = stated.saturating_sub(59);
            let length = 1 + if extra == 0 { stated } else { number(extra)? };
            self.bytes.extend_from_slice(rest.get(extra..)?.get(..length).filter(|_| length <= room)?);
            return Some(1 + extra + length);
        }
        let extra = 1 << (kind - 1);
        let (length, offset) = match kind {
            1 => ((stated & 7) + 4, (stated >> 3) << 8 | number(1)?),
            _ => (stated + 1, number(extra)?),
        };
        let is_possible = |from: &usize| *from >= self.first && offset > 0 && length <= room;
        let (from, end) = (self.bytes.len().checked_sub(offset).filter(is_possible)?, self.bytes.len() + length);
        if offset >= size_of::<u64>() {
            for step in (from..from + length).step_by(size_of::<u64>()) {
                let word: [u8; size_of::<u64>()] = *self.bytes[step..].first_chunk()?;
                self.bytes.extend_from_slice(&word);
            }
            self.bytes.truncate(end);
        }
        // A short pattern repeats, so each round can copy twice as much.
        while self.bytes.len() < end {
            self.bytes.extend_from_within(from..self.bytes.len().min(from + end - self.bytes.len()));
        }
        Some(1 + extra)
    }
}

/// With the bytes that its last element may need.
type Stretch = [u8; STRETCH + MOVE + 1];

/// For each byte of a stretch, the element that would begin there.
struct Elements {
    /// In the input.
    sizes: [u8; STRETCH],
    /// In the output. 0 unless it is short: no longer than a move, and not a copy of its own output.
    lengths: [u8; STRETCH],
    /// 0 for a literal.
    offsets: [u16; STRETCH],
}

impl Elements {
    #[target_feature(enable = "avx2")]
    fn read(&mut self, stretch: &Stretch) {
        let all = |byte: i8| _mm256_set1_epi8(byte);
        let bits = |bytes, mask: i8| _mm256_and_si256(bytes, all(mask));
        let plus = |bytes, more: i8| _mm256_add_epi8(bytes, all(more));
        let is = |bytes, value: i8| _mm256_cmpeq_epi8(bytes, all(value));
        for at in (0..STRETCH).step_by(32) {
            // SAFETY: the slice has the 32 bytes that are loaded.
            let [tag, second, third] =
                [0, 1, 2].map(|after| unsafe { _mm256_loadu_si256(stretch[at + after..][..32].as_ptr().cast()) });
            let (kind, stated) = (bits(tag, 3), bits(_mm256_srli_epi16::<2>(tag), 63));
            let (is_literal, is_near) = (is(kind, 0), is(kind, 1));
            let length = _mm256_blendv_epi8(plus(stated, 1), plus(bits(stated, 7), 4), is_near);
            let size = plus(_mm256_blendv_epi8(kind, length, is_literal), 1);
            let low = _mm256_andnot_si256(is_literal, second);
            let high = _mm256_blendv_epi8(third, bits(_mm256_srli_epi16::<5>(tag), 7), is_near);
            let high = _mm256_andnot_si256(is_literal, high);

            let is_apart = _mm256_or_si256(is_literal, _mm256_cmpeq_epi8(_mm256_max_epu8(low, length), low));
            let overlaps = _mm256_andnot_si256(is_apart, is(high, 0));
            let is_long = _mm256_or_si256(is(kind, 3), _mm256_cmpgt_epi8(length, all(MOVE as i8)));
            let length = _mm256_andnot_si256(_mm256_or_si256(overlaps, is_long), length);
            let (early, late) = (_mm256_unpacklo_epi8(low, high), _mm256_unpackhi_epi8(low, high));
            let offsets = self.offsets[at..][..32].as_mut_ptr().cast::<__m256i>();
            // SAFETY: each slice has room for what is stored.
            unsafe {
                _mm256_storeu_si256(self.sizes[at..][..32].as_mut_ptr().cast(), size);
                _mm256_storeu_si256(self.lengths[at..][..32].as_mut_ptr().cast(), length);
                _mm256_storeu_si256(offsets, _mm256_permute2x128_si256::<0x20>(early, late));
                _mm256_storeu_si256(offsets.add(1), _mm256_permute2x128_si256::<0x31>(early, late));
            }
        }
    }
}
