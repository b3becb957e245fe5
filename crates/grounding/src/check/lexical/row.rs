//! A row of a table, read cell by cell.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use whorl_text::words;

use super::cell::{Cell, stems_besides};
use super::in_context::keys;
use crate::blocks::cells;
use crate::clauses::{Clause, clauses, roots};
use crate::index::{Excerpt, Index};

/// A row, and the head of its table.
pub struct Row<'a> {
    pub head: &'a str,
    /// The first says what the row is about.
    cells: Vec<Cell<'a>>,
}

/// Where a claim about a row is from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// Its figure may be from another sentence, and about something else.
    Prose,
    /// A cell of the answer's own table.
    Cell,
}

impl<'a> Row<'a> {
    /// `None` unless the sentence is a whole row under a head.
    pub fn of(sentence: &Excerpt, index: &'a Index) -> Option<Self> {
        let text = Some(index.text(sentence)).filter(|it| it.starts_with('|'))?;
        let passage = index.passage_of(sentence)?;
        let own_head = passage.above(sentence).head;
        let head = own_head
            .map_or(passage.table_head.as_deref(), |it| passage.text.get(it))?
            .trim();
        Self::new(head, text)
    }

    pub fn new(head: &'a str, text: &'a str) -> Option<Self> {
        let (columns, texts) = (cells(head), cells(text));
        if columns.len() != texts.len() || head == text {
            return None;
        }
        let cells = columns
            .into_iter()
            .zip(texts)
            .map(|(column, text)| Cell { column, text });
        Some(Self {
            head,
            cells: cells.collect(),
        })
    }

    /// For a model to read: "Plan: Free, Storage: 10 GB".
    pub fn as_one_text(&self) -> String {
        let filled = self.cells.iter().filter(|it| !it.text.is_empty());
        Vec::from_iter(filled.map(Cell::as_one_text)).join(", ")
    }

    /// Whether a sentence is its head.
    pub fn is_under(&self, sentence: &Excerpt, index: &Index) -> bool {
        index.text(sentence) == self.head
    }

    /// Each cell after the first as a claim of its own.
    pub fn as_claims(&self) -> impl Iterator<Item = String> {
        self.cells.iter().skip(1).map(|cell| self.as_claim(cell))
    }

    /// The model reads "does not have" as a denial, and a bare "no" as nothing.
    fn as_claim(&self, cell: &Cell) -> String {
        let label = self.cells.first().map_or("", |it| it.text);
        let Cell { column, text } = cell;
        match cell.answer() {
            Some(true) => format!("{label} has {column}."),
            Some(false) => format!("{label} does not have {column}."),
            None => format!("The {column} of {label} is {text}."),
        }
    }

    pub fn label(&self) -> BTreeSet<String> {
        self.cells
            .first()
            .map(|it| keys(it.text))
            .unwrap_or_default()
    }

    /// Whether a claim has the words of its label, together and in order.
    pub fn is_spelled_out_in(&self, claim: &str) -> bool {
        let spaced = |text| format!(" {} ", words(text).join(" "));
        let label = self.cells.first();
        label.is_some_and(|it| spaced(claim).contains(&spaced(it.text)))
    }

    /// The cell that a clause names by its column and says otherwise of, as a sentence.
    pub fn cell_against(
        &self,
        own: &Clause,
        said: &BTreeSet<String>,
        origin: Origin,
    ) -> Option<String> {
        let named = self.cells_named_by(own, said);
        let is_about_the_cell = match origin {
            Origin::Cell => !own.quantities.is_empty(),
            Origin::Prose => self
                .cells
                .iter()
                .skip(1)
                .any(|it| it.gives_a_figure_of(own)),
        };
        let differs = |cell: &&Cell| match cell.answer() {
            Some(is_yes) => is_yes == own.is_negative && own.quantities.is_empty(),
            None => is_about_the_cell && cell.has_only_other_figures_than(own),
        };
        let cell = named.first().filter(|_| named.iter().all(differs))?;
        Some(self.as_claim(cell))
    }

