//! Reads a claim beside the evidence, with no model.
//!
//! It finds the nearest sentences, measures how much of the claim they hold, and looks for what
//! speaks against it. It reads no meaning: it misses a free paraphrase, and passes a false claim
//! that rearranges the evidence's words or adds a little to a long truth.

mod cell;
mod changes;
mod conflict;
mod grounds;
mod in_context;
#[cfg(test)]
mod layout_tests;
mod listed;
mod nearest;
mod placement;
mod rivals;
mod row;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use grounds::Grounds;
use in_context::InContext;
pub(super) use nearest::nearest;
use whorl_ports::TimeSlice;

use super::reading::{Objection, Reading};
use super::{literals, versions};
use crate::clauses::{Clause, clauses, lacks_a_figure, root, roots};
use crate::index::{Excerpt, Index, Sentence};
use crate::statements::Assertion;

/// A claim of up to this many telling terms has none to spare.
const SHORT: usize = 3;

/// All that the words tell of an assertion in prose.
pub async fn read(assertion: &Assertion, index: &Index, slice: &mut TimeSlice) -> Reading {
    let claim = clauses(&assertion.text);
    if let Some(excerpts) = listed::find(assertion, &claim, index, slice).await {
        return Reading {
            coverage: 1.0,
            phrasing: 1.0,
            objection: None,
            claim: assertion.text.clone(),
            premise: excerpts.each_ref().map(|it| index.text(it)).join(" "),
            excerpts: excerpts.into(),
        };
    }

    let wanted = telling(&claim);
    let mut sentences = nearest(assertion, &claim, index, slice).await;
    if sentences.is_empty() {
        sentences.extend(last_resort(assertion, &claim, index, slice).await);
    }
    let misreading = match table::settle(assertion, &mut sentences, index, slice).await {
        None => placement::settle(assertion, &mut sentences, index, slice).await,
        of_a_row => of_a_row,
    };
    let grounds = Grounds { sentences, index };

    // A claim that is only a figure is held by any sentence that has it.
    let (coverage, phrasing) = if wanted.is_empty() {
        let is_held = f64::from(!claim.is_empty() && !grounds.lack_a_figure(&claim));
        (is_held, is_held)
    } else {
        let held = wanted.intersection(&grounds.roots(usize::MAX)).count();
        (
            held as f64 / wanted.len() as f64,
            phrasing(&claim, &grounds),
        )
    };
    slice.yield_if_spent().await;

    // The model too would take each half from another sentence, so it is shown only one.
    let is_pieced = is_pieced_together(&claim, &wanted, &grounds)
        || changes::swaps_a_version(&assertion.text, &grounds);
    let objection = objection(assertion, &claim, &grounds, slice).await;
    let reading = Reading {
        coverage,
        phrasing,
        objection: match objection {
            None | Some(Objection::Hint) if is_pieced => Some(Objection::Doubt),
            graver => graver,
        },
        claim: for_a_model(assertion),
        premise: grounds.premise(if is_pieced { 1 } else { usize::MAX }, &roots(&claim)),
        excerpts: grounds
            .sentences
            .iter()
            .map(|it| it.excerpt.clone())
            .collect(),
    };
    match misreading {
        Some(misreading) => misreading.mark(reading),
        None => reading,
    }
}

/// A claim has a sentence's words, but not what its lead-in, heading or column makes of them.
struct Misreading {
    sentence: Excerpt,
    /// The sentence with those, as one text for a model.
    premise: String,
    /// The claim with its own.
    claim: String,
    /// Both are about the same thing, and differ in nothing else.
    is_plain: bool,
}

impl Misreading {
    fn mark(self, reading: Reading) -> Reading {
        let objection = match reading.objection {
            _ if self.is_plain => Some(Objection::Contradiction(self.sentence.clone())),
            None | Some(Objection::Hint) => Some(Objection::Doubt),
            graver => graver,
        };
        Reading {
            objection,
            claim: self.claim,
            premise: self.premise,
            excerpts: vec![self.sentence],
            ..reading
        }
    }
}

/// An item under "Never:" says the reverse of what it says by itself.
fn for_a_model(assertion: &Assertion) -> String {
    let in_context = InContext::of_claim(assertion);
    match in_context.with_denial() {
        Some(_) => in_context.as_one_text(),
        None => assertion.text.clone(),
    }
}

/// The roots of the terms that say something, or of all if none does.
fn telling(claim: &[Clause]) -> BTreeSet<String> {
    let terms = claim
        .iter()
        .flat_map(|own| own.terms.iter().filter(|term| own.tells_with(term)));
    let telling = BTreeSet::from_iter(terms.map(|term| root(term).to_owned()));
    if telling.is_empty() {
        roots(claim)
    } else {
        telling
    }
}

