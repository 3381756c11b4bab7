//! The strict grammar of typed values in text. Nothing is trimmed.

pub(crate) use arrow::temporal_conversions::MICROSECONDS_IN_DAY as MICROS_PER_DAY;
use model::FieldType;
use serde::{Deserialize, Serialize};

/// `true` or `false`, in any case.
pub fn boolean(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("true") { Some(true) } else { text.eq_ignore_ascii_case("false").then_some(false) }
}

/// An optional sign and digits, within 64 bits.
#[inline]
pub fn integral(text: &str) -> Option<i64> {
    text.parse().ok()
}

/// A finite decimal number with an optional exponent.
#[inline]
pub fn fractional(text: &str) -> Option<f64> {
    short_fraction(text.as_bytes()).or_else(|| text.parse().ok().filter(|value: &f64| value.is_finite()))
}

/// Whether reading this text as the float `value` would change a whole number, as it does 9007199254740993.
///
/// Programs write a large float either exactly or with the fewest digits that identify it, so both of those are kept.
#[inline]
pub(crate) fn rounds_whole_number(text: &str, value: f64) -> bool {
    value.abs() >= (1_u64 << 53) as f64
        && text.parse::<i128>().is_ok_and(|whole| whole != value as i128 && whole.to_string() != value.to_string())
}

pub(crate) const POWERS: [f64; 15] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];

/// Up to 15 digits and their power of ten are both exact, so that one division rounds correctly.
#[inline]
fn short_fraction(text: &[u8]) -> Option<f64> {
    if text.len() > 15 || !text.first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut places) = (0_i64, None);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some(text.len() - at - 1),
            _ => return None,
        }
    }
    Some(digits as f64 / POWERS[places.unwrap_or(0)])
}

/// Up to eight bytes of digits, with at most one point after the first: their value, and the digits after the point.
/// `word` has the first byte lowest, and zeros after the last. No branch depends on the length.
#[inline(always)]
pub(crate) fn short_number(word: u64, length: u32) -> Option<(i64, Option<u32>)> {
    const ONES: u64 = u64::MAX / 255;
    if !(1..=8).contains(&length) {
        return None;
    }
    let marks = word ^ (ONES * u64::from(b'.'));
    let points = marks.wrapping_sub(ONES) & !marks & (ONES << 7);
    let (point, before) = (points.trailing_zeros() / 8, ((points & points.wrapping_neg()) >> 7).wrapping_sub(1));
    let (word, count) = (word & before | (word >> 8) & !before, length - u32::from(points != 0));
    let digits = (word ^ (ONES * u64::from(b'0'))).wrapping_shl(64 - 8 * count);
    if point == 0 || (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((i64::from(fours as u32) * 10_000 + (fours >> 32) as i64, (points != 0).then(|| count - point)))
}

/// `YYYY-MM-DD`, as days since 1970.
#[inline]
pub fn date(text: &str) -> Option<i32> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text.as_bytes() else { return None };
    days(two_digits(y1, y2)? * 100 + two_digits(y3, y4)?, two_digits(m1, m2)?, two_digits(d1, d2)?)
}

/// A date, then optionally a space or `T`, `HH:MM:SS`, a fraction and `Z` or an offset. Microseconds since 1970, UTC.
pub fn timestamp(text: &str) -> Option<i64> {
    let (day, time) = text.split_at_checked(10)?;
    let midnight = i64::from(date(day)?) * MICROS_PER_DAY;
    if time.is_empty() {
        return Some(midnight);
    }
    let &[b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..] = time.as_bytes() else { return None };
    let (micros, zone) = second_fraction(rest)?;
    let clock = clock(two_digits(h1, h2)?, two_digits(m1, m2)?, two_digits(s1, s2)?)?;
    Some(midnight + clock + micros - offset(zone)?)
}

#[inline]
fn two_digits(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens * 10 + ones))
}

