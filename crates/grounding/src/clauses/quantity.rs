//! Numbers with their units, and the parts of dates.

use super::tokens::Token;

/// What is measured, what one of it is worth, and its spellings without a plural `s`.
const UNITS: &[(&str, f64, &str)] = &[
    ("time", 1.0 / 60.0, "second sec 秒"),
    ("time", 1.0, "minute min 分"),
    ("time", 60.0, "hour hr h 时 時"),
    ("time", 1440.0, "day 天"),
    ("time", 10_080.0, "week 周"),
    ("time", 43_800.0, "month 月"),
    ("time", 525_600.0, "year yr 年"),
    ("length", 0.001, "mm millimetre millimeter"),
    ("length", 0.01, "cm centimetre centimeter"),
    ("length", 0.0254, "inch inche"),
    ("length", 0.3048, "ft foot feet"),
    ("length", 1.0, "m metre meter 米"),
    ("length", 1000.0, "km kilometre kilometer"),
    ("length", 1609.344, "mile"),
    ("mass", 0.001, "mg milligram"),
    ("mass", 1.0, "g gram 克"),
    ("mass", 453.592_37, "lb"),
    ("mass", 1000.0, "kg kilo kilogram"),
    ("volume", 0.001, "ml millilitre milliliter"),
    ("volume", 1.0, "l litre liter"),
    ("data", 1e3, "kb kilobyte"),
    ("data", 1e6, "mb megabyte"),
    ("data", 1e9, "gb gigabyte"),
    ("data", 1e12, "tb terabyte"),
    ("share", 1.0, "% percent percentage"),
    ("celsius", 1.0, "c celsiu"),
    ("fahrenheit", 1.0, "f fahrenheit"),
    ("dollars", 1.0, "$ usd dollar"),
    ("cents", 1.0, "cent pence"),
    ("euros", 1.0, "€ eur euro"),
    ("pounds", 1.0, "£ gbp pound"),
    ("yuan", 1.0, "¥ 元 yuan"),
];

#[rustfmt::skip]
const MONTHS: &[&str] = &[
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];
#[rustfmt::skip]
const WEEKDAYS: &[&str] = &[
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
];
#[rustfmt::skip]
const SMALL: &[&str] = &[
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen",
];
#[rustfmt::skip]
const TENS: &[&str] = &[
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];
#[rustfmt::skip]
const HAN_DIGITS: &[&str] = &[
    "零", "一", "二", "三", "四", "五", "六", "七", "八", "九",
];

/// What may stand between a number and its unit.
const FILLERS: &[&str] = &[
    "business", "working", "calendar", "full", "degrees", "个", "小",
];

/// A figure, a month or a day of the week.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    /// As it is written.
    value: f64,
    unit: Option<Unit>,
}

