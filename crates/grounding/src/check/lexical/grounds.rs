//! The sentences that a claim would rest on.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::conflict::has_rival_figure;
use super::row::Row;
use crate::clauses::opposites::are_opposite;
use crate::clauses::{Clause, lacks_a_figure, root, roots};
use crate::index::{Index, Sentence};
use crate::markers;
use crate::statements::refers_back;

/// In bytes. The entailment model's time grows with it.
const LONGEST_PREMISE: usize = 600;

/// The nearest sentences, the best first, and the evidence that they are from.
pub struct Grounds<'a> {
    pub sentences: Vec<&'a Sentence>,
    pub index: &'a Index,
}

impl<'a> Grounds<'a> {
    pub fn clauses(&self) -> impl Iterator<Item = (&'a Sentence, &'a Clause)> + Clone {
        let sentences = self.sentences.iter();
        sentences.flat_map(|sentence| sentence.clauses.iter().map(|clause| (*sentence, clause)))
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.sentences.iter().map(|it| self.index.text(&it.excerpt))
    }

    /// What the headings above a sentence say.
    pub fn context_of(&self, sentence: &Sentence) -> &'a [Clause] {
        let passage = self.index.passage_of(&sentence.excerpt);
        passage.map_or(&[], |it| &it.context)
    }

    /// The roots of the best `count` of them, and of their headings.
    pub fn roots(&self, count: usize) -> BTreeSet<String> {
        let best = self.sentences.iter().take(count);
        best.flat_map(|it| &it.roots | &roots(self.context_of(it)))
            .collect()
    }

    /// Whether they are several, and do not belong together as "Tea is hot. It is free." do, or a
    /// lead-in and its item, or a table's head and its row.
    pub fn are_apart(&self) -> bool {
        let [first, second, rest @ ..] = self.sentences.as_slice() else {
            return false;
        };
        let (earlier, later) = if first.excerpt.bytes.start < second.excerpt.bytes.start {
            (&first.excerpt, &second.excerpt)
        } else {
            (&second.excerpt, &first.excerpt)
        };
        let is_next =
            earlier.passage == later.passage && later.bytes.start <= earlier.bytes.end + 8;
        let goes_on =
            refers_back(self.index.text(later)) || !self.index.text(earlier).ends_with('.');
        let is_above = || {
            self.index.lead_in_of(later).as_ref() == Some(earlier)
                || Row::of(later, self.index).is_some_and(|it| it.is_under(earlier, self.index))
        };
        !(rest.is_empty() && (is_next && goes_on || is_above()))
    }

    /// As one text for an entailment model: as many of the best `count` as fit, in the order of the
    /// evidence. The best one's headings stand first if the claim needs them.
    pub fn premise(&self, count: usize, wanted: &BTreeSet<String>) -> String {
        let (mut fitting, mut bytes) = (Vec::new(), 0);
        for Sentence { excerpt, .. } in self.sentences.iter().take(count) {
            if fitting.is_empty() || bytes + excerpt.bytes.len() <= LONGEST_PREMISE {
                bytes += excerpt.bytes.len();
                fitting.push(excerpt);
            }
        }
        fitting.sort_by_key(|it| (it.passage, it.bytes.start));

        let title = self.sentences.first().and_then(|best| {
            let mut only_there = (&roots(self.context_of(best)) - &best.roots).into_iter();
            let title = self.index.passage_of(&best.excerpt)?.title.as_ref()?;
            only_there
                .any(|it| wanted.contains(&it))
                .then(|| format!("{title:.120}:"))
        });
        // A row is given with the names of its columns, and then needs no head.
        let rows = Vec::from_iter(fitting.iter().map(|it| Row::of(it, self.index)));
        let is_a_head = |it| {
            rows.iter()
                .flatten()
                .any(|row| row.is_under(it, self.index))
        };
        let own = fitting.iter().zip(&rows).filter(|(it, _)| !is_a_head(**it));
        let texts = title.into_iter().chain(own.map(|(it, row)| match row {
            Some(row) => row.as_one_text(),
            None => self.index.text(it).to_owned(),
        }));
        markers::remove(&Vec::from_iter(texts).join(" "))
    }

    /// Whether the claim has a figure that neither they nor their headings have.
    pub fn lack_a_figure(&self, claim: &[Clause]) -> bool {
        let context = self.sentences.iter().flat_map(|it| self.context_of(it));
        lacks_a_figure(
            claim,
            self.clauses().map(|(_, clause)| clause).chain(context),
        )
    }

    /// Whether none of their passages mentions a term.
    pub fn lack(&self, term: &str) -> bool {
        let sentences = self.sentences.iter();
        let mut passages = sentences.filter_map(|it| self.index.passage_of(&it.excerpt));
        !passages.any(|passage| passage.roots.contains(root(term)))
    }

    /// The clause that is most about `own`.
    pub fn counterpart(&self, own: &Clause) -> Option<(&'a Sentence, &'a Clause)> {
        self.clauses().min_by_key(|(_, other)| {
            Reverse((
                shared_terms(own, other),
                !lacks_a_figure(std::slice::from_ref(own), [*other]),
                has_rival_figure(own, other),
                own.is_negative == other.is_negative,
            ))
        })
    }
}

/// Whether a clause speaks of what a term stands for, on either side.
pub fn mentions(clause: &Clause, term: &String) -> bool {
    clause.has(term) || clause.terms.iter().any(|it| are_opposite(it, term))
}

/// How many terms of `own` the `other` mentions.
pub fn shared_terms(own: &Clause, other: &Clause) -> usize {
    own.terms
        .iter()
        .filter(|term| mentions(other, term))
        .count()
}
