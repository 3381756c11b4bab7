//! The ways in which people write numbers and dates, beyond the strict grammar.

use std::borrow::Cow;
use std::collections::HashMap;

use model::FileFormat;
use serde::{Deserialize, Serialize};

use crate::parse::{self, MICROS_PER_DAY};

/// How the values of one column are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Spelling {
    #[default]
    Plain,
    /// `1,234.5`
    DecimalPoint,
    /// `1.234,5`
    DecimalComma,
    /// Dates that leave no doubt about the order, such as `2024/01/31` and `31 Jan 2024`.
    SpelledDate,
    DayFirst,
    MonthFirst,
    /// Plain, with the `NaN` and `Infinity` that JSON writers emit.
    #[serde(skip)]
    Json,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spellings {
    pub columns: HashMap<String, Spelling>,
    /// It follows from the format.
    #[serde(skip)]
    pub others: Spelling,
}

impl Spellings {
    pub fn others_in(format: FileFormat) -> Spelling {
        if format == FileFormat::Json { Spelling::Json } else { Spelling::Plain }
    }

    pub fn of(&self, column: &str) -> Spelling {
        self.columns.get(column).copied().unwrap_or(self.others)
    }
}

/// A date or time, and how it was written.
pub(super) struct Moment {
    pub micros: i64,
    pub has_time: bool,
    pub short_year: bool,
}

impl Spelling {
    pub fn is_for_numbers(self) -> bool {
        matches!(self, Self::DecimalPoint | Self::DecimalComma)
    }

    pub fn is_for_dates(self) -> bool {
        matches!(self, Self::SpelledDate | Self::DayFirst | Self::MonthFirst)
    }

    /// A number's text with a decimal point and no thousands separators. None if they are misplaced.
    #[inline]
    pub fn number(self, text: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::DecimalPoint => ungroup(text, '.', ','),
            Self::DecimalComma => ungroup(text, ',', '.'),
            _ => Some(Cow::Borrowed(text)),
        }
    }

    #[inline]
    pub fn fractional(self, text: &str) -> Option<f64> {
        let value = parse::fractional(&self.number(text)?);
        value.or_else(|| (self == Self::Json && is_not_finite(text)).then(|| text.parse().ok())?)
    }

    #[inline]
    pub fn date(self, text: &str) -> Option<i32> {
        parse::date(text).or_else(|| {
            self.moment(text).filter(|moment| !moment.has_time).map(|moment| (moment.micros / MICROS_PER_DAY) as i32)
        })
    }

    pub fn timestamp(self, text: &str) -> Option<i64> {
        parse::timestamp(text).or_else(|| self.moment(text).map(|moment| moment.micros))
    }

    pub(super) fn moment(self, text: &str) -> Option<Moment> {
        if !self.is_for_dates() {
            return None;
        }
        let mut words = Words(text);
        let (first, mark) = (words.word()?, words.mark()?);
        let (second, other_mark, third) = (words.word()?, words.mark()?, words.word()?);
        let (year, month, day) = match (month_named(first), month_named(second)) {
            (Some(month), _) => (third, month, second),
            (_, Some(month)) if first.len() == 4 => (first, month, third),
            (_, Some(month)) => (third, month, first),
            _ if mark != other_mark || !matches!(mark, "/" | "-" | ".") => return None,
            _ if first.len() == 4 => (first, small_number(second)?, third),
            // 1.2.10 is more often a version than a date.
            _ if mark == "." && third.len() == 2 && first.len() + second.len() < 4 => return None,
            _ if self == Self::DayFirst => (third, small_number(second)?, first),
            _ if self == Self::MonthFirst => (third, small_number(first)?, second),
            _ => return None,
        };
        let short_year = year.len() == 2;
        let year = match year.parse().ok()? {
            full if year.len() == 4 => full,
            _ if !short_year || self == Self::SpelledDate => return None,
            short @ ..69 => short + 2000,
            short => short + 1900,
        };
        let midnight = i64::from(parse::days(year, month, small_number(day)?)?) * MICROS_PER_DAY;
        let has_time = !words.0.is_empty();
        Some(Moment { micros: midnight + if has_time { words.time()? } else { 0 }, has_time, short_year })
    }
}

