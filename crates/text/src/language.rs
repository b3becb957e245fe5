//! Stems and stop words by language. Stored indexes hold these terms, so a change here needs a migration.

use std::collections::HashSet;

use rust_stemmers::{Algorithm, Stemmer};

use crate::terms::{is_stop_word, tokens, words};

const ENGLISH: &str = "en";

/// By ISO 639-1 code.
const STEMMERS: [(&str, Algorithm); 18] = [
    (ENGLISH, Algorithm::English),
    ("ar", Algorithm::Arabic),
    ("da", Algorithm::Danish),
    ("de", Algorithm::German),
    ("el", Algorithm::Greek),
    ("es", Algorithm::Spanish),
    ("fi", Algorithm::Finnish),
    ("fr", Algorithm::French),
    ("hu", Algorithm::Hungarian),
    ("it", Algorithm::Italian),
    ("nl", Algorithm::Dutch),
    ("no", Algorithm::Norwegian),
    ("pt", Algorithm::Portuguese),
    ("ro", Algorithm::Romanian),
    ("ru", Algorithm::Russian),
    ("sv", Algorithm::Swedish),
    ("ta", Algorithm::Tamil),
    ("tr", Algorithm::Turkish),
];

/// A guess needs this many different stop words, or English stays.
const LEAST_SIGNS: usize = 4;

pub struct Language {
    stemmer: Option<Stemmer>,
    is_english: bool,
    stop_words: HashSet<String>,
}

impl Language {
    /// A language without a stemmer is matched by whole words.
    pub fn new(code: &str) -> Self {
        let stemmer =
            STEMMERS.iter().find(|(known, _)| *known == code).map(|(_, algorithm)| Stemmer::create(*algorithm));
        let listed = stop_words::lookup(code).filter(|_| code != ENGLISH && stemmer.is_some()).unwrap_or_default();
        // Chinese and Japanese have no use for a stemmer, and the words among them are mostly English.
        match code {
            "zh" | "ja" => Self::new(ENGLISH),
            _ => Self {
                stemmer,
                is_english: code == ENGLISH,
                stop_words: words(&listed.join(" ")).into_iter().collect(),
            },
        }
    }

    pub fn english() -> Self {
        Self::new(ENGLISH)
    }

    /// The code of the language that has the most of its stop words in a sample.
    pub fn guess(sample: &str) -> &'static str {
        let sample = words(sample);
        let count = |code: &str| {
            let listed: HashSet<_> =
                words(&stop_words::lookup(code).unwrap_or_default().join(" ")).into_iter().collect();
            let found: Vec<_> =
                sample.iter().filter(|word| word.chars().nth(1).is_some() && listed.contains(*word)).collect();
            if code == ENGLISH || found.iter().collect::<HashSet<_>>().len() >= LEAST_SIGNS { found.len() } else { 0 }
        };
        STEMMERS.iter().rev().map(|(code, _)| *code).max_by_key(|code| count(code)).unwrap_or(ENGLISH)
    }

    /// The stems of the words that carry meaning, in order.
    pub fn terms(&self, text: &str) -> Vec<String> {
        let mut terms = tokens(text, true);
        terms.retain(|word| !(self.is_english && is_stop_word(word) || self.stop_words.contains(word)));
        let stem = |word: String| self.stemmer.as_ref().map(|stemmer| stemmer.stem(&word).into_owned()).unwrap_or(word);
        terms.into_iter().map(stem).filter(|term| !term.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_share_a_term_in_its_own_language() {
        for (code, one, other) in
            [("de", "die Häuser", "dem Haus"), ("fr", "les chevaux", "le cheval"), ("ru", "новый", "новая")]
        {
            let language = Language::new(code);
            assert_eq!((language.terms(one).len(), language.terms(one)), (1, language.terms(other)), "{code}");
        }
    }

    #[test]
    fn scripts_without_spaces_are_indexed_by_characters_and_their_pairs() {
        assert_eq!(
            Language::english().terms("退款，東京タワーtowers").join(" "),
            "退 退款 款 東 東京 京 京タ タ タワ ワ ワー ー tower"
        );
    }

    #[test]
    fn a_language_is_guessed_only_from_clear_signs() {
        assert_eq!(Language::guess("Die Erstattung wird nach der Prüfung auf das Konto überwiesen."), "de");
        assert_eq!(Language::guess("El reembolso se envía a la cuenta con los datos del cliente."), "es");
        for unclear in ["La Paz, Rio de Janeiro", "", "The refund is sent to the account."] {
            assert_eq!(Language::guess(unclear), "en", "{unclear}");
        }
    }
}
