//! Which sentences of the evidence a claim would rest on.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use whorl_ports::TimeSlice;

use crate::clauses::{Clause, lacks_a_figure, roots};
use crate::index::{Index, Match, Sentence};
use crate::statements::Assertion;

/// How many of the best matches are read closely.
const SHORTLIST: usize = 64;

/// How many sentences a claim may rest on.
const MOST: usize = 3;

/// The sentence that is most about a claim, and then each that adds the most to those before it.
pub async fn nearest<'a>(
    assertion: &Assertion,
    claim: &[Clause],
    index: &'a Index,
    slice: &mut TimeSlice,
) -> Vec<&'a Sentence> {
    let wanted = roots(claim);
    let matches = index.matches(&wanted, slice).await;
    let search = Search {
        assertion,
        claim,
        index,
        matches,
    };

    let mut chosen = Vec::from_iter(search.best(slice).await);
    let mut missing = wanted;
    while let Some(last) = chosen.last().filter(|_| chosen.len() < MOST) {
        missing = &missing - &last.roots;
        match search.complement(&chosen, &missing, slice).await {
            Some(next) => chosen.push(next),
            None => break,
        }
    }
    chosen
}

struct Search<'a, 'b> {
    assertion: &'b Assertion,
    claim: &'b [Clause],
    index: &'a Index,
    matches: Vec<Match<'a>>,
}

impl<'a> Search<'a, '_> {
    /// Markers only break ties.
    fn is_cited(&self, sentence: &Sentence) -> bool {
        let passage = self.index.passage_of(&sentence.excerpt);
        passage.is_some_and(|passage| self.assertion.cited.contains(&passage.marker))
    }

    /// Of those that share the most, the one with the claim's figures that says the least besides.
    async fn best(&self, slice: &mut TimeSlice) -> Option<&'a Sentence> {
        let most = self.matches.iter().map(|it| it.shared_roots).max()?;
        let equals = self.matches.iter().filter(|it| it.shared_roots == most);

        let mut ranked = Vec::new();
        for Match { sentence, .. } in equals.take(SHORTLIST) {
            let lacks_figures = lacks_a_figure(self.claim, &sentence.clauses);
            ranked.push((
                (
                    lacks_figures,
                    sentence.roots.len(),
                    !self.is_cited(sentence),
                ),
                *sentence,
            ));
            slice.yield_if_spent().await;
        }
        ranked
            .into_iter()
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, sentence)| sentence)
    }

    /// The sentence that gives the most of the `missing` roots and figures, if any gives some.
    async fn complement(
        &self,
        chosen: &[&Sentence],
        missing: &BTreeSet<String>,
        slice: &mut TimeSlice,
    ) -> Option<&'a Sentence> {
        let given = || chosen.iter().flat_map(|it| &it.clauses);
        let needs_figures = lacks_a_figure(self.claim, given());
        if missing.is_empty() && !needs_figures {
            return None;
        }

        let mut ranked = Vec::new();
        for Match {
            sentence,
            shared_roots,
        } in self.shortlist(missing, slice).await
        {
            let both = given().chain(&sentence.clauses);
            let gives_figures = needs_figures && !lacks_a_figure(self.claim, both);
            let gain = missing.intersection(&sentence.roots).count() + usize::from(gives_figures);
            if gain > 0 {
                ranked.push((
                    Reverse((gain, shared_roots, self.is_cited(sentence))),
                    sentence,
                ));
            }
            slice.yield_if_spent().await;
        }
        ranked
            .into_iter()
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, sentence)| sentence)
    }

    /// The best matches, with those that hold a `missing` root first.
    async fn shortlist(&self, missing: &BTreeSet<String>, slice: &mut TimeSlice) -> Vec<Match<'a>> {
        let mut shortlist = Vec::<((bool, usize), Match)>::new();
        let consider = |candidate: &Match<'a>| {
            let rank = (
                !missing.is_disjoint(&candidate.sentence.roots),
                candidate.shared_roots,
            );
            let place = shortlist.partition_point(|(other, _)| *other >= rank);
            if place < SHORTLIST {
                shortlist.insert(place, (rank, *candidate));
                shortlist.truncate(SHORTLIST);
            }
        };
        slice.for_each(&self.matches, consider).await;

        shortlist
            .into_iter()
            .map(|(_, candidate)| candidate)
            .collect()
    }
}
