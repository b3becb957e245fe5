//! Finds banned terms, however they are spelt.
//!
//! A long word is still itself with other accents, or with look-alikes from another script. Short
//! words are often told apart by just those, such as `año` and `ano`, or the Russian `сор` and
//! `cop`.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use whorl_types::guardrails::Matching;

use crate::cursor::Cursor;
use crate::fold::{Fold, is_optional, is_voicing_mark, is_word, loose};

/// In letters and digits.
const SHORTEST_LOOSE_TERM: usize = 6;

pub struct Blocklist {
    /// Each term in its loose form, with the fully folded terms that have this form.
    terms: BTreeMap<String, Vec<String>>,
    matching: Matching,
}

impl Blocklist {
    pub fn new(listed: &[String], matching: Matching) -> Result<Self, String> {
        let mut terms = BTreeMap::<String, Vec<String>>::new();
        for term in listed.iter().map(|term| Fold::Full.all(term)) {
            terms
                .entry(term.chars().filter_map(loose).collect())
                .or_default()
                .push(term);
        }
        if terms.contains_key("") {
            return Err("one of `terms` is blank".into());
        }
        Ok(Self { terms, matching })
    }

    /// Leaves the cursor, which is in fully folded text, at the end of the longest term that starts
    /// there.
    pub fn recognise(&self, cursor: &mut Cursor) -> Option<()> {
        let by_words = self.matching == Matching::Word;
        let first = cursor.peek().filter(|c| !is_optional(*c))?;
        if by_words && is_word(first) && !cursor.starts_word() {
            return None;
        }
        let (mut reader, mut seen, mut found) = (*cursor, String::new(), None);
        while let Some(c) = reader.next_if(|_| true) {
            let Some(letter) = loose(c) else { continue };
            seen.push(letter);
            let next = self
                .terms
                .range::<str, _>((Included(seen.as_str()), Unbounded))
                .next();
            let Some((form, spellings)) = next.filter(|(form, _)| form.starts_with(&seen)) else {
                break;
            };
            if *form != seen {
                continue;
            }

            let mut end = reader;
            while end.next_if(is_optional).is_some() {}
            let goes_on = end.peek().is_some_and(is_voicing_mark)
                || by_words && is_word(c) && !end.ends_word();
            if !goes_on
                && spellings
                    .iter()
                    .any(|term| is_spelling_of(term, end.taken()))
            {
                (*cursor, found) = (end, Some(()));
            }
        }
        found
    }
}

/// `text` and `term` have the same loose form.
fn is_spelling_of(term: &str, text: &str) -> bool {
    let is_long = term
        .chars()
        .filter(|c| c.is_alphanumeric() && !is_optional(*c))
        .count()
        >= SHORTEST_LOOSE_TERM;
    let is_latin = |c: char| c.is_ascii() || ('\u{c0}'..='\u{24f}').contains(&c);
    // No language mixes scripts in one word, so that is a disguise.
    let mixes_scripts = text.contains(|c: char| c.is_ascii_alphabetic())
        && text.contains(|c: char| c.is_alphabetic() && !is_latin(c) && !is_optional(c));
    is_long || text == term || mixes_scripts
}
