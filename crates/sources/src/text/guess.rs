//! Works out a text column's type and spelling from all of its values.

use model::DataType;
use serde::{Deserialize, Serialize};

use super::Spelling;
use crate::parse;
use crate::settings::Settings;

// The readings that a value may allow.
const BOOLEAN: u16 = 1;
const PLAIN: u16 = 1 << 1;
const POINT: u16 = 1 << 2;
const COMMA: u16 = 1 << 3;
const WHOLE_BY_POINT: u16 = 1 << 4;
const WHOLE_BY_COMMA: u16 = 1 << 5;
/// Plain digits, which may be too many for 64 bits.
const DIGITS: u16 = 1 << 6;
const ISO: u16 = 1 << 7;
const SPELLED: u16 = 1 << 8;
const DAY_FIRST: u16 = 1 << 9;
const MONTH_FIRST: u16 = 1 << 10;
const ANY_NUMBER: u16 = PLAIN | POINT | COMMA | DIGITS;
const ANY_DATE: u16 = ISO | SPELLED | DAY_FIRST | MONTH_FIRST;

// What some value showed.
const TIME: u8 = 1;
const SHORT_YEAR: u8 = 1 << 1;
const SPACES: u8 = 1 << 2;
const POINT_OR_COMMA: u8 = 1 << 3;
const CODE: u8 = 1 << 4;
const COMMA_FILE: u8 = 1 << 5;
const SEMICOLON_FILE: u8 = 1 << 6;
/// Text that is no amount with a sign such as € or %.
const WORDS: u8 = 1 << 7;

/// After this many values that are only text, and more of them than of others, a column is plainly text.
const PLAINLY_TEXT: u64 = 100;

/// What the values of a column could be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Guess {
    ruled_out: u16,
    shown: u8,
    typed: u64,
    untyped: u64,
}

#[derive(Debug)]
pub(crate) struct Decision {
    pub data_type: DataType,
    pub spelling: Spelling,
    /// What the user should know, to follow "column 'name' ".
    pub doubt: Option<String>,
}

impl Guess {
    /// A file's delimiter says something of how it writes numbers.
    pub fn delimited_by(delimiter: u8) -> Self {
        let shown = match delimiter {
            b',' => COMMA_FILE,
            b';' => SEMICOLON_FILE,
            _ => 0,
        };
        Self { shown, ..Self::default() }
    }

    pub fn is_settled(&self) -> bool {
        self.shows(CODE) || (self.untyped >= PLAINLY_TEXT && self.untyped > self.typed)
    }

    /// Whether there are values, and each is a number, a date or a boolean.
    pub fn is_typed(&self) -> bool {
        self.typed > 0 && self.ruled_out != u16::MAX
    }

    /// Whether every value could be a number with a decimal comma.
    pub fn allows_decimal_comma(&self) -> bool {
        self.allows(COMMA)
    }

    pub fn see(&mut self, text: &str) {
        let readings = self.readings(text);
        self.ruled_out |= !readings;
        if readings == 0 && !self.shows(WORDS) && !is_amount(text) {
            self.shown |= WORDS;
        }
        *(if readings == 0 { &mut self.untyped } else { &mut self.typed }) += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        self.ruled_out |= other.ruled_out;
        self.shown |= other.shown;
        self.typed += other.typed;
        self.untyped += other.untyped;
    }

    fn allows(&self, reading: u16) -> bool {
        self.ruled_out & reading == 0
    }

    fn shows(&self, sign: u8) -> bool {
        self.shown & sign != 0
    }

    fn readings(&mut self, text: &str) -> u16 {
        if parse::date(text).is_some() {
            return ANY_DATE;
        }
        let number = self.number_readings(text);
        if number != 0 && parse::has_leading_zero(text) {
            self.shown |= CODE;
            0
        } else if number != 0 {
            number
        } else if parse::timestamp(text).is_some() {
            self.shown |= TIME;
            ANY_DATE
        } else if parse::boolean(text).is_some() {
            BOOLEAN
        } else {
            self.date_readings(text)
        }
    }