    /// The cell that a clause names by its column, as a sentence, if the `claim` seems to have read
    /// another: one of this row, or the same column's in one of the `neighbours`.
    pub fn cell_replaced(&self, own: &Clause, claim: &str, neighbours: &[Row]) -> Option<String> {
        let [cell] = self.cells_named_by(own, &keys(claim))[..] else {
            return None;
        };
        let is_replaced = cell.answer().is_none()
            && (self.misplaces_a_denial(cell, own) || self.borrows_words(cell, claim, neighbours));
        is_replaced.then(|| self.as_claim(cell))
    }

    /// Whether a clause passes over the "Not available" of its cell, or takes one from the next.
    fn misplaces_a_denial(&self, cell: &Cell, own: &Clause) -> bool {
        if own.is_negative {
            self.has_a_denial()
                && !clauses(&self.as_claim(cell))
                    .iter()
                    .any(|it| it.is_negative)
        } else {
            cell.is_a_denial() && own.quantities.is_empty()
        }
    }

    fn has_a_denial(&self) -> bool {
        self.cells.iter().skip(1).any(Cell::is_a_denial)
    }

    fn borrows_words(&self, cell: &Cell, claim: &str, neighbours: &[Row]) -> bool {
        let Some((label, rest)) = self.cells.split_first() else {
            return false;
        };
        let value = stems_besides(claim, &format!("{} {}", label.text, cell.column));

        let others = neighbours.iter().filter(|it| it.label() != self.label());
        let in_column = others.filter_map(|row| {
            let (label, rest) = row.cells.split_first()?;
            let other = rest.iter().find(|it| it.column == cell.column)?;
            // A claim with a word of a neighbour's label may be about that row.
            let is_named = !stems_besides(label.text, other.text).is_disjoint(&value);
            (!is_named).then_some(other)
        });
        rest.iter()
            .chain(in_column)
            .any(|other| cell.gives_way_to(other, &value))
    }

    /// Whether a clause denies what the row has a "No" for, or repeats a cell beside such a one.
    pub fn agrees_with(&self, own: &Clause) -> bool {
        let wanted = roots(std::slice::from_ref(own));
        let named = self.cells_named(&wanted);
        let agrees = |cell: &&Cell| match cell.answer() {
            Some(is_yes) => !is_yes && own.is_negative,
            None => self.has_a_denial() && cell.is_affirmed_by(own),
        };
        self.label().is_subset(&wanted) && !named.is_empty() && named.iter().all(agrees)
    }

    /// `said` is the keys of the clause's whole claim.
    fn cells_named_by(&self, own: &Clause, said: &BTreeSet<String>) -> Vec<&Cell<'a>> {
        // A year may name a column, and is no term of the clause.
        let is_a_figure = |key: &&String| key.starts_with(|c: char| c.is_ascii_digit());
        let mut wanted = roots(std::slice::from_ref(own));
        wanted.extend(said.iter().filter(is_a_figure).cloned());
        self.cells_named(&wanted)
    }

    /// Those whose column has the most of these keys, and of them those with the shortest name.
    fn cells_named(&self, wanted: &BTreeSet<String>) -> Vec<&Cell<'a>> {
        let [label, rest @ ..] = self.cells.as_slice() else {
            return Vec::new();
        };
        let wanted = wanted - &keys(&label.as_one_text());
        let fit = |cell: &Cell| {
            let column = keys(cell.column);
            let shared = column.intersection(&wanted).count();
            (shared > 0 && 2 * shared >= column.len()).then_some((shared, Reverse(column.len())))
        };
        let fits = Vec::from_iter(rest.iter().filter_map(|cell| Some((fit(cell)?, cell))));
        let best = fits.iter().map(|(fit, _)| *fit).max();
        let named = fits.into_iter().filter(|(fit, _)| Some(*fit) == best);
        named.map(|(_, cell)| cell).collect()
    }
}
