//! A cell of a table, and what it says by itself.

use std::collections::BTreeSet;

use whorl_text::{is_negation, is_stop_word, stem, words};

use crate::clauses::{Clause, clauses};

const YES: &[&str] = &["yes", "y", "✓", "✔", "✅", "included", "supported"];
#[rustfmt::skip]
const NO: &[&str] = &["no", "n", "✗", "✘", "❌", "×", "not included", "not supported"];

pub struct Cell<'a> {
    pub column: &'a str,
    pub text: &'a str,
}

impl Cell<'_> {
    pub fn as_one_text(&self) -> String {
        let text = match self.answer() {
            Some(true) => "yes",
            Some(false) => "no",
            None => self.text,
        };
        if self.column.is_empty() {
            text.into()
        } else {
            format!("{}: {text}", self.column)
        }
    }

    /// Of a cell that is only a yes or a no.
    pub fn answer(&self) -> Option<bool> {
        let bare = self.text.trim_matches(['*', '\u{fe0f}']).to_lowercase();
        match (YES.contains(&bare.as_str()), NO.contains(&bare.as_str())) {
            (false, false) => None,
            (is_yes, _) => Some(is_yes),
        }
    }

    /// Whether it is a no, or opens with a negation.
    pub fn is_a_denial(&self) -> bool {
        self.answer() == Some(false) || words(self.text).first().is_some_and(|it| is_negation(it))
    }

    pub fn is_affirmed_by(&self, own: &Clause) -> bool {
        let is_repeated =
            |it: &Clause| !it.is_negative && it.terms.iter().all(|term| own.has(term));
        !own.is_negative && clauses(self.text).first().is_some_and(is_repeated)
    }

    /// Whether `value` has most of the stems that only the `other` has, and none that only it has.
    pub fn gives_way_to(&self, other: &Cell, value: &BTreeSet<String>) -> bool {
        let [own, others] = [self, other].map(|it| BTreeSet::from_iter(stems(it.text)));
        let only_others = &others - &own;
        other.answer().is_none()
            && (&own - &others).is_disjoint(value)
            && 2 * only_others.intersection(value).count() > only_others.len()
    }

    pub fn gives_a_figure_of(&self, own: &Clause) -> bool {
        let mut figures = clauses(self.text).into_iter().flat_map(|it| it.quantities);
        figures.any(|it| own.quantities.iter().any(|wanted| wanted.equals(&it)))
    }

    pub fn has_only_other_figures_than(&self, own: &Clause) -> bool {
        let has_figures = clauses(self.text)
            .iter()
            .any(|it| !it.quantities.is_empty());
        has_figures && !self.gives_a_figure_of(own)
    }
}

/// Roots would be too short to tell "database" from "databank".
fn stems(text: &str) -> impl Iterator<Item = String> {
    let telling = words(text).into_iter().filter(|it| !is_stop_word(it));
    telling.map(|it| stem(&it))
}

/// Each word of `taken` takes one away, since a cell may repeat its row's label.
pub fn stems_besides(text: &str, taken: &str) -> BTreeSet<String> {
    let mut taken = BTreeSet::from_iter(stems(taken));
    stems(text).filter(|it| !taken.remove(it)).collect()
}
