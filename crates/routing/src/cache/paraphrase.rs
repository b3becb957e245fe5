//! A second opinion on two questions whose embeddings are close.
//!
//! Embeddings are closest exactly where a hit is most dangerous: for questions that differ in one
//! number, name or opposite. So two texts that share much of their wording must share all of it,
//! but for filler. Only a thorough rewording is left to the embedding, and it must keep every
//! figure, name and negation. It can still be fooled by a rewording that also changes the meaning.

use std::collections::BTreeSet;

use whorl_text::{is_negation, words};

/// Texts that share less than this of their words are a rewording.
const REWORDED_BELOW: f64 = 0.5;
const REWORDED_LENGTHS: std::ops::RangeInclusive<usize> = 3..=32;

/// `s` is what is left of "what's".
const FILLER: &[&str] = &[
    "a", "an", "the", "please", "kindly", "what", "which", "is", "are", "s", "do", "does",
];

/// Filler only before the question: "say hello" and "say thanks" ask for different things.
const OPENERS: &[&str] = &[
    "hi", "hello", "hey", "thanks", "tell", "me", "can", "could", "you",
];

pub fn may_be(first: &str, second: &str) -> bool {
    if figures(first) != figures(second) {
        return false;
    }
    let (a, b) = (content(first), content(second));
    if a == b {
        return !a.is_empty();
    }
    let shared = BTreeSet::from_iter(&a)
        .intersection(&BTreeSet::from_iter(&b))
        .count();
    let is_negated = |words: &[String]| words.iter().any(|word| is_negation(word));
    (shared as f64) < a.len().min(b.len()) as f64 * REWORDED_BELOW
        && [a.len(), b.len()]
            .iter()
            .all(|length| REWORDED_LENGTHS.contains(length))
        && is_negated(&a) == is_negated(&b)
        && names(first).eq(names(second))
}

fn content(text: &str) -> Vec<String> {
    let words = words(text)
        .into_iter()
        .filter(|word| !FILLER.contains(&word.as_str()));
    words
        .skip_while(|word| OPENERS.contains(&word.as_str()))
        .collect()
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
        .map(|token| token.trim_end_matches(['?', '!', '.', ',', '？', '。']))
}

/// Numbers, formulas, code and symbols such as `mW` or the `A` of a vitamin, in order and as they
/// are written.
fn figures(text: &str) -> Vec<&str> {
    let is_word = |token: &str| {
        token
            .chars()
            .all(|c| c.is_alphabetic() || matches!(c, '\'' | '’'))
    };
    let is_symbol = |at: usize, token: &str| match token.as_bytes() {
        [letter] => at > 0 && letter.is_ascii_uppercase() && *letter != b'I',
        [_, rest @ ..] => token.len() <= 3 && rest.iter().any(u8::is_ascii_uppercase),
        [] => false,
    };
    tokens(text)
        .enumerate()
        .filter(|(at, token)| !is_word(token) || is_symbol(*at, token))
        .map(|(_, token)| token)
        .collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).skip(1).filter(|token| {
        token.contains(char::is_uppercase) && token.split(['\'', '’']).next() != Some("I")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_punctuation_filler_and_a_thorough_rewording_pass() {
        assert!(may_be(
            "What is the capital of France?",
            "hi, tell me the capital of france please"
        ));
        assert!(may_be(
            "How long do refunds take?",
            "When will my money come back?"
        ));
    }

    #[test]
    fn near_identical_questions_with_different_answers_do_not() {
        for (first, second) in [
            (
                "What is the capital of Austria?",
                "What is the capital of Australia?",
            ),
            ("How do I enable backups?", "How do I disable backups?"),
            ("What is 2 + 2?", "What is 2 * 2?"),
            ("Is tea safe for dogs?", "Is tea not safe for dogs?"),
            ("Trains from Oslo to Bergen", "Trains from Bergen to Oslo"),
            ("Say hello in French", "Say thanks in French"),
            ("Convert one mW to watts", "Convert one MW to watts"),
            ("Foods rich in vitamin A", "Foods rich in vitamin"),
            ("When was Ada born?", "Where was Ada born?"),
            (
                "How long do refunds take?",
                "How long do refunds take for orders paid by gift card abroad?",
            ),
            (
                "How long do refunds take in Spain?",
                "When will my money come back from Italy?",
            ),
        ] {
            assert!(!may_be(first, second), "{first} / {second}");
        }
    }
}