fn is_short(claim: &[Clause]) -> bool {
    claim.len() == 1 && telling(claim).len() <= SHORT
}

/// Whether a claim has its few words, or a name, from sentences about different things.
fn is_pieced_together(claim: &[Clause], wanted: &BTreeSet<String>, grounds: &Grounds) -> bool {
    let is_scattered = is_short(claim) && !wanted.is_subset(&grounds.roots(1));
    grounds.are_apart() && (is_scattered || changes::swaps_a_name(claim, grounds))
}

/// For a claim that shares no word with the evidence: the first sentence with its figures, in a
/// passage that it cites if it cites any.
async fn last_resort<'a>(
    assertion: &Assertion,
    claim: &[Clause],
    index: &'a Index,
    slice: &mut TimeSlice,
) -> Option<&'a Sentence> {
    let mut first = None;
    for sentences in index.sentences.chunks(16) {
        for sentence in sentences
            .iter()
            .filter(|it| !lacks_a_figure(claim, &it.clauses))
        {
            let marker = index.passage_of(&sentence.excerpt).map(|it| it.marker);
            if assertion.cited.is_empty() || marker.is_some_and(|it| assertion.cited.contains(&it))
            {
                return Some(sentence);
            }
            first.get_or_insert(sentence);
        }
        slice.yield_if_spent().await;
    }
    first
}

/// The sentence that plainly says the reverse of the "Yes," with which an assertion opens.
///
/// A figure in the question is left alone: "after 20 days" may well be "within 30 days".
async fn against_opening(
    assertion: &Assertion,
    index: &Index,
    slice: &mut TimeSlice,
) -> Option<Excerpt> {
    let implied = clauses(assertion.implied.as_ref()?);
    if implied.iter().any(|it| !it.quantities.is_empty()) {
        return None;
    }
    let sentences = nearest(assertion, &implied, index, slice).await;
    let conflict = conflict::find(&implied, &Grounds { sentences, index })?;
    conflict.is_plain.then(|| conflict.sentence.excerpt.clone())
}

/// The share of the claim's neighbouring terms that are neighbours in the evidence too, in the same
/// order. One made-up half pair keeps a short claim from the ends of the scale.
fn phrasing(claim: &[Clause], grounds: &Grounds) -> f64 {
    fn pairs(clauses: &[Clause]) -> Vec<[&str; 2]> {
        let terms = clauses.iter().flat_map(|clause| &clause.terms);
        let roots = Vec::from_iter(terms.map(|term| root(term)));
        roots.array_windows().copied().collect()
    }

    let given = BTreeSet::from_iter(grounds.sentences.iter().flat_map(|it| pairs(&it.clauses)));
    let own = pairs(claim);
    let shared = own.iter().filter(|pair| given.contains(*pair)).count();
    (shared as f64 + 0.5) / (own.len() as f64 + 1.0)
}

/// The gravest thing that speaks against a claim.
async fn objection(
    assertion: &Assertion,
    claim: &[Clause],
    grounds: &Grounds<'_>,
    slice: &mut TimeSlice,
) -> Option<Objection> {
    let index = grounds.index;
    let denied = InContext::of_claim(assertion).with_denial();
    let conflict = conflict::find(denied.as_ref().map_or(claim, |it| &it.clauses), grounds);
    if let Some(conflict) = conflict.as_ref().filter(|it| it.is_plain) {
        return Some(Objection::Contradiction(conflict.sentence.excerpt.clone()));
    }

    if let Some(sentence) = against_opening(assertion, index, slice).await {
        return Some(Objection::Contradiction(sentence));
    }

    let misplaces_a_figure = grounds.lack_a_figure(claim);
    if misplaces_a_figure && index.lacks_a_figure(claim, slice).await
        || literals::is_any_missing(&assertion.text, index, slice).await
        || versions::is_any_missing(claim, index, slice).await
        || versions::is_one_mistaken(&assertion.text, claim, grounds.texts())
    {
        return Some(Objection::Invention);
    }

    let held = grounds.roots(usize::MAX);
    let item = clauses(assertion.item.as_deref().unwrap_or_default());
    let nearest = grounds.texts().next().unwrap_or_default();

    let is_doubtful = misplaces_a_figure
        || is_short(claim) && !telling(claim).is_subset(&held)
        || !telling(&item).is_subset(&held)
        || conflict.as_ref().is_some_and(|it| it.is_likely())
        || changes::any(claim, grounds)
        || changes::swaps_a_flag(&assertion.text, nearest);
    match (is_doubtful, conflict) {
        (true, _) => Some(Objection::Doubt),
        (false, Some(_)) => Some(Objection::Hint),
        (false, None) => None,
    }
}
