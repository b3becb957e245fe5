//! Stems and stop words by language.
//!
//! Stored indexes hold these terms, so a change to them needs a migration. A change to the guess
//! does not, since a namespace stores its language.

use std::collections::HashSet;

use rust_stemmers::{Algorithm, Stemmer};
use whatlang::{Lang, Script};

use crate::words::{is_stop_word, tokens, words};

const ENGLISH: &str = "en";

/// Each language with a stemmer: its ISO 639-1 code, and its names in two libraries.
const LANGUAGES: [(&str, Algorithm, Lang); 18] = [
    (ENGLISH, Algorithm::English, Lang::Eng),
    ("ar", Algorithm::Arabic, Lang::Ara),
    ("da", Algorithm::Danish, Lang::Dan),
    ("de", Algorithm::German, Lang::Deu),
    ("el", Algorithm::Greek, Lang::Ell),
    ("es", Algorithm::Spanish, Lang::Spa),
    ("fi", Algorithm::Finnish, Lang::Fin),
    ("fr", Algorithm::French, Lang::Fra),
    ("hu", Algorithm::Hungarian, Lang::Hun),
    ("it", Algorithm::Italian, Lang::Ita),
    ("nl", Algorithm::Dutch, Lang::Nld),
    ("no", Algorithm::Norwegian, Lang::Nob),
    ("pt", Algorithm::Portuguese, Lang::Por),
    ("ro", Algorithm::Romanian, Lang::Ron),
    ("ru", Algorithm::Russian, Lang::Rus),
    ("sv", Algorithm::Swedish, Lang::Swe),
    ("ta", Algorithm::Tamil, Lang::Tam),
    ("tr", Algorithm::Turkish, Lang::Tur),
];

/// Turns the texts of one language into the terms that are indexed and compared.
pub struct Language {
    stemmer: Option<Stemmer>,
    stop_words: StopWords,
}

enum StopWords {
    /// Whorl's own short list, which takes no time to set up.
    English,
    Listed(HashSet<String>),
}

impl Language {
    /// The code of whatever names no language, and shows none.
    pub const USUAL: &str = ENGLISH;

    /// The language with this ISO 639-1 code. One without a stemmer is matched by whole words.
    pub fn new(code: &str) -> Self {
        // Chinese and Japanese need no stemmer, and the words among them are mostly English.
        if matches!(code, ENGLISH | "zh" | "ja") {
            return Self::english();
        }

        let Some((_, algorithm, _)) = LANGUAGES.iter().find(|(known, ..)| *known == code) else {
            return Self {
                stemmer: None,
                stop_words: StopWords::Listed(HashSet::new()),
            };
        };
        let listed = stop_words::lookup(code).unwrap_or_default().join(" ");
        Self {
            stemmer: Some(Stemmer::create(*algorithm)),
            stop_words: StopWords::Listed(words(&listed).into_iter().collect()),
        }
    }

    /// The language of whatever names none.
    pub fn english() -> Self {
        Self {
            stemmer: Some(Stemmer::create(Algorithm::English)),
            stop_words: StopWords::English,
        }
    }

    /// The code of a sample's language, if that is clear. English's if it has no stemmer, and is
    /// not Chinese or Japanese.
    pub fn guess(sample: &str) -> Option<&'static str> {
        let detected = whatlang::detect(sample).filter(whatlang::Info::is_reliable)?;
        let known = LANGUAGES.iter().find(|(.., lang)| *lang == detected.lang());
        Some(match (detected.lang(), known) {
            (Lang::Cmn, _) => "zh",
            (Lang::Jpn, _) => "ja",
            (_, Some((code, ..))) => code,
            (_, None) => Self::USUAL,
        })
    }

    /// The stems of the words that carry meaning, in order.
    pub fn terms(&self, text: &str) -> Vec<String> {
        let words = tokens(text, true).into_iter();
        words.filter_map(|word| self.term(word)).collect()
    }

    /// The stem of one folded word, if it carries meaning.
    pub(crate) fn term(&self, word: String) -> Option<String> {
        let stem = (!self.is_stop_word(&word)).then(|| self.stem(word));
        stem.filter(|stem| !stem.is_empty())
    }

    fn is_stop_word(&self, word: &str) -> bool {
        match &self.stop_words {
            StopWords::English => is_stop_word(word),
            StopWords::Listed(listed) => listed.contains(word),
        }
    }

    fn stem(&self, word: String) -> String {
        match &self.stemmer {
            Some(stemmer) => stemmer.stem(&word).into_owned(),
            None => word,
        }
    }
}

/// Whether a text's beginning is clearly not English, by its script or by its words.
pub fn is_foreign(text: &str) -> bool {
    const SAMPLE_BYTES: usize = 1000;
    let sample = text
        .get(..text.floor_char_boundary(SAMPLE_BYTES))
        .unwrap_or_default();
    whatlang::detect(sample).is_some_and(|detected| {
        let is_sure = detected.is_reliable() || detected.script() != Script::Latin;
        is_sure && detected.lang() != Lang::Eng
    })
}

/// The terms of a text in English.
pub fn terms(text: &str) -> Vec<String> {
    Language::english().terms(text)
}

/// The stem of an English word in lower case.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_share_a_term_in_its_own_language() {
        assert_eq!(terms("The refunds were refunded"), ["refund", "refund"]);
        for (code, one, other) in [
            ("de", "die Häuser", "dem Haus"),
            ("fr", "les chevaux", "le cheval"),
            ("ru", "новый", "новая"),
        ] {
            let language = Language::new(code);
            assert_eq!(
                (language.terms(one).len(), language.terms(one)),
                (1, language.terms(other)),
                "{code}"
            );
        }
    }

    #[test]
    fn scripts_without_spaces_are_indexed_by_characters_and_their_pairs() {
        assert_eq!(
            Language::english()
                .terms("退款，東京タワーtowers")
                .join(" "),
            "退 退款 款 東 東京 京 京タ タ タワ ワ ワー ー tower"
        );
    }

    #[test]
    fn a_language_is_guessed_only_from_clear_signs() {
        assert_eq!(
            Language::guess("Die Erstattung wird nach der Prüfung auf das Konto überwiesen."),
            Some("de")
        );
        assert_eq!(
            Language::guess("El reembolso se envía a la cuenta con los datos del cliente."),
            Some("es")
        );
        for unclear in [
            "La Paz, Rio de Janeiro",
            "",
            "The refund is sent to the account.",
        ] {
            assert_eq!(Language::guess(unclear).unwrap_or("en"), "en", "{unclear}");
        }
    }
}
