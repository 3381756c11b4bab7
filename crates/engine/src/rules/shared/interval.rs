//! Calendar intervals in UTC, numbered so that neighbours differ by one.

use arrow::temporal_conversions::MICROSECONDS_IN_DAY;
use chrono::{DateTime, Datelike, NaiveDate};

use crate::check::Kind;

pub(crate) const INTERVAL: Kind = Kind::OneOf(&["Hourly", "Daily", "Weekly", "Monthly", "Yearly"]);

const MICROS_PER_HOUR: i64 = MICROSECONDS_IN_DAY / 24;
/// Weeks start on Monday, and 1970 began on a Thursday.
const DAYS_SINCE_MONDAY: i64 = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Interval {
    Hourly,
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

impl Interval {
    pub fn named(name: &str) -> Self {
        match name {
            "Hourly" => Self::Hourly,
            "Weekly" => Self::Weekly,
            "Monthly" => Self::Monthly,
            "Yearly" => Self::Yearly,
            _ => Self::Daily,
        }
    }

    pub fn number(self, micros: i64) -> i64 {
        let far = if micros < 0 { DateTime::<chrono::Utc>::MIN_UTC } else { DateTime::<chrono::Utc>::MAX_UTC };
        let time = || DateTime::from_timestamp_micros(micros).unwrap_or(far);
        match self {
            Self::Hourly => micros.div_euclid(MICROS_PER_HOUR),
            Self::Daily => micros.div_euclid(MICROSECONDS_IN_DAY),
            Self::Weekly => (micros.div_euclid(MICROSECONDS_IN_DAY) + DAYS_SINCE_MONDAY).div_euclid(7),
            Self::Monthly => i64::from(time().year()) * 12 + i64::from(time().month0()),
            Self::Yearly => time().year().into(),
        }
    }

    /// In microseconds.
    pub fn start(self, number: i64) -> i64 {
        let month = |year: i64, month: i64| {
            let first = NaiveDate::from_ymd_opt(year as i32, month as u32 + 1, 1).unwrap_or_default();
            i64::from(first.to_epoch_days()).saturating_mul(MICROSECONDS_IN_DAY)
        };
        match self {
            Self::Hourly => number.saturating_mul(MICROS_PER_HOUR),
            Self::Daily => number.saturating_mul(MICROSECONDS_IN_DAY),
            Self::Weekly => (number * 7 - DAYS_SINCE_MONDAY).saturating_mul(MICROSECONDS_IN_DAY),
            Self::Monthly => month(number.div_euclid(12), number.rem_euclid(12)),
            Self::Yearly => month(number, 0),
        }
    }
}