fn is_not_finite(text: &str) -> bool {
    matches!(text, "NaN" | "Infinity" | "-Infinity")
}

fn ungroup(text: &str, decimal: char, thousands: char) -> Option<Cow<'_, str>> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Cow::Borrowed(text));
    }
    // Accountants write (1.50) and 1.50-, but (555) and 555- are seldom amounts.
    let booked = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-'));
    let negative = text.strip_prefix(['-', '\u{2212}']).or(booked.filter(|amount| amount.contains(['.', ','])));
    let unsigned = negative.or(text.strip_prefix('+')).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(decimal).map_or((unsigned, None), |(whole, rest)| (whole, Some(rest)));
    let mut plain = String::from(if negative.is_some() { "-" } else { "" });
    match whole.chars().find(|&c| c == thousands || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’')) {
        None if whole.starts_with(['-', '+']) => return None,
        None => plain.push_str(whole),
        Some(mark) => {
            for (at, group) in whole.split(mark).enumerate() {
                let fits =
                    if at == 0 { matches!(group.len(), 1..=3) && !group.starts_with('0') } else { group.len() == 3 };
                if !fits || !group.bytes().all(|byte| byte.is_ascii_digit()) {
                    return None;
                }
                plain.push_str(group);
            }
        }
    }
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    Some(Cow::Owned(plain))
}

fn small_number(word: &str) -> Option<u32> {
    word.parse().ok().filter(|_| word.len() <= 2)
}

/// The number of the month with this English name, in full or cut to three letters.
pub(crate) fn month_named(word: &str) -> Option<u32> {
    const MONTHS: &str = "january february march april may june july august september october november december";
    if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
    let named = |name: &str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3]);
    MONTHS.split(' ').position(named).map(|at| at as u32 + 1)
}

/// The rest of a text that is being taken apart.
struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn take(&mut self, belongs: impl Fn(&u8) -> bool) -> Option<&'a str> {
        let (taken, rest) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        self.0 = rest;
        (!taken.is_empty()).then_some(taken)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        let found = self.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        self.0 = &self.0[if found { prefix.len() } else { 0 }..];
        found
    }

    fn word(&mut self) -> Option<&'a str> {
        self.take(u8::is_ascii_digit).or_else(|| self.take(u8::is_ascii_alphabetic))
    }

    fn mark(&mut self) -> Option<&'a str> {
        self.take(|byte| b"/-., ".contains(byte)).filter(|mark| mark.len() <= 2)
    }

    /// The microseconds from midnight UTC of ` 9:30`, `T09:30:15.5+01:00` or `, 9:30 PM`.
    fn time(&mut self) -> Option<i64> {
        self.take(|byte| b"T, ".contains(byte))?;
        let hour = small_number(self.word()?)?;
        let mut next = || self.skip(":").then(|| self.word().filter(|word| word.len() == 2).and_then(small_number));
        let (minute, second) = (next()??, next().unwrap_or(Some(0))?);
        let (micros, rest) = parse::second_fraction(self.0.as_bytes())?;
        self.0 = self.0[self.0.len() - rest.len()..].trim_start_matches([' ', '\u{202f}']);
        let hour = match (self.skip("am"), self.skip("pm")) {
            (false, false) => hour,
            (am, pm) if am != pm && matches!(hour, 1..=12) => hour % 12 + if pm { 12 } else { 0 },
            _ => return None,
        };
        self.skip(" ");
        let _ = self.skip("UTC") || self.skip("GMT");
        Some(parse::clock(hour, minute, second)? + micros - parse::offset(self.0.as_bytes())?)
    }
}
