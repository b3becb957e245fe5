//! What speaks against a claim that shares its words with the evidence.

use super::clause::Clause;
use super::opposites::{are_opposite, is_duty};
use crate::check::source::{Passage, Sentence, root};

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
    fn mention(&self, term: &str) -> bool {
        self.passages.iter().any(|passage| passage.roots.contains(root(term)))
    }

    fn clauses(&self) -> impl Iterator<Item = (&'a Sentence, &'a Clause)> {
        self.sentences.iter().flat_map(|sentence| sentence.clauses.iter().map(|clause| (*sentence, clause)))
    }

    /// The clause that is most about this one, and whether it is about the same thing.
    fn counterpart(&self, own: &Clause) -> Option<(&'a Sentence, &'a Clause, bool)> {
        let shared = |other: &Clause| {
            own.terms
                .iter()
                .filter(|term| other.has(term) || other.terms.iter().any(|it| are_opposite(it, term)))
                .count()
        };
        let has_figures = |other| !lacks_a_figure(std::slice::from_ref(own), std::iter::once(other));
        let (sentence, other) = self.clauses().min_by_key(|(_, other)| {
            std::cmp::Reverse((shared(other), has_figures(other), has_rival_figure(own, other)))
        })?;
        Some((sentence, other, shared(other) as f64 >= ALIKE * own.terms.len() as f64))
    }
}

pub fn lacks_a_figure<'a>(claim: &[Clause], evidence: impl Iterator<Item = &'a Clause> + Clone) -> bool {
    let mut wanted = claim.iter().flat_map(|clause| &clause.quantities);
    wanted.any(|own| !evidence.clone().flat_map(|clause| &clause.quantities).any(|other| own.equals(other)))
}

/// Only a different figure contradicts. Silence does not, nor do two that may be the ends of a range.
fn has_rival_figure(own: &Clause, other: &Clause) -> bool {
    let only_in = |a: &Clause, b: &Clause| {
        a.quantities.iter().filter(|x| !b.quantities.iter().any(|y| x.equals(y))).copied().collect::<Vec<_>>()
    };
    let others = only_in(other, own);
    only_in(own, other).iter().any(|figure| others.iter().any(|it| figure.rivals(it)) && !figure.is_among(&others))
}

/// "Not allowed" agrees with "forbidden".
fn says_the_reverse(own: &Clause, other: &Clause) -> bool {
    let denies = |a: &Clause, b: &Clause| {
        a.negated.iter().any(|term| b.has(term) || b.terms.iter().any(|it| are_opposite(it, term)))
    };
    let (own_denial, other_denial) = (own.is_negative || denies(own, other), denies(other, own));
    let is_negated = own_denial != other_denial && !(own_denial && other.is_negative);
    let is_opposed =
        |term: &String| !other.has(term) && other.terms.iter().any(|it| !own.has(it) && are_opposite(term, it));
    let is_excluded_by_one =
        |term: &String| other.has(term) && own.excluded.contains(term) != other.excluded.contains(term);
    is_negated ^ own.terms.iter().any(is_opposed) ^ own.terms.iter().any(is_excluded_by_one)
}

/// A sentence that says otherwise of the same thing.
pub fn contradiction<'a>(claim: &[Clause], grounds: &Grounds<'a>) -> Option<&'a Sentence> {
    claim.iter().find_map(|own| {
        let (sentence, other, is_alike) = grounds.counterpart(own)?;
        (is_alike && (has_rival_figure(own, other) || says_the_reverse(own, other))).then_some(sentence)
    })
}

/// Whether the claim has a figure, a denial, a name or a whole clause that the evidence lacks.
pub fn has_gap(claim: &[Clause], grounds: &Grounds) -> bool {
    let is_new = |term: &String| !grounds.mention(term);
    let mut names = claim.iter().flat_map(|clause| &clause.names).peekable();
    let in_clause = |own: &Clause| {
        let Some((_, other, _)) = grounds.counterpart(own) else { return true };
        let is_new_name = |term: &String| own.names.contains(term) && is_new(term);
        let renames = own.names.iter().any(is_new)
            && other.names.iter().any(|name| !own.has(name))
            && (own.terms.len() <= SHORT || swaps_a_term(own, other, is_new_name));
        // "Delivery takes 10 days" must not take its subject from a clause that gives delivery another time.
        let lends_its_subject = |(_, third): (_, &Clause)| {
            own.terms.first().is_some_and(|subject| third.has(subject) && !other.has(subject))
                && has_rival_figure(own, third)
        };
        let is_close = own.terms.len() <= SHORT
            || other.terms.len() <= own.terms.len() + 1 && own.terms.iter().filter(|term| is_new(term)).count() <= 2;
        own.is_negative && says_the_reverse(own, other)
            || renames
            || grounds.clauses().any(lends_its_subject)
            || own.terms.len() <= SHORT && own.terms.iter().any(|term| is_duty(term) && is_new(term))
            || is_close && swaps_a_term(own, other, is_new)
            || own.terms.len() > 1 && own.terms.iter().all(is_new)
    };
    let evidence = grounds.sentences.iter().flat_map(|sentence| &sentence.clauses);
    names.peek().is_some() && names.all(is_new) || lacks_a_figure(claim, evidence) || claim.iter().any(in_clause)
}

/// A new term stands where the evidence has another, between the same neighbours.
fn swaps_a_term(own: &Clause, other: &Clause, is_new: impl Fn(&String) -> bool) -> bool {
    let framed = |clause: &Clause| [&[String::new()], clause.terms.as_slice(), &[String::new()]].concat();
    let others = framed(other);
    framed(own).array_windows().any(|[before, term, after]| {
        is_new(term)
            && others
                .array_windows()
                .any(|[left, theirs, right]| left == before && (right == after || after.is_empty()) && !own.has(theirs))
    })
}
