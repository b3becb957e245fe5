//! The checker that needs no model.
//!
//! A claim is supported when a sentence or two hold enough of its terms, and no number, unit, date,
//! name, negation or opposite speaks against it. It reads no meaning: it misses a free paraphrase,
//! and passes a false claim that rearranges the evidence's words or adds a little to a long truth.

mod conflict;
mod nearest;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use conflict::Grounds;
pub use nearest::nearest;
use whorl_ports::TimeSlice;
use whorl_types::answers::Verdict;

use super::ruling::Ruling;
use crate::clauses::{Clause, clauses, lacks_a_figure, roots};
use crate::index::{Excerpt, Index};
use crate::statements::Assertion;

/// A claim of up to this many terms has none to spare.
const SHORT: usize = 3;

/// Below this score, evidence is about something else, and contradicts nothing.
const RELATED: f64 = 0.5;

/// From this score a verdict needs no second opinion.
const SURE: f64 = 0.95;

/// What is left of the score of a claim that something speaks against.
const PENALTY: f64 = 0.25;

/// A ruling, and whether a model need not be asked as well.
pub struct Opinion {
    pub ruling: Ruling,
    pub is_sure: bool,
}

pub async fn check(
    assertion: &Assertion,
    index: &Index,
    threshold: f64,
    slice: &mut TimeSlice,
) -> Opinion {
    // Code, and a bare figure, are found as they stand or not at all.
    if assertion.is_code {
        return verbatim(index.find(&assertion.text, slice).await);
    }
    let claim = clauses(&assertion.text);
    let wanted = roots(&claim);
    if wanted.is_empty() {
        return verbatim(find_figures(&claim, index, slice).await);
    }

    let sentences = nearest(assertion, &claim, index, slice).await;
    let passages: Vec<_> = sentences
        .iter()
        .filter_map(|it| index.passage_of(&it.excerpt))
        .collect();

    let in_first = share(&wanted, sentences.iter().take(1).map(|it| &it.roots));
    let in_sentences = share(&wanted, sentences.iter().map(|it| &it.roots));
    let in_passages = share(&wanted, passages.iter().map(|it| &it.roots));
    let score = (in_first + in_sentences + in_passages) / 3.0;

    let grounds = Grounds {
        sentences: &sentences,
        passages: &passages,
    };
    let contradiction = if score >= RELATED {
        grounds.contradiction(&claim)
    } else {
        None
    };
    slice.yield_if_spent().await;

    let ruling = if let Some(sentence) = contradiction {
        Ruling {
            verdict: Verdict::Contradicted,
            score: score * PENALTY,
            excerpts: vec![sentence.excerpt.clone()],
        }
    } else if wanted.len() <= SHORT && in_passages < 1.0 || grounds.leave_a_gap(&claim) {
        Ruling::unsupported(score * PENALTY)
    } else if score < threshold {
        Ruling::unsupported(score)
    } else {
        let excerpts = sentences.iter().map(|it| it.excerpt.clone()).collect();
        Ruling {
            verdict: Verdict::Supported,
            score,
            excerpts,
        }
    };
    Opinion {
        is_sure: score >= SURE && ruling.verdict != Verdict::Unsupported,
        ruling,
    }
}

/// The share of the `wanted` roots that any of the `holders` has.
fn share<'a>(
    wanted: &BTreeSet<String>,
    holders: impl Iterator<Item = &'a BTreeSet<String>> + Clone,
) -> f64 {
    let held = wanted
        .iter()
        .filter(|root| holders.clone().any(|roots| roots.contains(*root)));
    held.count() as f64 / wanted.len() as f64
}

/// The first sentence that has all the figures of a claim.
async fn find_figures(claim: &[Clause], index: &Index, slice: &mut TimeSlice) -> Option<Excerpt> {
    if claim.is_empty() {
        return None;
    }
    for sentences in index.sentences.chunks(16) {
        if let Some(found) = sentences
            .iter()
            .find(|it| !lacks_a_figure(claim, &it.clauses))
        {
            return Some(found.excerpt.clone());
        }
        slice.yield_if_spent().await;
    }
    None
}

fn verbatim(found: Option<Excerpt>) -> Opinion {
    let ruling = match found {
        Some(excerpt) => Ruling {
            verdict: Verdict::Supported,
            score: 1.0,
            excerpts: vec![excerpt],
        },
        None => Ruling::unsupported(0.0),
    };
    Opinion {
        ruling,
        is_sure: false,
    }
}
