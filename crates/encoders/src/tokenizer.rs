//! From a text to the ids of its tokens. What looks like one of a model's own marks stays text.

use std::borrow::Cow;

use icu_properties::props::{GeneralCategory, Ideographic};
use icu_properties::{CodePointMapData, CodePointSetData};
use rten_text::models::{Bpe, BpeOptions, Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer, Split};
use whorl_weights::Vocabulary;

/// No more of a text is looked at, so that one without words takes no long time.
const MOST_BYTES: usize = 16 << 10;

/// Merging a word's bytes takes the square of its length.
const LONGEST_MERGED: usize = 128;

const UNKNOWN: u32 = 100;

/// The first tokens of a text.
pub struct Tokens {
    pub ids: Vec<u32>,
    /// Whether it has more.
    pub is_cut: bool,
}

impl Tokens {
    fn first(most: usize, text: &str, mut ids: impl Iterator<Item = u32>) -> Self {
        Self {
            ids: ids.by_ref().take(most).collect(),
            is_cut: ids.next().is_some() || text.len() > MOST_BYTES,
        }
    }
}

/// BERT's, in lower case and without accents.
pub struct WordPieces(pub Vocabulary);

impl WordPieces {
    pub const START: u32 = 101;
    pub const END: u32 = 102;

    /// Up to `most` tokens of each text.
    pub fn encode(&self, texts: &[String], most: usize) -> Vec<Tokens> {
        let folding = normalizers::Bert::new(BertOptions {
            lowercase: true,
            strip_accents: true,
        });
        let fold = |text: &String| {
            folding
                .normalize(&clean(beginning(text, MOST_BYTES)))
                .unwrap_or_default()
                .0
        };
        let folded = Vec::from_iter(texts.iter().map(fold));
        let model = self.model_for(&folded);

        // The library keeps the known beginning of an unknown word, and BERT does not.
        let pieces = |word| match model.encode(word) {
            Ok(pieces) if !pieces.contains(&UNKNOWN) => pieces,
            _ => vec![UNKNOWN],
        };
        let encoded = texts.iter().zip(&folded).map(|(text, folded)| {
            let words = pre_tokenizers::Bert::new()
                .pre_tokenize(folded)
                .unwrap_or_default();
            Tokens::first(most, text, words.into_iter().flat_map(pieces))
        });
        encoded.collect()
    }

    /// With only the pieces whose pairs of bytes all occur in the texts. To hash all 30,522 would
    /// take a new instance twice as long as to embed its question.
    fn model_for(&self, folded: &[String]) -> WordPiece {
        fn pairs(text: &str) -> impl Iterator<Item = usize> {
            text.as_bytes()
                .array_windows()
                .map(|pair| u16::from_le_bytes(*pair).into())
        }

        let mut occurs = vec![false; 1 << u16::BITS];
        for pair in folded.iter().flat_map(|text| pairs(text)) {
            occurs.get_mut(pair).into_iter().for_each(|it| *it = true);
        }
        let may_occur = |(piece, _): &(&str, u32)| {
            pairs(piece.strip_prefix("##").unwrap_or(piece))
                .all(|pair| occurs.get(pair) == Some(&true))
        };
        let pieces = numbered(&self.0)
            .filter(may_occur)
            .chain([("[UNK]", UNKNOWN)]);
        let ids = pieces.map(|(piece, id)| (piece.to_owned(), id)).collect();
        WordPiece::from_vocab(ids, WordPieceOptions::default())
    }
}

/// The two steps of BERT's normaliser that the library's lacks: what cannot be seen is dropped, and
/// an ideograph is a word.
fn clean(text: &str) -> String {
    use GeneralCategory::{Control, Format, PrivateUse};

    let (categories, ideographs) = (
        CodePointMapData::new(),
        CodePointSetData::new::<Ideographic>(),
    );
    let mut cleaned = String::with_capacity(text.len());
    for c in text.chars() {
        match categories.get(c) {
            _ if c.is_whitespace() => cleaned.push(' '),
            Control | Format | PrivateUse => {}
            _ if c == char::REPLACEMENT_CHARACTER => {}
            _ if ideographs.contains(c) => cleaned.extend([' ', c, ' ']),
            _ => cleaned.push(c),
        }
    }
    cleaned
}

