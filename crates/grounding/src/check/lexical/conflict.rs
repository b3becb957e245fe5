//! Where the evidence says otherwise than a claim that shares its words.
//!
//! Throughout, `own` is a clause of the claim and `other` is one of the evidence.

use super::grounds::{Grounds, mentions, shared_terms};
use super::in_context::InContext;
use super::row::Row;
use crate::clauses::opposites::are_opposite;
use crate::clauses::{Clause, Quantity};
use crate::index::Sentence;

/// A clause may be about the same thing as another that holds this share of its telling terms.
const ALIKE: f64 = 0.5;
const LIKELY: f64 = 0.7;

/// From this share it is.
const SAME: f64 = 0.85;

/// A sentence that differs from a claim in a figure, a negation or an opposite.
pub struct Conflict<'a> {
    pub sentence: &'a Sentence,
    /// Both are about the same thing, and differ in nothing else.
    pub is_plain: bool,
    likeness: f64,
}

impl Conflict<'_> {
    /// Whether it is more likely real than not.
    pub fn is_likely(&self) -> bool {
        self.likeness >= LIKELY
    }
}

/// The plainest conflict of any clause.
pub fn find<'a>(claim: &[Clause], grounds: &Grounds<'a>) -> Option<Conflict<'a>> {
    let conflicts = claim.iter().filter_map(|own| {
        let (sentence, other) = grounds.counterpart(own)?;
        // In "Refunds take a week, and cost €5", the second clause has the first one's subject.
        let subject = sentence.clauses.first().filter(|_| other.terms.len() == 1);
        let holders = grounds
            .context_of(sentence)
            .iter()
            .chain(subject)
            .chain([other]);
        let likeness = likeness(own, &Vec::from_iter(holders));
        let is_reversed = says_the_reverse(own, other, claim, &sentence.clauses)
            && !is_denied_elsewhere(own, sentence, grounds);
        let differences = usize::from(has_rival_figure(own, other)) + usize::from(is_reversed);
        // "In July it is 69" and "in May it is 58" are about two things. So are "it takes 5 days"
        // and "it does not take 9".
        let new_figures = only_in(own, other).len();
        // One word of a longer claim tells too little, unless it has a measure.
        let is_telling = own.terms.len() > 2
            || claim.len() == 1
            || own.quantities.iter().any(Quantity::has_unit);
        let is_plain = likeness >= SAME
            && is_telling
            && differences == 1
            && new_figures <= usize::from(has_rival_figure(own, other))
            && 4 * shared_terms(other, own) >= other.terms.len().min(8);
        (differences > 0 && likeness >= ALIKE).then_some(Conflict {
            sentence,
            is_plain,
            likeness,
        })
    });
    conflicts.max_by(|a, b| {
        a.is_plain
            .cmp(&b.is_plain)
            .then(a.likeness.total_cmp(&b.likeness))
    })
}

/// "Do not wash it" agrees with the item "Wash it" under "Never:", and with a "No" in a column of
/// that name. A "No" in another column says nothing against a claim.
fn is_denied_elsewhere(own: &Clause, sentence: &Sentence, grounds: &Grounds) -> bool {
    let with_lead_in = InContext::of_evidence(&sentence.excerpt, grounds.index).with_denial();
    let denied = with_lead_in
        .as_ref()
        .and_then(|it| it.seam()?.negated.first());
    let mut rows = grounds
        .sentences
        .iter()
        .filter_map(|it| Row::of(&it.excerpt, grounds.index));
    denied.is_some_and(|term| own.denies(term)) || rows.any(|row| row.agrees_with(own))
}

/// The share of the telling terms of `own` that any of the `holders` has.
fn likeness(own: &Clause, holders: &[&Clause]) -> f64 {
    let mut telling = Vec::from_iter(own.terms.iter().filter(|it| own.tells_with(it)));
    if telling.is_empty() {
        telling.extend(&own.terms);
    }
    let is_held = |term: &&&String| holders.iter().any(|it| mentions(it, term));
    telling.iter().filter(is_held).count() as f64 / telling.len().max(1) as f64
}

fn only_in(clause: &Clause, not_in: &Clause) -> Vec<Quantity> {
    let is_shared = |figure: &Quantity| not_in.quantities.iter().any(|it| figure.equals(it));
    let figures = clause.quantities.iter().copied();
    figures.filter(|it| !is_shared(it)).collect()
}

/// Only a different figure contradicts. Silence does not, nor do two that may bound a range.
pub fn has_rival_figure(own: &Clause, other: &Clause) -> bool {
    let others = only_in(other, own);
    let is_rivalled =
        |figure: &Quantity| others.iter().any(|it| figure.rivals(it)) && !figure.is_among(&others);
    only_in(own, other).iter().any(is_rivalled)
}

/// Each difference turns the meaning round, so that "not allowed" agrees with "forbidden".
pub fn says_the_reverse(
    own: &Clause,
    other: &Clause,
    claim: &[Clause],
    sentence: &[Clause],
) -> bool {
    // A paraphrase may move a negation to another clause.
    let denies = |denial: &Clause, plain: &Clause, around: &[Clause]| {
        let first = denial.negated.iter().find(|term| mentions(plain, term));
        first.is_some_and(|term| !around.iter().any(|it| it.denies(term)))
    };
    let differs_by_negation = match (own.is_negative, other.is_negative) {
        (true, false) => denies(own, other, sentence),
        (false, true) => denies(other, own, claim),
        _ => false,
    };

    let is_opposed = |term: &String| {
        let is_in = |clauses: &[Clause], term: &String| clauses.iter().any(|it| it.has(term));
        let mut others = other.terms.iter();
        !is_in(sentence, term) && others.any(|it| !is_in(claim, it) && are_opposite(term, it))
    };
    let is_excluded_by_one = |term: &String| {
        let is_excluded = own.excluded.contains(term) || other.excluded.contains(term);
        other.has(term) && is_excluded && own.denies(term) != other.denies(term)
    };

    differs_by_negation
        ^ own.terms.iter().any(is_opposed)
        ^ own.terms.iter().any(is_excluded_by_one)
}
