//! Cuts a sentence into words, numbers and signs, keeping what search folds away.

use unicode_normalization::UnicodeNormalization;
use whorl_text::{is_unspaced, part_figures, words};

/// Stands in the tokens between a sign that was read as a minus and the number that takes it.
const MINUS: Token = Token::Sign('−');

#[derive(Debug, PartialEq)]
pub enum Token {
    /// In lower case. In a script without spaces, one character.
    Word {
        text: String,
        is_name: bool,
    },
    Number(f64),
    Sign(char),
}

impl Token {
    /// Empty for a number or a sign.
    pub fn word(&self) -> &str {
        if let Self::Word { text, .. } = self {
            text
        } else {
            ""
        }
    }
}

pub fn tokens(sentence: &str) -> Vec<Token> {
    let normal: String = if sentence.is_ascii() {
        sentence.to_owned()
    } else {
        part_figures(sentence).nfkc().collect()
    };

    let mut found = Vec::new();
    let mut rest = normal.as_str();
    let mut previous = ' ';
    while let Some(first) = rest.chars().next() {
        if let Some(version) = after_version_mark(rest) {
            (previous, rest) = (first, version);
            continue;
        }

        let (taken, after) = rest.split_at(token_length(first, rest));
        let is_minus = matches!(first, '-' | '−')
            && matches!(previous, ' ' | '(')
            && after.starts_with(|c: char| c.is_ascii_digit());

        let token = match first {
            '0'..='9' => Some(figure(taken, previous, &mut found)),
            _ if first.is_alphabetic() => Some(word(taken, &found)),
            _ if first.is_whitespace() => None,
            _ if is_minus => Some(MINUS),
            '−' => Some(Token::Sign('-')),
            _ => Some(Token::Sign(first)),
        };
        found.extend(token);

        previous = taken.chars().next_back().unwrap_or(first);
        rest = after;
    }
    found
}

/// The text after the `v` of "v1.2", which says the same as "1.2".
fn after_version_mark(text: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let version = text.strip_prefix(['v', 'V'])?;
    let after_major = version.strip_prefix(is_digit)?.trim_start_matches(is_digit);
    let minor = after_major.strip_prefix('.')?;
    minor.starts_with(is_digit).then_some(version)
}

/// In bytes. `first` is the first character of `text`.
fn token_length(first: char, text: &str) -> usize {
    let run = |is_inside: fn(char) -> bool| text.split(|c| !is_inside(c)).next().unwrap_or(text);
    if first.is_ascii_digit() {
        run(|c| c.is_ascii_digit() || matches!(c, '.' | ','))
            .trim_end_matches(['.', ','])
            .len()
    } else if first.is_alphabetic() && !is_unspaced(first) {
        run(|c| c.is_alphanumeric() && !is_unspaced(c)).len()
    } else {
        first.len_utf8()
    }
}

/// A number, which takes a minus from the end of `earlier`, or else a name.
fn figure(digits: &str, previous: char, earlier: &mut Vec<Token>) -> Token {
    let sign = if earlier.pop_if(|last| *last == MINUS).is_some() {
        -1.0
    } else {
        1.0
    };

    // The 6 of IL-6, like a version, is part of a name.
    let is_in_name = previous == '-'
        && matches!(
            earlier.as_slice(),
            [.., Token::Word { is_name: true, .. }, _]
        );
    match number(digits) {
        Some(value) if !is_in_name => Token::Number(sign * value),
        _ => Token::Word {
            text: digits.to_owned(),
            is_name: true,
        },
    }
}

/// A name has a capital or a digit, but the capital that opens a sentence or a cell does not count.
fn word(written: &str, earlier: &[Token]) -> Token {
    let is_opening = earlier
        .iter()
        .rev()
        .all(|token| matches!(token, Token::Sign(_)))
        || matches!(earlier.last(), Some(Token::Sign(':' | '|' | '"')));
    let mut telling = written.chars().skip(usize::from(is_opening));
    let is_name = telling.any(|c| c.is_uppercase() || c.is_ascii_digit());

    let text = if written.is_ascii() {
        written.to_ascii_lowercase()
    } else {
        words(written).concat()
    };
    Token::Word { text, is_name }
}

/// A comma before three digits parts thousands, and any other is a decimal sign.
fn number(digits: &str) -> Option<f64> {
    let in_threes = digits
        .split('.')
        .next()
        .is_some_and(|whole| whole.split(',').skip(1).all(|group| group.len() == 3));
    let plain = match (digits.rfind('.'), digits.rfind(',')) {
        (Some(point), Some(comma)) if point < comma => digits.replace('.', "").replace(',', "."),
        _ => digits.replace(',', if in_threes { "" } else { "." }),
    };
    plain.parse().ok()
}
