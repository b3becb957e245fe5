//! Cuts a sentence into words, numbers and signs, keeping what search folds away.

use unicode_normalization::UnicodeNormalization;
use whorl_text::{is_unspaced, words};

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
    pub fn word(&self) -> &str {
        if let Self::Word { text, .. } = self { text } else { "" }
    }
}

pub fn tokens(sentence: &str) -> Vec<Token> {
    let normal: String = if sentence.is_ascii() { sentence.to_owned() } else { sentence.nfkc().collect() };
    let (mut rest, mut found, mut before) = (normal.as_str(), Vec::new(), ' ');
    while let Some(first) = rest.chars().next() {
        let until = |is_inside: fn(char) -> bool| rest.split_at(rest.find(|c| !is_inside(c)).unwrap_or(rest.len()));
        let is_negative = matches!(first, '-' | '−') && matches!(before, ' ' | '(');
        let (taken, after) = match first {
            '0'..='9' => until(|c| c.is_ascii_digit() || matches!(c, '.' | ',')),
            _ if first.is_alphabetic() && !is_unspaced(first) => until(|c| c.is_alphanumeric() && !is_unspaced(c)),
            _ => rest.split_at(first.len_utf8()),
        };
        let taken = if first.is_ascii_digit() { taken.trim_end_matches(['.', ',']) } else { taken };
        if first.is_ascii_digit() {
            let sign = if found.pop_if(|last| *last == Token::Sign('−')).is_some() { -1.0 } else { 1.0 };
            // The 6 of IL-6, like a version, is part of a name.
            let is_in_name = before == '-' && matches!(found.as_slice(), [.., Token::Word { is_name: true, .. }, _]);
            let number = number(taken).filter(|_| !is_in_name).map(|value| Token::Number(sign * value));
            found.push(number.unwrap_or_else(|| Token::Word { text: taken.to_owned(), is_name: true }));
        } else if first.is_alphabetic() {
            let is_opening = !found.iter().any(|token| !matches!(token, Token::Sign(_)))
                || matches!(found.last(), Some(Token::Sign(':' | '|' | '"')));
            let is_name = taken.chars().skip(usize::from(is_opening)).any(|c| c.is_uppercase() || c.is_ascii_digit());
            found.push(Token::Word {
                text: if taken.is_ascii() { taken.to_ascii_lowercase() } else { words(taken).concat() },
                is_name,
            });
        } else if is_negative && after.starts_with(|c: char| c.is_ascii_digit()) {
            found.push(Token::Sign('−'));
        } else if !first.is_whitespace() {
            found.push(Token::Sign(if first == '−' { '-' } else { first }));
        }
        (before, rest) = (taken.chars().next_back().unwrap_or(first), rest.get(taken.len()..).unwrap_or_default());
    }
    found
}

/// A comma before three digits parts thousands, and any other is a decimal sign.
fn number(digits: &str) -> Option<f64> {
    let in_threes =
        digits.split('.').next().is_some_and(|whole| whole.split(',').skip(1).all(|group| group.len() == 3));
    let plain = match (digits.rfind('.'), digits.rfind(',')) {
        (Some(point), Some(comma)) if point < comma => digits.replace('.', "").replace(',', "."),
        _ => digits.replace(',', if in_threes { "" } else { "." }),
    };
    plain.parse().ok()
}