/// RoBERTa's, which can spell any bytes.
pub struct BytePairs {
    words: Split,
    pairs: Bpe,
}

impl BytePairs {
    pub const START: u32 = 0;
    pub const END: u32 = 2;

    /// Nothing if a merge names what is no token.
    pub fn new(vocabulary: &Vocabulary) -> Option<Self> {
        let merges = vocabulary
            .merges
            .lines()
            .filter_map(|line| line.split_once(' '));
        let merges = Vec::from_iter(merges.map(|(a, b)| (Cow::from(a), Cow::from(b))));
        let options = BpeOptions {
            merges: &merges,
            vocab: Some(
                numbered(vocabulary)
                    .map(|(token, id)| (token.to_owned(), id))
                    .collect(),
            ),
            ..BpeOptions::default()
        };
        Some(Self {
            words: Split::gpt2(),
            pairs: Bpe::new(options).ok()?,
        })
    }

    pub fn encode(&self, text: &str, most: usize) -> Tokens {
        let words = self
            .words
            .pre_tokenize(beginning(text, MOST_BYTES))
            .unwrap_or_default();
        let parts = words.into_iter().flat_map(|mut rest| {
            std::iter::from_fn(move || {
                let part = beginning(rest, LONGEST_MERGED);
                rest = rest.strip_prefix(part).filter(|_| !part.is_empty())?;
                Some(part)
            })
        });
        Tokens::first(
            most,
            text,
            parts.flat_map(|part| self.pairs.encode(part).unwrap_or_default()),
        )
    }
}

fn numbered(vocabulary: &Vocabulary) -> impl Iterator<Item = (&str, u32)> {
    vocabulary.tokens.lines().zip(0..)
}

fn beginning(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WORDS: [&str; 9] = ["cafe", "##s", "[", "]", "sep", "茶", "refund", "a", "##a"];
    const FIRST: u32 = WordPieces::END + 1;

    fn encode(text: &str, most: usize) -> Tokens {
        let unused = String::from_iter((0..UNKNOWN).map(|id| format!("[unused{id}]\n")));
        let tokens = format!("{unused}[UNK]\n[CLS]\n[SEP]\n{}", WORDS.join("\n"));
        WordPieces(Vocabulary {
            tokens,
            merges: String::new(),
        })
        .encode(&[text.into()], most)
        .remove(0)
    }

    fn pieces(text: &str) -> Vec<&'static str> {
        let name = |id: u32| id.checked_sub(FIRST).map_or("?", |at| WORDS[at as usize]);
        encode(text, 99).ids.into_iter().map(name).collect()
    }

    #[test]
    fn a_text_is_read_as_bert_reads_it_and_a_mark_in_it_is_text() {
        assert_eq!(
            pieces("CAFÉS\u{a0}re\u{ad}fund\0"),
            ["cafe", "##s", "refund"]
        );
        assert_eq!(pieces("a茶茶 refund🙂"), ["a", "茶", "茶", "?"]);
        assert_eq!(pieces("[SEP]"), ["[", "sep", "]"]);
    }

    #[test]
    fn a_text_is_cut_only_if_it_has_more_tokens() {
        assert!(!encode("cafes a ", 3).is_cut);
        assert!(encode("cafes a a", 3).is_cut);
        assert!(encode(&(" ".repeat(MOST_BYTES) + "a"), 3).is_cut);
    }

    proptest! {
        #![proptest_config(whorl_testing::seeded(256))]

        #[test]
        fn any_text_gives_known_ids_and_no_marks(text in "(\\PC|\\pC|a|#){0,200}") {
            let ids = encode(&text, 50).ids;
            prop_assert!(ids.len() <= 50);
            prop_assert!(ids.iter().all(|id| *id == UNKNOWN || *id >= FIRST));
        }
    }
}
