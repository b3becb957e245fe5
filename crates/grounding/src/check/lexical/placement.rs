//! Whether a claim puts a sentence of the evidence under what the evidence has it under.
//!
//! An item and its lead-in are sentences apart. By their words alone, an item of "We do not cover:"
//! would support "We cover…", and one of "Pro includes:" would support "Free includes…".

use std::collections::BTreeSet;

use whorl_ports::TimeSlice;

use super::Misreading;
use super::conflict::says_the_reverse;
use super::grounds::shared_terms;
use super::in_context::{InContext, Joined, keys};
use super::rivals::{Rivals, names_what_follows};
use crate::clauses::{Clause, clauses, generic, lacks_a_figure, root, roots};
use crate::index::{Index, Match, Sentence};
use crate::statements::Assertion;

/// How many sentences of the same wording are looked at.
const MOST_TWINS: usize = 16;

/// Gives each of the `grounds` its own lead-in, or takes the same words from under the lead-in that
/// the claim names. Where neither helps, the claim has misread it.
pub async fn settle<'a>(
    assertion: &Assertion,
    grounds: &mut [&'a Sentence],
    index: &'a Index,
    slice: &mut TimeSlice,
) -> Option<Misreading> {
    let placed = grounds.iter().map(|it| Placed::new(it, index)).enumerate();
    let placed = Vec::from_iter(placed.filter(|(_, it)| !it.in_context.lead_ins.is_empty()));
    if placed.is_empty() {
        return None;
    }

    let claim = Claim::new(assertion, grounds, index, slice).await;
    for (at, mut placed) in placed.into_iter().filter(|(_, it)| claim.states(it)) {
        if claim.misplaces(&placed) {
            let Some(twin) = claim.twin_of(&placed, slice).await else {
                return Some(Misreading {
                    sentence: placed.sentence.excerpt.clone(),
                    premise: placed.in_context.as_one_text(),
                    claim: claim.in_context.as_one_text(),
                    is_plain: false,
                });
            };
            *grounds.get_mut(at)? = twin.sentence;
            placed = twin;
        }
        claim.correct_lead_in(&placed, grounds);
        slice.yield_if_spent().await;
    }
    None
}

/// A sentence of the evidence, with what stands above it.
struct Placed<'a> {
    sentence: &'a Sentence,
    in_context: InContext,
}

impl<'a> Placed<'a> {
    fn new(sentence: &'a Sentence, index: &Index) -> Self {
        Self {
            sentence,
            in_context: InContext::of_evidence(&sentence.excerpt, index),
        }
    }
}

struct Claim<'a> {
    in_context: InContext,
    clauses: Vec<Clause>,
    /// Its own, and those of its lead-ins.
    keys: BTreeSet<String>,
    /// The sentences that share any of them.
    matches: Vec<Match<'a>>,
    rivals: Rivals,
    /// Whether it rests on more than one statement.
    joins_sentences: bool,
    index: &'a Index,
}

impl<'a> Claim<'a> {
    async fn new(
        assertion: &Assertion,
        grounds: &[&Sentence],
        index: &'a Index,
        slice: &mut TimeSlice,
    ) -> Self {
        let in_context = InContext::of_claim(assertion);
        let keys = in_context.all_keys();
        let matches = index.matches(&keys, slice).await;
        let statements = grounds.iter().filter(|it| !names_what_follows(it, index));
        Self {
            joins_sentences: statements.count() > 1,
            clauses: clauses(&in_context.text),
            rivals: Rivals::among(&matches, index, slice).await,
            in_context,
            keys,
            matches,
            index,
        }
    }

    /// Whether it is about the sentence, and does not just share a word with it.
    fn states(&self, placed: &Placed) -> bool {
        let own = &roots(&self.clauses) - &placed.in_context.keys_above();
        let theirs = &placed.sentence.roots;
        let shared = own.intersection(theirs).count();
        shared > 0
            && 2 * shared >= own.len().min(theirs.len())
            && (placed.in_context.is_item || !names_what_follows(placed.sentence, self.index))
    }

    fn misplaces(&self, placed: &Placed) -> bool {
        if self.renames_a_lead_in(placed) {
            return true;
        }
        // A claim that joins two sections' prose may well name only one of them.
        if self.joins_sentences && !placed.in_context.is_item {
            return false;
        }
        self.reverses(placed)
            || differ_in_exclusion(&self.in_context, &placed.in_context)
            || self.rivals.is_one_named(&self.keys, &placed.in_context)
    }

