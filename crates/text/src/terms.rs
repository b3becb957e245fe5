//! From text to the terms that are indexed and compared.
//!
//! Stored indexes hold these terms, so a change here needs a migration that rebuilds them.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::Language;

/// Anything longer is data, such as base64, and its beginning is enough to find it.
const LONGEST_WORD: usize = 64;

/// As English has them.
pub fn terms(text: &str) -> Vec<String> {
    Language::english().terms(text)
}

/// Every word in lower case, without accents, invisible characters or ASCII punctuation.
/// In a script without spaces, each character is one.
pub fn words(text: &str) -> Vec<String> {
    tokens(text, false)
}

/// The words, and perhaps each pair of neighbours in a script without spaces.
pub(crate) fn tokens(text: &str, with_pairs: bool) -> Vec<String> {
    let (folded, mut tokens) = (fold(text), Vec::new());
    let mut before: Option<char> = None;
    for part in folded.split_inclusive(is_unspaced) {
        let last = part.chars().next_back().filter(|c| is_unspaced(*c));
        let spaced = part.trim_end_matches(is_unspaced);
        let split = spaced
            .unicode_words()
            .flat_map(|word| word.split(|c: char| c.is_ascii_punctuation() || c.is_whitespace() || c == '’'));
        tokens.extend(split.filter(|word| !word.is_empty()).map(|word| word.chars().take(LONGEST_WORD).collect()));
        tokens.extend(before.zip(last).filter(|_| with_pairs && spaced.is_empty()).map(|(a, b)| format!("{a}{b}")));
        tokens.extend(last.map(String::from));
        before = last;
    }
    tokens
}

fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // The breve of `й` makes another letter, and no accent.
    let mut base = ' ';
    let is_kept =
        |c: &char| matches!((std::mem::replace(&mut base, *c), c), ('и' | 'И', '\u{306}')) || !is_ignorable(*c);
    text.nfkd().filter(is_kept).nfc().flat_map(char::to_lowercase).collect()
}

/// Han, kana, Hangul and Thai.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{e01}'..='\u{e4e}' | '\u{3041}'..='\u{30fa}' | 'ー' | '々'
            | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{323af}'
    )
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
