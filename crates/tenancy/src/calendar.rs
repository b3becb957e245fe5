//! A tenant's days and months, which turn at its own midnight.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, fmt::temporal::DateTimeParser};
use serde::{Deserialize, Serialize};
use whorl_types::Error;
use whorl_types::common::{Instant, Today};

/// An IANA name or a fixed offset.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone {
    name: String,
    rules: TimeZone,
}

impl TryFrom<String> for Zone {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        // The parser would also take a POSIX rule such as `UTC+2`, which lies two hours behind UTC.
        let rules = DateTimeParser::new()
            .parse_time_zone(&name)
            .ok()
            .filter(|rules| name.starts_with(['+', '-']) || rules.iana_name().is_some());
        Ok(Self {
            rules: rules.ok_or(
                "expected an IANA zone such as `Europe/Oslo`, or an offset such as `+05:30`",
            )?,
            name,
        })
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.name
    }
}

/// The day on which the zone was changed. It lasts until it has ended in both zones, so that the
/// change cannot begin a new day or month, with a new allowance.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct HeldDay {
    date: Date,
    at_least_until: Instant,
}

impl HeldDay {
    /// Holds the day that it is now.
    pub fn of(today: &Today) -> Option<Self> {
        Some(Self {
            date: today.date.parse().ok()?,
            at_least_until: today.day_ends_at,
        })
    }
}

/// No zone means UTC.
pub fn today(now: Instant, zone: Option<&Zone>, held: Option<HeldDay>) -> Result<Today, Error> {
    let rules = zone.map_or(TimeZone::UTC, |zone| zone.rules.clone());
    let compute = || -> Result<Today, jiff::Error> {
        let end_of = |date: Date| {
            Ok::<_, jiff::Error>(
                rules
                    .to_timestamp(date.tomorrow()?.into())?
                    .as_millisecond(),
            )
        };
        let local = rules.to_datetime(Timestamp::from_millisecond(now)?).date();
        let (date, not_before) = match held {
            Some(held) if now < held.at_least_until || local <= held.date => {
                (held.date, held.at_least_until)
            }
            _ => (local, now),
        };
        let (day_ends_at, month_ends_at) = (
            end_of(date)?.max(not_before),
            end_of(date.last_of_month())?.max(not_before),
        );
        Ok(Today {
            date: date.to_string(),
            day_ends_at,
            month_ends_at,
        })
    };
    compute().map_err(|_| Error::Storage("the host's clock is out of range".into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use whorl_types::rfc3339 as time;

    fn on(now: &str, zone: &str, held: Option<HeldDay>) -> Today {
        today(
            now.parse::<Timestamp>().unwrap().as_millisecond(),
            Some(&zone.to_owned().try_into().unwrap()),
            held,
        )
        .unwrap()
    }

    fn shown(today: Today) -> [String; 3] {
        [
            today.date,
            time(today.day_ends_at),
            time(today.month_ends_at),
        ]
    }

    #[test]
    fn days_and_months_turn_at_the_tenants_midnight() {
        assert_eq!(
            shown(on("2028-02-28T18:29:59Z", "+05:30", None)),
            ["2028-02-28", "2028-02-28T18:30:00Z", "2028-02-29T18:30:00Z"]
        );
        assert_eq!(
            on("2027-01-31T15:00:00Z", "Asia/Tokyo", None).date,
            "2027-02-01"
        );
    }

    #[test]
    fn the_day_on_which_summer_time_begins_has_23_hours() {
        assert_eq!(
            shown(on("2027-03-27T23:00:00Z", "Europe/Oslo", None)),
            ["2027-03-28", "2027-03-28T22:00:00Z", "2027-03-31T22:00:00Z"]
        );
    }

    #[test]
    fn changing_the_zone_begins_no_new_day_and_returns_to_no_old_one() {
        let held = HeldDay::of(&on("2027-01-31T11:00:00Z", "UTC", None));
        assert_eq!(
            shown(on("2027-01-31T11:00:00Z", "+14:00", held)),
            ["2027-01-31", "2027-02-01T00:00:00Z", "2027-02-01T00:00:00Z"]
        );
        assert_eq!(
            on("2027-02-01T00:00:00Z", "+14:00", held).date,
            "2027-02-01"
        );
        assert_eq!(
            shown(on("2027-01-31T11:00:00Z", "-12:00", held)),
            ["2027-01-31", "2027-02-01T12:00:00Z", "2027-02-01T12:00:00Z"]
        );
    }

    #[test]
    fn what_is_no_zone_is_refused() {
        for name in ["Mars/Olympus", "UTC+2", "+99:00", ""] {
            assert!(Zone::try_from(name.to_owned()).is_err(), "{name}");
        }
    }
}
