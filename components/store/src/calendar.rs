//! The days and months that caps cover. They turn at midnight UTC.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use whorl_types::Error;
use whorl_types::common::{Instant, Period};

use crate::Result;

/// One day or one month.
#[derive(Debug, PartialEq, Eq)]
pub struct Window {
    pub first_day: Date,
    pub last_day: Date,
    pub resets_at: Instant,
}

impl Window {
    pub fn containing(now: Instant, period: Period) -> Result<Self> {
        let window = || -> Result<Self, jiff::Error> {
            let today = Offset::UTC.to_datetime(Timestamp::from_millisecond(now)?).date();
            let (first_day, last_day) = match period {
                Period::Day => (today, today),
                Period::Month => (today.first_of_month(), today.last_of_month()),
            };
            let resets_at = Offset::UTC.to_timestamp(last_day.tomorrow()?.into())?.as_millisecond();
            Ok(Self { first_day, last_day, resets_at })
        };
        window().map_err(|_| Error::Storage("the host's clock is out of range".into()))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;
    use crate::testing::at;

    #[test]
    fn a_month_ends_after_its_last_day() {
        assert_eq!(
            Window::containing(at("2028-02-10T12:00:00Z"), Period::Month).unwrap(),
            Window { first_day: date(2028, 2, 1), last_day: date(2028, 2, 29), resets_at: at("2028-03-01T00:00:00Z") }
        );
    }

    #[test]
    fn midnight_belongs_to_the_day_that_it_begins() {
        let window = Window::containing(at("2026-12-31T00:00:00Z"), Period::Day).unwrap();
        assert_eq!(window.resets_at, at("2027-01-01T00:00:00Z"));
    }
}