    /// "The Free plan", of a sentence under "Pro plan", wherever else the name is from.
    fn renames_a_lead_in(&self, placed: &Placed) -> bool {
        let held = placed.in_context.all_keys();
        let above = placed.in_context.lead_ins.iter().flat_map(|it| clauses(it));
        let pairs =
            Vec::from_iter(above.flat_map(|it| Vec::from_iter(it.terms.array_windows().cloned())));
        let is_left_out =
            |term: &String| !self.keys.contains(root(term)) && !generic::has(root(term));

        self.clauses.iter().any(|own| {
            let is_new = |term: &String| own.names.contains(term) && !held.contains(root(term));
            own.terms.array_windows().any(|[name, kind]| {
                is_new(name)
                    && pairs
                        .iter()
                        .any(|[theirs, same]| same == kind && is_left_out(theirs))
            })
        })
    }

    fn reverses(&self, placed: &Placed) -> bool {
        let Placed {
            sentence,
            in_context,
        } = placed;
        let said = self
            .in_context
            .with_lead_in_on(&(&in_context.all_keys() - &sentence.roots));
        let given = in_context.with_lead_in_on(&(&self.keys - &sentence.roots));
        let claim = said.as_ref().map_or(&self.clauses, |it| &it.clauses);
        let evidence = given.as_ref().map_or(&sentence.clauses, |it| &it.clauses);

        let pair = match (
            given.as_ref().and_then(Joined::seam),
            said.as_ref().and_then(Joined::seam),
        ) {
            (Some(other), Some(own)) => Some((own, other)),
            (Some(other), None) => likest(claim, other).zip(Some(other)),
            (None, Some(own)) => Some(own).zip(likest(evidence, own)),
            (None, None) => None,
        };
        pair.is_some_and(|(own, other)| says_the_reverse(own, other, claim, evidence))
    }

    /// A sentence that gives the claim as much, in a place where the claim has it too.
    async fn twin_of(&self, placed: &Placed<'a>, slice: &mut TimeSlice) -> Option<Placed<'a>> {
        let given = &roots(&self.clauses) & &placed.sentence.roots;
        let lacks_figures = |it: &Sentence| lacks_a_figure(&self.clauses, &it.clauses);
        let gives_figures = !lacks_figures(placed.sentence);

        let mut candidates = Vec::new();
        let consider = |it: &Match<'a>| {
            if candidates.len() < MOST_TWINS && given.is_subset(&it.sentence.roots) {
                candidates.push(it.sentence);
            }
        };
        slice.for_each(&self.matches, consider).await;

        candidates.retain(|it| !(gives_figures && lacks_figures(it)));
        for candidate in candidates {
            let twin = Placed::new(candidate, self.index);
            if !self.misplaces(&twin) {
                return Some(twin);
            }
            slice.yield_if_spent().await;
        }
        None
    }

    /// Of two lead-ins with the same words, the nearest sentences may have the other list's.
    fn correct_lead_in(&self, placed: &Placed, grounds: &mut [&'a Sentence]) {
        let lead_in = self.index.lead_in_of(&placed.sentence.excerpt);
        let is_own = |it: &Sentence| Some(&it.excerpt) == lead_in.as_ref();
        let own = self.matches.iter().find(|it| is_own(it.sentence));
        let Some(own) = own.filter(|_| !grounds.iter().any(|it| is_own(it))) else {
            return;
        };

        let wanted = roots(&self.clauses);
        let is_replaced = |it: &Sentence| {
            it.excerpt != placed.sentence.excerpt
                && names_what_follows(it, self.index)
                && (&it.roots & &wanted).is_subset(&own.sentence.roots)
        };
        if let Some(other) = grounds.iter_mut().find(|it| is_replaced(it)) {
            *other = own.sentence;
        }
    }
}

/// Whether one lists as excluded what the other says something of, and nothing against.
fn differ_in_exclusion(claim: &InContext, sentence: &InContext) -> bool {
    let says_more = !claim.all_keys().is_subset(&keys(&sentence.text));
    sentence.is_excluded() && says_more && !claim.has_a_negation()
        || claim.is_excluded() && sentence.is_item && !sentence.has_a_negation()
}

fn likest<'a>(clauses: &'a [Clause], to: &Clause) -> Option<&'a Clause> {
    clauses.iter().rev().max_by_key(|it| shared_terms(it, to))
}