/// What is measured, and what one of it is worth.
type Unit = (&'static str, f64);

impl Quantity {
    pub fn bare(value: f64) -> Self {
        Self { value, unit: None }
    }

    /// `kind` is `month` or `weekday`, which count from 0.
    fn date(kind: &'static str, value: f64) -> Self {
        Self {
            value,
            unit: Some((kind, 1.0)),
        }
    }

    pub fn has_unit(&self) -> bool {
        self.unit.is_some()
    }

    /// Whether it is a few of something without a unit.
    pub fn may_be_a_count(&self) -> bool {
        self.unit.is_none() && self.value.fract() == 0.0 && (1.0..10.0).contains(&self.value)
    }

    fn is_date(&self) -> bool {
        matches!(self.unit, Some(("month" | "weekday", _)))
    }

    /// A unit that one side leaves out is taken to be the other's.
    pub fn equals(&self, other: &Self) -> bool {
        let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.abs();
        match (self.unit, other.unit) {
            (Some((kind, worth)), Some((other_kind, other_worth))) => {
                kind == other_kind && is_close(self.value * worth, other.value * other_worth)
            }
            _ => is_close(self.value, other.value) && self.is_date() == other.is_date(),
        }
    }

    /// Whether it lies between two of the others, which may be the ends of a range.
    pub fn is_among(&self, others: &[Self]) -> bool {
        let alike = || others.iter().filter(|other| other.unit == self.unit);
        alike().any(|other| other.value < self.value)
            && alike().any(|other| other.value > self.value)
    }

    /// Whether it could stand in the other's place: it measures the same, or has the same number.
    pub fn rivals(&self, other: &Self) -> bool {
        self.unit.map(|(kind, _)| kind) == other.unit.map(|(kind, _)| kind)
            || self.value == other.value && !self.is_date() && !other.is_date()
    }
}

fn place(list: &[&str], word: &str) -> Option<f64> {
    list.iter()
        .position(|known| *known == word)
        .map(|at| at as f64)
}

fn unit(token: &Token) -> Option<Unit> {
    let sign = if let Token::Sign(sign) = token {
        sign.to_string()
    } else {
        String::new()
    };
    let name = if sign.is_empty() { token.word() } else { &sign };
    let singular = name
        .strip_suffix('s')
        .filter(|rest| rest.len() > 1)
        .unwrap_or(name);
    UNITS
        .iter()
        .find(|(.., names)| names.split(' ').any(|name| name == singular))
        .map(|(kind, worth, _)| (*kind, *worth))
}

fn scale(word: &str) -> Option<f64> {
    Some(match word {
        "十" => 10.0,
        "hundred" | "百" => 100.0,
        "thousand" | "k" | "千" => 1e3,
        "万" => 1e4,
        "million" => 1e6,
        "billion" | "bn" => 1e9,
        _ => return None,
    })
}

/// The value of a number word below a hundred.
fn spelled(word: &str) -> Option<f64> {
    let tens = || Some(20.0 + 10.0 * place(TENS, word)?);
    place(SMALL, word)
        .or_else(tens)
        .or_else(|| place(HAN_DIGITS, word))
}

/// A number in digits or words, and the tokens after it.
fn number(tokens: &[Token]) -> Option<(f64, &[Token])> {
    let is_in_words = !matches!(tokens.first(), Some(Token::Number(_)));
    let (mut value, mut rest) = match tokens {
        [Token::Number(value), rest @ ..] => (*value, rest),
        [ten, ..] if ten.word() == "十" => (1.0, tokens),
        [word, rest @ ..] => (spelled(word.word())?, rest),
        [] => return None,
    };

    while let [next, after @ ..] = rest {
        // "Twenty" may go on with "one", and "two hundred" with "fifty".
        let is_round = is_in_words && value >= 10.0 && value % 10.0 == 0.0;
        let fits = |smaller: &f64| is_round && (*smaller < 10.0 || value % 100.0 == 0.0);
        let is_hyphen_before_word = || {
            *next == Token::Sign('-') && after.first().and_then(|it| spelled(it.word())).is_some()
        };

        if let Some(scale) = scale(next.word()) {
            value *= scale;
        } else if let Some(smaller) = spelled(next.word()).filter(fits) {
            value += smaller;
        } else if !(is_round && is_hyphen_before_word()) {
            break;
        }
        rest = after;
    }
    Some((value, rest))
}

/// The quantities that these tokens begin with, and the tokens after them.
pub fn read(tokens: &[Token]) -> Option<(Vec<Quantity>, &[Token])> {
    read_iso_date(tokens).or_else(|| {
        let (quantity, rest) = read_hour(tokens)
            .or_else(|| read_date_name(tokens))
            .or_else(|| read_measure(tokens))?;
        Some((vec![quantity], rest))
    })
}

fn read_iso_date(tokens: &[Token]) -> Option<(Vec<Quantity>, &[Token])> {
    use Token::{Number, Sign};

    let [
        Number(year @ 1000.0..),
        Sign('-'),
        Number(month @ ..=12.0),
        Sign('-'),
        Number(day),
        rest @ ..,
    ] = tokens
    else {
        return None;
    };
    Some((
        vec![
            Quantity::bare(*year),
            Quantity::date("month", month - 1.0),
            Quantity::bare(*day),
        ],
        rest,
    ))
}

/// A full hour, on a clock of 24.
fn read_hour(tokens: &[Token]) -> Option<(Quantity, &[Token])> {
    use Token::{Number, Sign};

    match tokens {
        [Number(hour @ ..12.0), pm, rest @ ..]
        | [Number(hour @ ..12.0), Sign(':'), Number(0.0), pm, rest @ ..]
            if pm.word() == "pm" =>
        {
            Some((Quantity::bare(hour + 12.0), rest))
        }
        [Number(hour), Sign(':'), Number(0.0), rest @ ..] => Some((Quantity::bare(*hour), rest)),
        _ => None,
    }
}

/// A day of the week, or a month. A month needs its capital, since "may" and "march" are verbs.
fn read_date_name(tokens: &[Token]) -> Option<(Quantity, &[Token])> {
    let [Token::Word { text, is_name }, rest @ ..] = tokens else {
        return None;
    };
    let is_named =
        |month: &&str| month == text || text.len() == 3 && month.starts_with(text.as_str());
    let date = match MONTHS.iter().position(is_named) {
        Some(month) if *is_name => Quantity::date("month", month as f64),
        _ => Quantity::date("weekday", place(WEEKDAYS, text.trim_end_matches('s'))?),
    };
    Some((date, rest))
}

/// A number, with any currency before it or unit after it.
fn read_measure(tokens: &[Token]) -> Option<(Quantity, &[Token])> {
    let (first, after_first) = tokens.split_first()?;
    let currency = if matches!(first, Token::Sign('$' | '€' | '£' | '¥')) {
        unit(first)
    } else {
        None
    };
    let (value, mut rest) = match number(if currency.is_some() {
        after_first
    } else {
        tokens
    })? {
        (value, [m, rest @ ..]) if currency.is_some() && m.word() == "m" => (value * 1e6, rest),
        read => read,
    };

    let is_filler =
        |token: &&Token| matches!(token, Token::Sign('-' | '°')) || FILLERS.contains(&token.word());
    let fillers = rest.iter().take_while(is_filler).count();
    let named = rest.get(fillers).and_then(unit);
    let is_ordinal = rest
        .first()
        .is_some_and(|next| matches!(next.word(), "st" | "nd" | "rd" | "th"));
    if named.is_some() || is_ordinal {
        rest = rest.get(fillers + 1..)?;
    }

    // "One of them" counts nothing.
    let unit = currency.or(named);
    let is_pronoun = unit.is_none() && value == 1.0 && !matches!(first, Token::Number(_));
    (!is_pronoun).then_some((Quantity { value, unit }, rest))
}
