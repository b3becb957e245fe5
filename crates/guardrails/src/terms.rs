//! Finds the longest of many exact terms. An ordered map takes no time to build, which matters
//! where an instance lives for a second, and it tells whether a tail could still become a term.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use whorl_types::guardrails::Matching;

use crate::cursor::Cursor;
use crate::fold::is_word;

/// Each folded term, with its label.
pub type Terms = BTreeMap<String, String>;

pub fn longest(terms: &Terms, matching: Matching, cursor: &mut Cursor) -> Option<String> {
    let is_joined = |left: Option<char>, right: &dyn Fn() -> Option<char>| {
        matching == Matching::Word && left.is_some_and(is_word) && right().is_some_and(is_word)
    };
    if is_joined(cursor.previous(), &|| cursor.peek()) {
        return None;
    }
    let (mut reader, mut found) = (*cursor, None);
    while reader.next_if(|_| true).is_some()
        && let Some((term, label)) = terms
            .range::<str, _>((Included(reader.taken()), Unbounded))
            .next()
        && let Some(rest) = term.strip_prefix(reader.taken())
    {
        let is_whole = rest
            .chars()
            .all(|wanted| reader.next_if(|c| c == wanted).is_some());
        if is_whole && !is_joined(term.chars().next_back(), &|| reader.peek()) {
            (*cursor, found) = (reader, Some(label));
        }
    }
    found.cloned()
}