#[inline]
pub(crate) fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    const DAYS_BEFORE: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    let &[before, through] = DAYS_BEFORE.get((month as usize).checked_sub(1)?..)?.first_chunk()?;
    let leap_day = u32::from(year.is_multiple_of(4) & (!year.is_multiple_of(100) | year.is_multiple_of(400)));
    let leap_years_before = year.div_ceil(4) - year.div_ceil(100) + year.div_ceil(400);
    let since_year_0 = year * 365 + leap_years_before + before + leap_day * u32::from(month > 2) + day;
    (day.wrapping_sub(1) < through - before + leap_day * u32::from(month == 2)).then(|| since_year_0 as i32 - 719_529)
}

pub(crate) fn clock(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second) * 1_000_000)
}

/// The microseconds of a leading `.123`, and what follows it.
pub(crate) fn second_fraction(text: &[u8]) -> Option<(i64, &[u8])> {
    let [b'.', rest @ ..] = text else { return Some((0, text)) };
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let micros = (0..6).fold(0, |sum, at| sum * 10 + digits.get(at).map_or(0, |digit| i64::from(digit - b'0')));
    (!digits.is_empty()).then_some((micros, rest))
}

/// How far ahead of UTC a zone is, in microseconds.
pub(crate) fn offset(zone: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *zone {
        [] | [b'Z'] => return Some(0),
        [sign, h1, h2] => (sign, two_digits(h1, h2)?, 0),
        [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => (sign, two_digits(h1, h2)?, two_digits(m1, m2)?),
        _ => return None,
    };
    let ahead = clock(hours, minutes, 0).filter(|_| hours <= 18)?;
    match sign {
        b'+' => Some(ahead),
        b'-' => Some(-ahead),
        _ => None,
    }
}

/// A number times ten to the power of `scale`, if that is whole and fits.
pub(crate) fn decimal(text: &str, scale: i8) -> Option<i128> {
    let (number, exponent) = match text.split_once(['e', 'E']) {
        Some((number, exponent)) => (number, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let mut digits = whole.chars().chain(fraction.chars());
    let digits = digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))?;
    let shift = i64::from(scale) + i64::from(exponent) - fraction.len() as i64;
    let power = 10_i128.checked_pow(u32::try_from(shift.abs()).ok()?)?;
    let value = if shift >= 0 { digits.checked_mul(power)? } else { (digits % power == 0).then(|| digits / power)? };
    Some(if number.starts_with('-') { -value } else { value })
}

/// Whether a number is written like a code, as `00501` is.
pub(crate) fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+' | b'-', b'0', b'0'..=b'9', ..])
}

/// The first type that fits every value seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeGuess {
    /// A bit for each of [`Self::TYPES`] that some value does not fit. No value fits them all.
    ruled_out: u8,
}

impl TypeGuess {
    const TYPES: [FieldType; 5] =
        [FieldType::Boolean, FieldType::Integral, FieldType::Fractional, FieldType::Date, FieldType::Timestamp];
    const ALL: u8 = 0b11111;

    pub fn see(&mut self, text: &str) {
        if self.ruled_out == Self::ALL {
            return;
        }
        let fits = if integral(text).is_some() {
            if has_leading_zero(text) { 0 } else { 0b00110 }
        } else if date(text).is_some() {
            0b11000
        } else if timestamp(text).is_some() {
            0b10000
        } else if fractional(text).is_some() {
            if has_leading_zero(text) { 0 } else { 0b00100 }
        } else {
            u8::from(boolean(text).is_some())
        };
        self.ruled_out |= Self::ALL & !fits;
    }

    pub fn merge(&mut self, other: &Self) {
        self.ruled_out |= other.ruled_out;
    }

    /// Unknown until a value was seen.
    pub fn field_type(&self) -> FieldType {
        if self.ruled_out == 0 {
            return FieldType::Unknown;
        }
        Self::TYPES.get(self.ruled_out.trailing_ones() as usize).copied().unwrap_or(FieldType::String)
    }
}
