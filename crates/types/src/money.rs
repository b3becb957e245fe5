//! Exact amounts of money, to and from decimal text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const DECIMALS: usize = 12;
const PER_DOLLAR: u64 = 1_000_000_000_000;

/// An amount in picodollars, written as decimal USD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usd(pub u64);

/// A text or a number that is no amount of dollars.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected an amount of USD from 0 to 9000000, with at most {DECIMALS} decimals")]
pub struct InvalidAmount;

impl FromStr for Usd {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = format!("{whole}{fraction:0<DECIMALS$}");
        if whole.is_empty()
            || fraction.len() > DECIMALS
            || !digits.bytes().all(|b| b.is_ascii_digit())
        {
            return Err(InvalidAmount);
        }
        // The stores hold signed 64-bit integers.
        let amount = digits
            .parse()
            .ok()
            .filter(|amount| *amount <= 9_000_000 * PER_DOLLAR);
        amount.map(Self).ok_or(InvalidAmount)
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = format!("{}.{:0DECIMALS$}", self.0 / PER_DOLLAR, self.0 % PER_DOLLAR);
        f.write_str(exact.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// From a string or a number.
impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected an amount, as a number or a string")]
        enum Written {
            Text(String),
            Number(f64),
        }
        // A float prints as the shortest decimal that reads back the same, which is what was typed.
        let decimal = match Written::deserialize(deserializer)? {
            Written::Text(text) => text,
            Written::Number(number) => number.to_string(),
        };
        decimal.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_written_without_rounding_or_padding() {
        assert_eq!(Usd(0).to_string(), "0");
        assert_eq!(Usd(1).to_string(), "0.000000000001");
        assert_eq!(Usd(40_800_000_000).to_string(), "0.0408");
        assert_eq!(Usd(100 * PER_DOLLAR).to_string(), "100");
    }

    #[test]
    fn decimal_text_is_read_exactly() {
        assert_eq!("0.1".parse(), Ok(Usd(100_000_000_000)));
        assert_eq!("12".parse(), Ok(Usd(12 * PER_DOLLAR)));
    }

    #[test]
    fn what_is_no_plain_amount_is_refused() {
        for text in [
            "",
            ".",
            "-1",
            "+1",
            "1e3",
            "NaN",
            "1,5",
            "1.2.3",
            "0.0000000000001",
            "9000001",
        ] {
            assert_eq!(text.parse::<Usd>(), Err(InvalidAmount), "{text}");
        }
    }
}
