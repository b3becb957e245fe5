//! From text to the terms that are indexed and compared.
//!
//! Stored indexes hold these terms, so a change here needs a migration that rebuilds them.
//! Stems and stop words are English. Chinese and Japanese are split into single characters.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Anything longer is data, such as base64, and its beginning is enough to find it.
const LONGEST_WORD: usize = 64;

/// The stems of the words that carry meaning, in order.
pub fn terms(text: &str) -> Vec<String> {
    words(text).iter().filter(|word| !is_stop_word(word)).map(|word| stem(word)).collect()
}

/// Every word in lower case, without accents, invisible characters or ASCII punctuation.
pub fn words(text: &str) -> Vec<String> {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkd().filter(|c| !is_ignorable(*c)).nfc().flat_map(char::to_lowercase).collect()
    };
    folded
        .unicode_words()
        .flat_map(|word| word.split(|c: char| c.is_ascii_punctuation() || c.is_whitespace() || c == '’'))
        .filter(|word| !word.is_empty())
        .map(|word| word.chars().take(LONGEST_WORD).collect())
        .collect()
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// `t` is what is left of "n't".
pub fn is_negation(word: &str) -> bool {
    matches!(word, "no" | "non" | "not" | "never" | "cannot" | "none" | "neither" | "nor" | "without" | "t")
}

/// Latin accents, the soft hyphen, zero-width characters and the byte order mark.
fn is_ignorable(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// Function words, and what is left of contractions. "May" and "us" stay: a month and a country.
#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "am" | "an" | "and" | "are" | "as" | "at" | "be" | "been" | "but" | "by" | "can"
            | "could" | "did" | "do" | "does" | "for" | "from" | "had" | "has" | "have" | "how" | "i"
            | "if" | "in" | "into" | "is" | "it" | "its" | "ll" | "me" | "my" | "no" | "not" | "of"
            | "on" | "or" | "our" | "s" | "should" | "such" | "that" | "the" | "their" | "then"
            | "there" | "these" | "they" | "this" | "to" | "ve" | "was" | "we" | "were" | "what"
            | "when" | "where" | "which" | "who" | "why" | "will" | "with" | "would" | "you" | "your"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_share_a_term() {
        assert_eq!(terms("The refunds were refunded"), ["refund", "refund"]);
    }

    #[test]
    fn accents_case_and_unicode_forms_do_not_matter() {
        for spelling in ["café", "cafe\u{301}", "CAFÉ", "ｃａｆｅ", "ca\u{ad}fe"] {
            assert_eq!(terms(spelling), ["cafe"], "{spelling}");
        }
    }

    #[test]
    fn search_operators_are_only_separators() {
        assert_eq!(words(r#"title:"red" NEAR(x*) -y ^z"#), ["title", "red", "near", "x", "y", "z"]);
    }
}
