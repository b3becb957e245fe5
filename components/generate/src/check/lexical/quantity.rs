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
    ("share", 1.0, "% percent"),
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
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
];
#[rustfmt::skip]
const WEEKDAYS: &[&str] = &[
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
];
#[rustfmt::skip]
const SMALL: &[&str] = &[
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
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
const FILLERS: &[&str] = &["business", "working", "calendar", "full", "degrees", "个", "小"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    /// As it is written.
    value: f64,
    /// What is measured, and what one of it is worth.
    unit: Option<(&'static str, f64)>,
}

impl Quantity {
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

    pub fn is_among(&self, others: &[Self]) -> bool {
        let alike = || others.iter().filter(|other| other.unit == self.unit);
        alike().any(|other| other.value < self.value) && alike().any(|other| other.value > self.value)
    }

    /// Whether it could stand in the other's place: it measures the same, or is the same number in another unit.
    pub fn rivals(&self, other: &Self) -> bool {
        self.unit.map(|(kind, _)| kind) == other.unit.map(|(kind, _)| kind)
            || self.value == other.value && !self.is_date() && !other.is_date()
    }
}

fn place(list: &[&str], word: &str) -> Option<f64> {
    list.iter().position(|known| *known == word).map(|at| at as f64)
}

fn unit(token: &Token) -> Option<(&'static str, f64)> {
    let sign = if let Token::Sign(sign) = token { sign.to_string() } else { String::new() };
    let name = if sign.is_empty() { token.word() } else { &sign };
    let singular = name.strip_suffix('s').filter(|rest| rest.len() > 1).unwrap_or(name);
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

/// A number in digits or words, and the tokens after it.
fn number(tokens: &[Token]) -> Option<(f64, &[Token])> {
    let spelled =
        |word: &str| place(SMALL, word).or_else(|| Some(20.0 + 10.0 * place(TENS, word)?)).or(place(HAN_DIGITS, word));
    let (mut value, mut rest) = match tokens {
        [Token::Number(value), rest @ ..] => (*value, rest),
        [ten, ..] if ten.word() == "十" => (1.0, tokens),
        [word, rest @ ..] => (spelled(word.word())?, rest),
        [] => return None,
    };
    while let [next, after @ ..] = rest {
        let is_round = value >= 10.0 && value % 10.0 == 0.0 && !matches!(tokens.first(), Some(Token::Number(_)));
        match (
            scale(next.word()),
            spelled(next.word()).filter(|small| is_round && (*small < 10.0 || value % 100.0 == 0.0)),
            after,
        ) {
            (Some(scale), ..) => value *= scale,
            (_, Some(small), _) => value += small,
            (.., [small, ..]) if *next == Token::Sign('-') && is_round && spelled(small.word()).is_some() => {}
            _ => break,
        }
        rest = after;
    }
    Some((value, rest))
}

/// The quantities that these tokens begin with, and the tokens after them.
pub fn read(tokens: &[Token]) -> Option<(Vec<Quantity>, &[Token])> {
    let bare = |value| Quantity { value, unit: None };
    let dated = |kind, value| Quantity { value, unit: Some((kind, 1.0)) };
    match tokens {
        [
            Token::Number(year @ 1000.0..),
            Token::Sign('-'),
            Token::Number(month @ ..=12.0),
            Token::Sign('-'),
            Token::Number(day),
            rest @ ..,
        ] => {
            return Some((vec![bare(*year), dated("month", month - 1.0), bare(*day)], rest));
        }
        [Token::Number(hour @ ..12.0), pm, rest @ ..]
        | [Token::Number(hour @ ..12.0), Token::Sign(':'), Token::Number(0.0), pm, rest @ ..]
            if pm.word() == "pm" =>
        {
            return Some((vec![bare(hour + 12.0)], rest));
        }
        [Token::Number(hour), Token::Sign(':'), Token::Number(0.0), rest @ ..] => {
            return Some((vec![bare(*hour)], rest));
        }
        [Token::Word { text, is_name }, rest @ ..] => {
            let month = place(MONTHS, text).filter(|_| *is_name).map(|at| dated("month", at));
            if let Some(date) = month.or_else(|| Some(dated("weekday", place(WEEKDAYS, text.trim_end_matches('s'))?))) {
                return Some((vec![date], rest));
            }
        }
        _ => {}
    }
    let (first, after_first) = tokens.split_first()?;
    let currency = matches!(first, Token::Sign('$' | '€' | '£' | '¥')).then(|| unit(first)).flatten();
    let (value, mut rest) = match number(if currency.is_some() { after_first } else { tokens })? {
        (value, [m, rest @ ..]) if currency.is_some() && m.word() == "m" => (value * 1e6, rest),
        read => read,
    };
    let skipped = rest
        .iter()
        .take_while(|token| matches!(token, Token::Sign('-' | '°')) || FILLERS.contains(&token.word()))
        .count();
    let named = rest.get(skipped).and_then(unit);
    if named.is_some() || rest.first().is_some_and(|next| matches!(next.word(), "st" | "nd" | "rd" | "th")) {
        rest = rest.get(skipped + 1..)?;
    }
    let unit = currency.or(named);
    // "One of them" counts nothing.
    (unit.is_some() || value != 1.0 || matches!(first, Token::Number(_)))
        .then_some((vec![Quantity { value, unit }], rest))
}
