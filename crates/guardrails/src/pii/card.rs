//! Payment cards that pass Luhn's check, and have an issuer's prefix and length or a word that
//! names them. One in ten other numbers of such a form passes too. It misses mistyped ones.

use super::cue;
use crate::cursor::Cursor;

const CUES: &str = "card* cc credit debit visa mastercard maestro amex pan kreditkarte* karte* \
    carte tarjeta 卡*";
const LONGEST: usize = 19;

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    let mut reader = *cursor;
    let mut digits = reader.digits(LONGEST)?.to_owned();
    (reader.starts_number(".") && reader.previous() != Some('+')).then_some(())?;
    let (is_grouped, mut found) = (digits.len() == 4, None);
    loop {
        let is_card = digits.len() >= 12 && passes_luhn(&digits) && reader.ends_number(".");
        if is_card && (has_issuer(&digits) || cue::is_near(reader.before(), CUES)) {
            (*cursor, found) = (reader, Some(()));
        }
        let group = is_grouped
            .then(|| reader.one_of(" -.").and_then(|_| reader.digits(7)))
            .flatten();
        match group
            .filter(|group| (2..=6).contains(&group.len()) && digits.len() + group.len() <= LONGEST)
        {
            // What follows a whole card is more often its expiry or its code.
            Some(group) if found.is_none() || digits.len() < 15 => digits += group,
            _ => return found,
        }
    }
}

fn passes_luhn(digits: &str) -> bool {
    let term = |(digit, is_doubled): (u32, bool)| {
        if is_doubled {
            digit * 2 % 10 + digit / 5
        } else {
            digit
        }
    };
    let values = digits.chars().rev().filter_map(|digit| digit.to_digit(10));
    values
        .zip([false, true].into_iter().cycle())
        .map(term)
        .sum::<u32>()
        % 10
        == 0
}

fn has_issuer(digits: &str) -> bool {
    let prefix = digits
        .get(..4)
        .and_then(|prefix| prefix.parse::<u32>().ok())
        .unwrap_or(0);
    matches!(
        (prefix, digits.len()),
        (4000..=4999, 13 | 16 | 19) // Visa
            | (2200..=2720 | 5000..=5999, 16) // Mir, Mastercard, Maestro
            | (3400..=3499 | 3700..=3799 | 1800 | 2131, 15) // American Express, old JCB
            | (3000..=3059 | 3600..=3699 | 3800..=3999, 14 | 16) // Diners Club
            | (3500..=3599 | 6000..=6999, 16..=19) // JCB, Discover, UnionPay, Maestro
    )
}
