//! A sentence, of an answer or of the evidence, read with what stands above it.

use std::collections::BTreeSet;

use whorl_text::{is_negation, is_stop_word, words};

use crate::clauses::{Clause, clauses, roots};
use crate::index::{Excerpt, Index};
use crate::statements::Assertion;

/// A lead-in that ends in a condition says when its items hold, and denies none of them.
const CONDITIONS: &[&str] = &["if", "when", "unless", "because"];

/// At the end of a lead-in, these deny its items as "not" does.
const DENIALS: &[&str] = &["avoid", "except", "excluding"];

/// They may stand between a denial and its items: "Do not ever do any of the following:".
const FILLERS: &[&str] = &["any", "ever", "following", "things", "doing"];

/// A lead-in with one of these sets its items apart, and names no verb to deny.
#[rustfmt::skip]
const EXCLUSIONS: &[&str] = &[
    "exclusion", "exclusions", "excluded", "excludes", "exclude", "exceptions", "prohibited",
    "forbidden", "banned", "unsupported", "ineligible", "unavailable",
];

/// A sentence with its lead-ins and headings, the nearest first.
pub struct InContext {
    pub text: String,
    pub lead_ins: Vec<String>,
    pub is_item: bool,
}

/// A lead-in and its sentence, as one.
pub struct Joined {
    pub clauses: Vec<Clause>,
    /// The place of the clause that has words of both.
    seam: usize,
}

impl Joined {
    pub fn seam(&self) -> Option<&Clause> {
        self.clauses.get(self.seam)
    }
}

impl InContext {
    pub fn of_claim(assertion: &Assertion) -> Self {
        Self {
            text: assertion.item.as_ref().unwrap_or(&assertion.text).clone(),
            lead_ins: assertion.lead_ins.clone(),
            is_item: !assertion.lead_ins.is_empty(),
        }
    }

    pub fn of_evidence(sentence: &Excerpt, index: &Index) -> Self {
        let text = index.text(sentence).to_owned();
        let Some(passage) = index.passage_of(sentence) else {
            return Self {
                text,
                lead_ins: Vec::new(),
                is_item: false,
            };
        };

        let above = passage.above(sentence);
        let written = above
            .lead_ins
            .into_iter()
            .filter_map(|it| passage.text.get(it));
        let earlier = passage.lead_in.as_deref().filter(|_| above.is_list_cut);
        let headings = passage.headings.iter().rev().map(String::as_str);
        Self {
            text,
            lead_ins: written
                .chain(earlier)
                .chain(headings)
                .map(str::to_owned)
                .collect(),
            is_item: above.is_item,
        }
    }

    /// For a model to read.
    pub fn as_one_text(&self) -> String {
        let above = self.lead_ins.iter().rev();
        let mut parts = Vec::from_iter(above.map(|it| it.trim_matches(['#', '*', ':', ' '])));
        parts.dedup();
        parts.push(&self.text);
        parts.join(": ")
    }

    pub fn keys_above(&self) -> BTreeSet<String> {
        self.lead_ins.iter().flat_map(|it| keys(it)).collect()
    }

    pub fn all_keys(&self) -> BTreeSet<String> {
        &self.keys_above() | &keys(&self.text)
    }

    /// Whether it is an item under "Exclusions:" or the like.
    pub fn is_excluded(&self) -> bool {
        let nearest = self.lead_ins.first().filter(|_| self.is_item);
        nearest.is_some_and(|it| has_any(it, |word| EXCLUSIONS.contains(&word)))
    }

    /// Whether it, or anything above it, denies or excludes something.
    pub fn has_a_negation(&self) -> bool {
        let is_negative =
            |word: &str| is_negation(word) || DENIALS.contains(&word) || EXCLUSIONS.contains(&word);
        let mut texts = self.lead_ins.iter().chain([&self.text]);
        texts.any(|it| has_any(it, is_negative))
    }

    /// With the nearest lead-in that denies something, if one does.
    pub fn with_denial(&self) -> Option<Joined> {
        self.with_lead_in_on(&BTreeSet::new())
    }

    /// The same, unless a nearer lead-in has any of these keys.
    pub fn with_lead_in_on(&self, topics: &BTreeSet<String>) -> Option<Joined> {
        let (lead_in, denial) = self.lead_ins.iter().find_map(|lead_in| {
            let denial = self.denial_in(lead_in);
            (denial.is_some() || !keys(lead_in).is_disjoint(topics)).then_some((lead_in, denial))
        })?;

        let mut own = clauses(&self.text).into_iter();
        let first = own.next()?;
        let mut joined = clauses(lead_in);
        let mut seam = joined.pop().unwrap_or_default();
        seam.terms.extend(first.terms);
        seam.excluded.extend(first.excluded);
        seam.is_negative = denial.is_some() || first.is_negative;
        seam.negated = denial.into_iter().chain(first.negated).collect();
        seam.quantities = first.quantities;

        let place = joined.len();
        joined.extend([seam].into_iter().chain(own));
        Some(Joined {
            clauses: joined,
            seam: place,
        })
    }

    /// The term that a lead-in denies of this sentence: "cover" in "We do not cover:", and the
    /// item's first in "Do not:".
    fn denial_in(&self, lead_in: &str) -> Option<String> {
        let last_part = words(lead_in.rsplit(',').next()?);
        if last_part.iter().any(|it| CONDITIONS.contains(&it.as_str())) {
            return None;
        }

        let is_filler = |word: &str| is_stop_word(word) || FILLERS.contains(&word);
        let last = last_part
            .iter()
            .rfind(|it| is_negation(it) || !is_filler(it))?;
        let own_terms = Vec::from_iter(clauses(&self.text).into_iter().flat_map(|it| it.terms));
        if is_negation(last) || DENIALS.contains(&last.as_str()) {
            return own_terms.into_iter().next().filter(|_| self.is_item);
        }

        // A sentence that has the term itself says for itself whether it holds.
        let denied = clauses(lead_in).pop()?.negated.into_iter().next()?;
        (last_part.iter().any(|it| is_negation(it)) && !own_terms.contains(&denied))
            .then_some(denied)
    }
}

/// The roots and the figures of a text. Either can be what sets two lists or columns apart.
pub fn keys(text: &str) -> BTreeSet<String> {
    let is_a_figure = |word: &String| word.starts_with(|c: char| c.is_ascii_digit());
    let mut keys = roots(&clauses(text));
    keys.extend(words(text).into_iter().filter(is_a_figure));
    keys
}

fn has_any(text: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    words(text).iter().any(|word| is_wanted(word))
}
