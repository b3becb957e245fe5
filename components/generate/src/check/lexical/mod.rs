//! The checker that needs no model.
//!
//! A claim is supported when a sentence or two hold enough of its terms, and no number, unit, date, name, negation
//! or opposite speaks against it. It reads no meaning: it misses a free paraphrase, and passes a false claim that
//! rearranges the evidence's words or adds a little to a long true one.

pub mod clause;
mod conflict;
mod opposites;
mod quantity;
#[cfg(test)]
mod tests;
mod tokens;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use clause::{Clause, clauses};
use conflict::Grounds;
pub use conflict::lacks_a_figure;
use whorl_types::answers::Verdict;

use super::Ruling;
use super::source::{Sentence, Source, roots};
use crate::claims::Assertion;

/// A claim of up to this many terms has none to spare.
const SHORT: usize = 3;

/// Below this score, evidence is about something else, and contradicts nothing.
const RELATED: f64 = 0.5;

/// From this score a verdict needs no second opinion.
const SURE: f64 = 0.95;

/// What is left of the score of a claim that something speaks against.
const PENALTY: f64 = 0.25;

/// The sentence that is most about a claim, and the one that adds the most to it.
pub fn nearest<'a>(assertion: &Assertion, claim: &[Clause], source: &'a Source) -> Vec<&'a Sentence> {
    let is_cited = |it: &Sentence| {
        source.passages.get(it.span.passage).is_some_and(|passage| assertion.cited.contains(&passage.marker))
    };
    let wanted = roots(claim);
    let mut candidates = source.holding(&wanted);
    let most = candidates.iter().map(|(_, count)| *count).max();
    let has_figures = |it: &Sentence| !lacks_a_figure(claim, it.clauses.iter());
    // Among equals, the one with its figures, and then the one that says the least besides. Markers only break ties.
    let best = candidates.iter().filter(|(_, count)| Some(*count) == most).take(64).map(|(it, _)| *it);
    let Some(first) = best.min_by_key(|it| (!has_figures(it), it.roots.len(), !is_cited(it))) else {
        return Vec::new();
    };
    let adds = |(it, count): &(&Sentence, usize)| {
        let figures =
            usize::from(!has_figures(first) && !lacks_a_figure(claim, first.clauses.iter().chain(&it.clauses)));
        (
            wanted.iter().filter(|root| !first.roots.contains(*root) && it.roots.contains(*root)).count() + figures,
            *count,
            is_cited(it),
        )
    };
    candidates.sort_by_key(|(it, count)| {
        Reverse((wanted.difference(&first.roots).any(|root| it.roots.contains(root)), *count))
    });
    let second = candidates.iter().take(64).min_by_key(|it| Reverse(adds(it))).filter(|it| adds(it).0 > 0);
    [first].into_iter().chain(second.map(|(it, _)| *it)).collect()
}

/// Also says whether it is sure.
pub fn check(assertion: &Assertion, source: &Source, threshold: f64) -> (Ruling, bool) {
    let claim = clauses(&assertion.text);
    let wanted = roots(&claim);
    // Code, and a bare figure, are found as they stand or not at all.
    if assertion.is_code || wanted.is_empty() {
        return (verbatim(assertion, &claim, source), false);
    }
    let sentences = nearest(assertion, &claim, source);
    let passages: Vec<_> = sentences.iter().filter_map(|it| source.passages.get(it.span.passage)).collect();
    let share = |holders: Vec<&BTreeSet<String>>| {
        wanted.iter().filter(|root| holders.iter().any(|roots| roots.contains(*root))).count() as f64
            / wanted.len() as f64
    };
    let own: Vec<_> = sentences.iter().map(|it| &it.roots).collect();
    let in_passages = share(passages.iter().map(|it| &it.roots).collect());
    let score = (share(own.iter().copied().take(1).collect()) + share(own) + in_passages) / 3.0;

    let grounds = Grounds { sentences: &sentences, passages: &passages };
    let contradiction = conflict::contradiction(&claim, &grounds).filter(|_| score >= RELATED);
    let has_gap = conflict::has_gap(&claim, &grounds) || wanted.len() <= SHORT && in_passages < 1.0;
    let ruling = match contradiction {
        Some(sentence) => {
            Ruling { verdict: Verdict::Contradicted, score: score * PENALTY, spans: vec![sentence.span.clone()] }
        }
        None if has_gap => Ruling { score: score * PENALTY, ..Ruling::NONE },
        None if score < threshold => Ruling { score, ..Ruling::NONE },
        None => {
            Ruling { verdict: Verdict::Supported, score, spans: sentences.iter().map(|it| it.span.clone()).collect() }
        }
    };
    let is_sure = score >= SURE && ruling.verdict != Verdict::Unsupported;
    (ruling, is_sure)
}

fn verbatim(assertion: &Assertion, claim: &[Clause], source: &Source) -> Ruling {
    let has_figures = |it: &&Sentence| !claim.is_empty() && !lacks_a_figure(claim, it.clauses.iter());
    let found = if assertion.is_code {
        source.find(&assertion.text)
    } else {
        source.sentences.iter().find(has_figures).map(|it| it.span.clone())
    };
    found.map_or(Ruling::NONE, |span| Ruling { verdict: Verdict::Supported, score: 1.0, spans: vec![span] })
}
