//! Works out a column's type from its cells.

use std::ops::Range;

use model::{Column, DataType, TypeSource};

use super::cell::Kind;
use crate::text::Guess;

/// The serial numbers of the years 1950 to 2059.
const RECENT_DAYS: Range<f64> = 18_264.0..58_441.0;

#[derive(Debug, Default)]
pub(super) struct Contents {
    kinds: Vec<Kind>,
    /// Over all values, since numbers and dates are often typed in as text.
    guess: Guess,
    text_has_comma: bool,
    has_other_than_serials: bool,
    /// The first cell that has no value to give, and its text.
    pub first_error: Option<(u32, String)>,
}

impl Contents {
    pub fn see(&mut self, row: u32, kind: Kind, text: &str) {
        if kind == Kind::Error {
            self.first_error.get_or_insert_with(|| (row, text.to_owned()));
            return;
        }
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        self.text_has_comma |= kind == Kind::Text && text.contains(',');
        self.guess.see(text);
        let is_serial = || text.parse::<f64>().is_ok_and(|days| RECENT_DAYS.contains(&days));
        self.has_other_than_serials = self.has_other_than_serials || !is_serial();
    }

    /// Dates that have lost their format are plain numbers, which only the column's name gives away.
    pub fn may_be_dates(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let is_named_so = ["date", "day", "time"].iter().any(|word| name.contains(word)) || name.ends_with("_at");
        is_named_so && !self.kinds.is_empty() && !self.has_other_than_serials
    }

    /// Beside text with a decimal comma, the point of a real number would pass for a thousands separator.
    pub fn is_ambiguous(&self) -> bool {
        self.text_has_comma && self.kinds.contains(&Kind::Fraction) && self.guess.allows_decimal_comma()
    }

    /// The column, and a guess if its type is for the text's spelling to decide.
    pub fn column(self, name: &str) -> (Column, Option<Guess>) {
        let only = |kinds: &[Kind]| self.kinds.iter().all(|kind| kinds.contains(kind));
        let data_type = match () {
            () if self.kinds.is_empty() && self.first_error.is_none() => DataType::Null,
            () if self.kinds.is_empty() => DataType::String,
            () if only(&[Kind::Whole]) => DataType::Int64,
            () if only(&[Kind::Whole, Kind::Fraction]) => DataType::Float64,
            () if only(&[Kind::Boolean]) => DataType::Boolean,
            () if only(&[Kind::Date]) => DataType::Date,
            () if only(&[Kind::Date, Kind::Timestamp]) => DataType::Timestamp,
            () => DataType::String,
        };
        let is_ambiguous = self.is_ambiguous();
        let has_text = self.kinds.contains(&Kind::Text);
        let column =
            Column { type_source: TypeSource::Inferred, stored_as_text: has_text, ..Column::new(name, data_type) };
        (column, (has_text && !is_ambiguous).then_some(self.guess))
    }
}
