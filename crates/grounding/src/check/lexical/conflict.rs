//! What speaks against a claim that shares its words with the evidence.
//!
//! Throughout, `own` is a clause of the claim and `other` is one of the evidence.

use std::cmp::Reverse;

use crate::clauses::opposites::{are_opposite, is_duty};
use crate::clauses::{Clause, Quantity, lacks_a_figure, root};
use crate::index::{Passage, Sentence};

/// A clause of up to this many terms is changed by any one that is swapped.
const SHORT: usize = 5;

/// A clause is about the same thing as another that holds this share of its terms.
const ALIKE: f64 = 0.5;

/// The sentences that a claim would rest on, and their passages.
pub struct Grounds<'a> {
    pub sentences: &'a [&'a Sentence],
    pub passages: &'a [&'a Passage],
}

impl<'a> Grounds<'a> {
    /// A sentence that says otherwise of the same thing.
    pub fn contradiction(&self, claim: &[Clause]) -> Option<&'a Sentence> {
        claim.iter().find_map(|own| {
            let (sentence, other) = self.counterpart(own)?;
            let is_alike = shared_terms(own, other) as f64 >= ALIKE * own.terms.len() as f64;
            let differs = has_rival_figure(own, other) || says_the_reverse(own, other);
            (is_alike && differs).then_some(sentence)
        })
    }

    /// Whether the claim has a figure, a denial, a name or a whole clause that the evidence lacks.
    pub fn leave_a_gap(&self, claim: &[Clause]) -> bool {
        let names: Vec<_> = claim.iter().flat_map(|clause| &clause.names).collect();
        let has_only_new_names = !names.is_empty() && names.iter().all(|name| self.is_new(name));

        has_only_new_names
            || lacks_a_figure(claim, self.clauses().map(|(_, clause)| clause))
            || claim.iter().any(|own| self.leave_a_gap_in(own))
    }

    fn leave_a_gap_in(&self, own: &Clause) -> bool {
        let Some((_, other)) = self.counterpart(own) else {
            return true;
        };
        let is_short = own.terms.len() <= SHORT;
        let new_terms = own.terms.iter().filter(|term| self.is_new(term)).count();

        let adds_a_denial = own.is_negative && says_the_reverse(own, other);
        let adds_a_duty = is_short
            && own
                .terms
                .iter()
                .any(|term| is_duty(term) && self.is_new(term));
        let is_all_new = own.terms.len() > 1 && new_terms == own.terms.len();
        let is_close = is_short || other.terms.len() <= own.terms.len() + 1 && new_terms <= 2;

        adds_a_denial
            || adds_a_duty
            || is_all_new
            || is_close && swaps_a_term(own, other, |term| self.is_new(term))
            || self.renames(own, other)
            || self.borrows_a_subject(own, other)
    }

    /// Whether a new name stands for one of the evidence.
    fn renames(&self, own: &Clause, other: &Clause) -> bool {
        let is_new_name = |term: &String| own.names.contains(term) && self.is_new(term);
        own.names.iter().any(|name| self.is_new(name))
            && other.names.iter().any(|name| !own.has(name))
            && (own.terms.len() <= SHORT || swaps_a_term(own, other, is_new_name))
    }

    /// "Delivery takes 10 days" must not take "delivery" from a clause that gives it another time.
    fn borrows_a_subject(&self, own: &Clause, other: &Clause) -> bool {
        let Some(subject) = own.terms.first().filter(|subject| !other.has(subject)) else {
            return false;
        };
        self.clauses()
            .any(|(_, third)| third.has(subject) && has_rival_figure(own, third))
    }

    /// Whether no passage mentions a term.
    fn is_new(&self, term: &str) -> bool {
        !self
            .passages
            .iter()
            .any(|passage| passage.roots.contains(root(term)))
    }

    fn clauses(&self) -> impl Iterator<Item = (&'a Sentence, &'a Clause)> + Clone {
        self.sentences
            .iter()
            .flat_map(|sentence| sentence.clauses.iter().map(|clause| (*sentence, clause)))
    }

    /// The clause that is most about `own`.
    fn counterpart(&self, own: &Clause) -> Option<(&'a Sentence, &'a Clause)> {
        self.clauses().min_by_key(|(_, other)| {
            let has_figures = !lacks_a_figure(std::slice::from_ref(own), [*other]);
            Reverse((
                shared_terms(own, other),
                has_figures,
                has_rival_figure(own, other),
            ))
        })
    }
}

fn has_opposite(clause: &Clause, term: &str) -> bool {
    clause.terms.iter().any(|it| are_opposite(it, term))
}

/// Whether a clause speaks of what a term stands for, on either side.
fn mentions(clause: &Clause, term: &String) -> bool {
    clause.has(term) || has_opposite(clause, term)
}

fn shared_terms(own: &Clause, other: &Clause) -> usize {
    own.terms
        .iter()
        .filter(|term| mentions(other, term))
        .count()
}

/// Only a different figure contradicts. Silence does not, nor do two that may bound a range.
fn has_rival_figure(own: &Clause, other: &Clause) -> bool {
    let only_in = |clause: &Clause, not_in: &Clause| -> Vec<Quantity> {
        let is_shared = |figure: &Quantity| not_in.quantities.iter().any(|it| figure.equals(it));
        clause
            .quantities
            .iter()
            .copied()
            .filter(|it| !is_shared(it))
            .collect()
    };

    let others = only_in(other, own);
    let is_rivalled =
        |figure: &Quantity| others.iter().any(|it| figure.rivals(it)) && !figure.is_among(&others);
    only_in(own, other).iter().any(is_rivalled)
}

/// Each difference turns the meaning round, so that "not allowed" agrees with "forbidden".
fn says_the_reverse(own: &Clause, other: &Clause) -> bool {
    let other_denies = other.negated.iter().any(|term| mentions(own, term));
    let differs_by_negation = if own.is_negative {
        !other.is_negative
    } else {
        other_denies
    };

    let is_opposed = |term: &String| {
        !other.has(term)
            && other
                .terms
                .iter()
                .any(|it| !own.has(it) && are_opposite(term, it))
    };
    let is_excluded_by_one = |term: &String| {
        other.has(term) && own.excluded.contains(term) != other.excluded.contains(term)
    };

    differs_by_negation
        ^ own.terms.iter().any(is_opposed)
        ^ own.terms.iter().any(is_excluded_by_one)
}

/// Whether a new term stands where the evidence has another, between the same neighbours.
fn swaps_a_term(own: &Clause, other: &Clause, is_new: impl Fn(&String) -> bool) -> bool {
    // An empty term stands for each end.
    let framed =
        |clause: &Clause| [&[String::new()], clause.terms.as_slice(), &[String::new()]].concat();
    let others = framed(other);

    framed(own).array_windows().any(|[before, term, after]| {
        let is_swapped = |[left, theirs, right]: &[String; 3]| {
            left == before && (right == after || after.is_empty()) && !own.has(theirs)
        };
        is_new(term) && others.array_windows().any(is_swapped)
    })
}
