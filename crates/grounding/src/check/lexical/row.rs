//! A row of a table, read cell by cell.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::in_context::keys;
use crate::blocks::cells;
use crate::clauses::{Clause, clauses, roots};
use crate::index::{Excerpt, Index};

const YES: &[&str] = &["yes", "y", "✓", "✔", "✅", "included", "supported"];
#[rustfmt::skip]
const NO: &[&str] = &["no", "n", "✗", "✘", "❌", "×", "not included", "not supported"];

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

struct Cell<'a> {
    column: &'a str,
    text: &'a str,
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

    /// The cell that a clause names by its column and says otherwise of, as a sentence.
    pub fn cell_against(
        &self,
        own: &Clause,
        said: &BTreeSet<String>,
        origin: Origin,
    ) -> Option<String> {
        // A year may name a column, and is no term of the clause.
        let is_a_figure = |key: &&String| key.starts_with(|c: char| c.is_ascii_digit());
        let mut wanted = roots(std::slice::from_ref(own));
        wanted.extend(said.iter().filter(is_a_figure).cloned());
        let named = self.cells_named(&wanted);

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

    /// Whether a clause denies what the row has a "No" for.
    pub fn denies_as(&self, own: &Clause) -> bool {
        let wanted = roots(std::slice::from_ref(own));
        let named = self.cells_named(&wanted);
        own.is_negative
            && self.label().is_subset(&wanted)
            && !named.is_empty()
            && named.iter().all(|it| it.answer() == Some(false))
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

impl Cell<'_> {
    fn as_one_text(&self) -> String {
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
    fn answer(&self) -> Option<bool> {
        let bare = self.text.trim_matches(['*', '\u{fe0f}']).to_lowercase();
        match (YES.contains(&bare.as_str()), NO.contains(&bare.as_str())) {
            (false, false) => None,
            (is_yes, _) => Some(is_yes),
        }
    }

    fn gives_a_figure_of(&self, own: &Clause) -> bool {
        let mut figures = clauses(self.text).into_iter().flat_map(|it| it.quantities);
        figures.any(|it| own.quantities.iter().any(|wanted| wanted.equals(&it)))
    }

    fn has_only_other_figures_than(&self, own: &Clause) -> bool {
        let has_figures = clauses(self.text)
            .iter()
            .any(|it| !it.quantities.is_empty());
        has_figures && !self.gives_a_figure_of(own)
    }
}
