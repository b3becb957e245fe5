//! A claim that copies a sentence and changes what matters. It shares too many words with the
//! evidence for their share to tell.
//!
//! Throughout, `own` is a clause of the claim and `other` is one of the evidence.

use super::conflict::has_rival_figure;
use super::grounds::Grounds;
use super::in_context::InContext;
use crate::check::{literals, versions};
use crate::clauses::opposites::is_duty;
use crate::clauses::{Clause, root};

/// A clause of up to this many terms is changed by any one that is swapped.
const SHORT: usize = 5;

/// Whether the claim has changed a word, a name, a subject or a "may".
pub fn any(claim: &[Clause], grounds: &Grounds) -> bool {
    claim.iter().any(|own| {
        let Some((_, other)) = grounds.counterpart(own) else {
            return false;
        };
        let is_all = claim.len() == 1 && own.terms.len() <= SHORT;
        let adds_a_duty = || own.terms.iter().any(|it| is_duty(it) && grounds.lack(it));

        renames(own, other, grounds)
            || is_all
                && (swaps_a_word(own, other, grounds)
                    || adds_a_duty()
                    || borrows_a_subject(own, other, grounds))
    })
}

/// Whether a name stands in the place of the nearest sentence's own, wherever it is from: "Basic
/// costs $49", where Pro does.
pub fn swaps_a_name(claim: &[Clause], grounds: &Grounds) -> bool {
    let [own] = claim else {
        return false;
    };
    let held = grounds.roots(1);
    let is_borrowed = |term: &String| own.names.contains(term) && !held.contains(root(term));
    let Some(nearest) = grounds.sentences.first() else {
        return false;
    };
    nearest.clauses.iter().any(|other| {
        other.names.iter().any(|name| !own.has(name)) && swaps_a_term(own, other, is_borrowed)
    })
}

/// Whether a flag stands where the nearest sentence has another.
pub fn swaps_a_flag(claim: &str, nearest: &str) -> bool {
    let flags = |text| {
        Vec::from_iter(
            literals::of(text)
                .into_iter()
                .filter(|it| literals::is_flag(it)),
        )
    };
    let (own, others) = (flags(claim), flags(nearest));
    own.len() == 1 && !others.is_empty() && !others.iter().any(|it| own.contains(it))
}

/// Whether a version stands where the nearest sentence has another.
pub fn swaps_a_version(claim: &str, grounds: &Grounds) -> bool {
    grounds.sentences.first().is_some_and(|nearest| {
        let given = InContext::of_evidence(&nearest.excerpt, grounds.index);
        versions::is_one_swapped(claim, &given.text, &given.lead_ins.join(" "))
    })
}

/// "Refunds are paid in gold", where they are paid in cash.
fn swaps_a_word(own: &Clause, other: &Clause, grounds: &Grounds) -> bool {
    let is_new = |term: &String| grounds.lack(term) && own.tells_with(term);
    let changed = own.terms.iter().filter(|term| !other.has(term)).count();
    changed == 1 && swaps_a_term(own, other, is_new)
}

/// Whether a new name stands for one of the evidence.
fn renames(own: &Clause, other: &Clause, grounds: &Grounds) -> bool {
    let is_new_name = |term: &String| own.names.contains(term) && grounds.lack(term);
    own.names.iter().any(|name| grounds.lack(name))
        && other.names.iter().any(|name| !own.has(name))
        && (own.terms.len() <= SHORT || swaps_a_term(own, other, is_new_name))
}

/// "Delivery takes 10 days" must not take "delivery" from a clause that gives it another time.
fn borrows_a_subject(own: &Clause, other: &Clause, grounds: &Grounds) -> bool {
    let Some(subject) = own.terms.first().filter(|subject| !other.has(subject)) else {
        return false;
    };
    let mut thirds = grounds.clauses();
    thirds.any(|(_, third)| third.has(subject) && has_rival_figure(own, third))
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