    fn number_readings(&mut self, text: &str) -> u16 {
        if parse::integral(text).is_some() {
            return ANY_NUMBER | WHOLE_BY_POINT | WHOLE_BY_COMMA;
        }
        let plain = parse::fractional(text).is_some();
        // Only a point before three digits could part thousands.
        if plain && text.bytes().rev().position(|byte| byte == b'.').is_some_and(|places| places != 3) {
            self.shown |= POINT_OR_COMMA;
            return PLAIN | POINT;
        }
        if plain && text.len() < 38 && text.bytes().skip(1).all(|byte| byte.is_ascii_digit()) && !text.starts_with('.')
        {
            return ANY_NUMBER;
        }
        let readings = self.grouped(text, Spelling::DecimalPoint) | self.grouped(text, Spelling::DecimalComma);
        readings | if plain { PLAIN } else { 0 }
    }

    fn grouped(&mut self, text: &str, spelling: Spelling) -> u16 {
        let Some(plain) = spelling.number(text).filter(|plain| parse::fractional(plain).is_some()) else { return 0 };
        self.shown |= if text.contains(' ') { SPACES } else { 0 };
        self.shown |= if text.contains(['.', ',']) { POINT_OR_COMMA } else { 0 };
        let (any, whole) =
            if spelling == Spelling::DecimalPoint { (POINT, WHOLE_BY_POINT) } else { (COMMA, WHOLE_BY_COMMA) };
        any | if parse::integral(&plain).is_some() { whole } else { 0 }
    }

    fn date_readings(&mut self, text: &str) -> u16 {
        let mut readings = 0;
        let orders =
            [(Spelling::SpelledDate, SPELLED), (Spelling::DayFirst, DAY_FIRST), (Spelling::MonthFirst, MONTH_FIRST)];
        for (spelling, reading) in orders {
            if let Some(moment) = spelling.moment(text) {
                self.shown |= if moment.has_time { TIME } else { 0 } | if moment.short_year { SHORT_YEAR } else { 0 };
                readings |= reading;
            }
        }
        readings
    }

    /// The decimal separator, if the values leave no doubt about it.
    fn decimal_separator(&self) -> Option<Spelling> {
        match (self.allows(POINT), self.allows(COMMA)) {
            (true, false) => Some(Spelling::DecimalPoint),
            (false, true) if !self.allows(WHOLE_BY_COMMA) => Some(Spelling::DecimalComma),
            _ => None,
        }
    }

    fn number(&self, spelling: Spelling) -> Decision {
        let by_comma = spelling == Spelling::DecimalComma;
        let (any, whole) = if by_comma { (COMMA, WHOLE_BY_COMMA) } else { (POINT, WHOLE_BY_POINT) };
        if !self.allows(any) {
            return text("holds numbers that do not fit its decimal separator; see decimal_separator");
        }
        let spelling = if self.allows(PLAIN) && !by_comma { Spelling::Plain } else { spelling };
        typed(if self.allows(whole) { DataType::Int64 } else { DataType::Float64 }, spelling)
    }

    /// `nearby` is the decimal separator that the other columns agree on.
    fn decide_number(&self, chosen: Option<Spelling>, nearby: Option<Spelling>) -> Decision {
        use Spelling::{DecimalComma, DecimalPoint};
        const GROUPS: &str = "holds digits in groups; set decimal_separator if they are numbers";
        const EITHER: &str = "holds numbers like 1.234 or 1,234, whose mark may part thousands or decimals";
        if self.allows(DIGITS) && !self.allows(WHOLE_BY_POINT) {
            // Fractional, as any number past 64 bits is, but with no digit lost.
            return typed(DataType::Decimal { precision: 38, scale: 1 }, Spelling::Plain);
        }
        if let Some(spelling) = chosen.or(self.decimal_separator()) {
            return self.number(spelling);
        }
        if !self.shows(POINT_OR_COMMA) {
            // Digits in groups of three are as often a telephone number.
            return if self.shows(SPACES) { text(GROUPS) } else { self.number(DecimalPoint) };
        }
        let assumed = |spelling, mark: &str| Decision {
            doubt: Some(format!("{EITHER}; it is read with a decimal {mark}, unless you set decimal_separator")),
            ..self.number(spelling)
        };
        match nearby {
            Some(DecimalComma) if self.allows(POINT) => assumed(DecimalComma, "comma"),
            Some(DecimalComma) => self.number(DecimalComma),
            // Such as 192.168.100.200.
            _ if !self.allows(POINT) => text(GROUPS),
            Some(_) => self.number(DecimalPoint),
            None if self.allows(PLAIN) && self.shows(SEMICOLON_FILE) => assumed(DecimalPoint, "point"),
            None if self.allows(PLAIN) || self.shows(COMMA_FILE) => self.number(DecimalPoint),
            None => text(&format!("{EITHER}; set decimal_separator")),
        }
    }

