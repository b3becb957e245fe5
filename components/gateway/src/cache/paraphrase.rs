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
    "a", "an", "the", "please", "kindly", "hi", "hello", "hey", "thanks", "tell", "me", "what", "which", "is", "are",
    "s", "do", "does", "can", "could", "you",
];

pub fn may_be(first: &str, second: &str) -> bool {
    if figures(first) != figures(second) {
        return false;
    }
    let content = |text| words(text).into_iter().filter(|word| !FILLER.contains(&word.as_str())).collect::<Vec<_>>();
    let (a, b) = (content(first), content(second));
    if a == b {
        return !a.is_empty();
    }
    let shared = BTreeSet::from_iter(&a).intersection(&BTreeSet::from_iter(&b)).count();
    let is_negated = |words: &[String]| words.iter().any(|word| is_negation(word));
    (shared as f64) < a.len().min(b.len()) as f64 * REWORDED_BELOW
        && [a.len(), b.len()].iter().all(|length| REWORDED_LENGTHS.contains(length))
        && is_negated(&a) == is_negated(&b)
        && names(first).eq(names(second))
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().map(|token| token.trim_end_matches(['?', '!', '.', ',', '？', '。']))
}

/// Numbers, formulas and code, in order and as they are written.
fn figures(text: &str) -> Vec<&str> {
    let is_word = |token: &str| token.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '’'));
    tokens(text).filter(|token| !is_word(token)).collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    tokens(text)
        .skip(1)
        .filter(|token| token.contains(char::is_uppercase) && token.split(['\'', '’']).next() != Some("I"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_punctuation_filler_and_a_thorough_rewording_pass() {
        assert!(may_be("What is the capital of France?", "hi, tell me the capital of france please"));
        assert!(may_be("How long do refunds take?", "When will my money come back?"));
    }

    #[test]
    fn near_identical_questions_with_different_answers_do_not() {
        for (first, second) in [
            ("What is the capital of Austria?", "What is the capital of Australia?"),
            ("How do I enable backups?", "How do I disable backups?"),
            ("What is 2 + 2?", "What is 2 * 2?"),
            ("Is tea safe for dogs?", "Is tea not safe for dogs?"),
            ("Trains from Oslo to Bergen", "Trains from Bergen to Oslo"),
            ("When was Ada born?", "Where was Ada born?"),
            ("How long do refunds take?", "How long do refunds take for orders paid by gift card abroad?"),
            ("How long do refunds take in Spain?", "When will my money come back from Italy?"),
        ] {
            assert!(!may_be(first, second), "{first} / {second}");
        }
    }
}
