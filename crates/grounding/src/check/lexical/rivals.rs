//! The other lead-ins and headings of the evidence, which a claim may have put in the place of a
//! sentence's own.

use std::collections::BTreeSet;

use whorl_ports::TimeSlice;
use whorl_text::after_list_mark;

use super::in_context::{InContext, keys};
use crate::clauses::generic;
use crate::index::{Index, Match, Sentence};
use crate::statements::{is_finished, leads_in};

/// How many lead-ins are looked at, and how many passages' headings.
const SHORTLIST: usize = 32;

/// A lead-in of up to this many keys is a label, such as "Pros:".
const LABEL: usize = 2;

/// Two are alike if one has this share of the other's keys.
const ALIKE: f64 = 0.5;

/// A claim repeats a lead-in if it has this share of its keys.
const REPEATED: f64 = 0.8;

/// It ignores one up to this share.
const IGNORED: f64 = 0.5;

/// In bytes, with the space after it.
const LONGEST_LIST_MARK: usize = 8;

type Keys = BTreeSet<String>;

/// The keys of each.
pub struct Rivals(BTreeSet<Keys>);

impl Rivals {
    /// Those that share the most with a claim, and the headings of the first passages.
    pub async fn among(matches: &[Match<'_>], index: &Index, slice: &mut TimeSlice) -> Self {
        let mut best = Vec::<&Match>::new();
        let consider = |candidate| {
            let &Match {
                sentence,
                shared_roots,
            } = candidate;
            let place = best.partition_point(|it| it.shared_roots >= shared_roots);
            if place < SHORTLIST && names_what_follows(sentence, index) {
                best.insert(place, candidate);
                best.truncate(SHORTLIST);
            }
        };
        slice.for_each(matches, consider).await;

        let passages = index.passages.iter().take(SHORTLIST);
        let carried = passages.flat_map(|it| it.headings.iter().chain(&it.lead_in));
        let mut texts = BTreeSet::from_iter(carried.map(String::as_str));
        texts.extend(best.iter().map(|it| index.text(&it.sentence.excerpt)));

        let mut all = BTreeSet::new();
        slice.for_each(texts, |text| all.extend([keys(text)])).await;
        Self(all)
    }

    /// Whether a claim has words that only one of them gives, and not those above its `sentence`.
    pub fn is_one_named(&self, claim: &Keys, sentence: &InContext) -> bool {
        let (said, held) = (claim - &keys(&sentence.text), sentence.keys_above());
        let is_borrowed =
            |key: &String| said.contains(key) && !held.contains(key) && !generic::has(key);
        let own = Vec::from_iter(sentence.lead_ins.iter().map(|it| keys(it)));

        // "Free includes" for "Pro includes".
        let takes_the_place_of = |rival: &Keys, own: &Keys| {
            let apart = own - rival;
            let are_labels = sentence.is_item && own.len().max(rival.len()) <= LABEL;
            let are_alike = share(own, rival).max(share(rival, own)) >= ALIKE;
            (are_labels || are_alike) && !apart.is_empty() && apart.is_disjoint(&said)
        };
        // After a whole statement, a list may be the one before it going on.
        let nearest = sentence.lead_ins.first().filter(|it| !is_finished(it));
        let ignores_its_own =
            sentence.is_item && nearest.is_some_and(|it| share(&keys(it), &said) <= IGNORED);

        let mut named = self.0.iter().filter(|it| it.iter().any(is_borrowed));
        named.any(|rival| {
            let is_repeated = rival.len() > 1 && share(rival, claim) >= REPEATED;
            ignores_its_own && is_repeated || own.iter().any(|own| takes_the_place_of(rival, own))
        })
    }
}

/// Whether it is a heading, a sentence that ends with a colon, or a line by itself above a list.
pub fn names_what_follows(sentence: &Sentence, index: &Index) -> bool {
    let Sentence { excerpt, .. } = sentence;
    let text = index.text(excerpt);
    let whole = index.passage_of(excerpt).map_or("", |it| &it.text);
    let before = whole.get(..excerpt.bytes.start).unwrap_or_default();
    let after = whole
        .get(excerpt.bytes.end..)
        .unwrap_or_default()
        .trim_start();

    let is_a_line = (before.is_empty() || before.ends_with('\n')) && !is_finished(text);
    let next = after.get(..after.floor_char_boundary(LONGEST_LIST_MARK));
    text.starts_with('#') || leads_in(text) || is_a_line && next.and_then(after_list_mark).is_some()
}

fn share(of: &Keys, within: &Keys) -> f64 {
    of.intersection(within).count() as f64 / of.len().max(1) as f64
}