    fn decide_date(&self, chosen: Option<Spelling>) -> Decision {
        let spelling = match (chosen, self.allows(DAY_FIRST), self.allows(MONTH_FIRST)) {
            _ if self.allows(ISO) => Spelling::Plain,
            _ if self.allows(SPELLED) => Spelling::SpelledDate,
            (Some(order @ Spelling::DayFirst), true, _) | (Some(order @ Spelling::MonthFirst), _, true) => order,
            (Some(Spelling::DayFirst | Spelling::MonthFirst), ..) => {
                return text("holds dates in the other order of day and month; see date_order");
            }
            _ if self.shows(SHORT_YEAR) => {
                return text("holds dates with two-digit years; set date_order to read them as 1969 to 2068");
            }
            (_, true, true) => return text("holds dates that may be day first or month first; set date_order"),
            (_, true, false) => Spelling::DayFirst,
            _ => Spelling::MonthFirst,
        };
        typed(if self.shows(TIME) { DataType::Timestamp } else { DataType::Date }, spelling)
    }

    fn decide(&self, own: Option<Spelling>, settings: &Settings, nearby: Option<Spelling>) -> Decision {
        let all = self.typed + self.untyped;
        if all == 0 {
            typed(DataType::Null, Spelling::Plain)
        } else if self.allows(BOOLEAN) {
            typed(DataType::Boolean, Spelling::Plain)
        } else if self.allows(POINT) || self.allows(COMMA) {
            let own = own.map(|own| if own == Spelling::DecimalComma { own } else { Spelling::DecimalPoint });
            self.decide_number(own.or(settings.numbers), nearby)
        } else if self.allows(DAY_FIRST) || self.allows(MONTH_FIRST) {
            self.decide_date(own.or(settings.dates))
        } else if self.untyped > 0 && !self.shows(WORDS) {
            text("holds amounts with a currency or percent sign")
        } else if self.shows(CODE) || self.typed < 2 * self.untyped {
            typed(DataType::String, Spelling::Plain)
        } else if self.untyped == 0 {
            text("mixes kinds of value, or ways to write numbers or dates")
        } else {
            text(&format!(
                "has no number, date or boolean in {} of its {all} values; if those mean NULL, list them in null_values",
                self.untyped
            ))
        }
    }
}

fn is_amount(text: &str) -> bool {
    let number = text.replace(['$', '€', '£', '¥', '%'], "");
    let fits = |spelling: &Spelling| spelling.fractional(number.trim()).is_some();
    number.len() < text.len() && [Spelling::DecimalPoint, Spelling::DecimalComma].iter().any(fits)
}

fn typed(data_type: DataType, spelling: Spelling) -> Decision {
    Decision { data_type, spelling, doubt: None }
}

fn text(cause: &str) -> Decision {
    Decision { doubt: Some(format!("is read as text: it {cause}")), ..typed(DataType::String, Spelling::Plain) }
}

/// Decides on columns together, because those that leave no doubt about the decimal separator speak for the rest.
pub(crate) fn decide(columns: &[(String, Guess)], settings: &Settings) -> Vec<Decision> {
    let mut separators = columns.iter().filter_map(|(_, guess)| guess.decimal_separator());
    let nearby = separators.next().filter(|&first| separators.all(|other| other == first));
    let decide =
        |(name, guess): &(String, Guess)| guess.decide(settings.column_formats.get(name).copied(), settings, nearby);
    columns.iter().map(decide).collect()
}
