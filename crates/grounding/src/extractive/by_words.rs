//! Scores what can be quoted by the words that it shares with a query.

use std::collections::{BTreeMap, BTreeSet};

use whorl_text::Language;
use whorl_types::answers::Evidence;

use super::quotable::Quotable;

/// A further quotation must score this share of the best.
const WEAKEST_SHARE: f64 = 0.7;

/// A passage that holds no more than this of the question's terms is about something else.
const LEAST_COVERAGE: f64 = 0.3;

/// What a term counts that only the headings above a sentence have, or its lead.
const CONTEXT_SHARE: f64 = 0.8;

/// Only so many words of a query are taken to be mistyped, since each guess takes time.
const MOST_GUESSED_WORDS: usize = 16;

/// The terms of something that can be quoted.
pub struct Terms {
    own: BTreeSet<String>,
    /// Those of its passage's title and headings.
    headings: BTreeSet<String>,
    lead: BTreeSet<String>,
}

impl Terms {
    pub fn of(quotable: &Quotable) -> Self {
        Self {
            own: terms(&quotable.text),
            headings: terms(&quotable.evidence.hit.passage.context()),
            lead: terms(&quotable.lead),
        }
    }

    pub fn holds(&self, term: &str) -> bool {
        self.own.contains(term) || self.headings.contains(term) || self.lead.contains(term)
    }

    /// If a query names the section of the best quotation, another section is about another case.
    pub fn is_same_case(&self, best: &Self, query: &BTreeSet<String>) -> bool {
        best.headings
            .intersection(query)
            .all(|named| self.holds(named))
    }
}

fn terms(text: &str) -> BTreeSet<String> {
    BTreeSet::from_iter(Language::english().index_terms(text))
}

/// One term for each word of a query: that of the spelling which the evidence has, if it has any.
pub fn query_terms(query: &str, all: &[Terms]) -> BTreeSet<String> {
    let is_held = |term: &String| all.iter().any(|it| it.holds(term));
    let english = Language::english();
    let words = english.query_words(query).into_iter().enumerate();
    let terms = words.flat_map(|(at, word)| {
        let mut spellings = [&word.plain].into_iter().chain(&word.others);
        let held = spellings
            .find(|terms| !terms.is_empty() && terms.iter().all(is_held))
            .cloned();
        let guess = || {
            english
                .neighbours(&word.written)
                .into_iter()
                .find(is_held)
                .map(|term| vec![term])
        };
        held.or_else(|| (at < MOST_GUESSED_WORDS).then(guess).flatten())
            .unwrap_or_else(|| word.plain.clone())
    });
    terms.collect()
}

/// The places of those that answer, the best first. Rare terms count more, and so does a relevant
/// passage.
pub fn rank(
    query: &BTreeSet<String>,
    quotable: &[Quotable],
    all: &[Terms],
    min_similarity: f64,
) -> Vec<usize> {
    let weight = |term: &str| {
        let holding = all.iter().filter(|it| it.holds(term)).count();
        (all.len() as f64 / holding.max(1) as f64).ln_1p()
    };
    let weights = BTreeMap::from_iter(query.iter().map(|term| (term, weight(term))));
    let score = |(quotable, terms): (&Quotable, &Terms)| {
        let held = weights.iter().filter(|(term, _)| terms.holds(term));
        let counted = held.map(|(term, weight)| {
            weight
                * if terms.own.contains(*term) {
                    1.0
                } else {
                    CONTEXT_SHARE
                }
        });
        counted.sum::<f64>() * quotable.evidence.hit.breakdown.relevance.sqrt()
    };

    let mut scored = Vec::from_iter(quotable.iter().zip(all).map(score).enumerate());
    scored.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let is_about = |at: usize| {
        quotable
            .get(at)
            .is_some_and(|it| is_about(it.evidence, query, min_similarity))
    };
    let Some(&(_, top)) = scored.first().filter(|(at, _)| is_about(*at)) else {
        return Vec::new();
    };
    let good = scored
        .into_iter()
        .take_while(|(_, score)| *score >= top * WEAKEST_SHARE);
    good.map(|(at, _)| at).collect()
}

/// Whether a passage was found by its meaning, or holds enough of a query's terms.
fn is_about(
    Evidence { hit, .. }: &Evidence,
    query: &BTreeSet<String>,
    min_similarity: f64,
) -> bool {
    let own = terms(&format!("{}\n{}", hit.passage.context(), hit.passage.text));
    let held = query.intersection(&own).count();
    hit.breakdown.vector >= Some(min_similarity)
        || held as f64 > query.len() as f64 * LEAST_COVERAGE
}
