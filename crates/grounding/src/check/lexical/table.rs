//! A row of a table, read cell by cell. By its words alone, a row would lend each cell to every
//! column, and its "No" would deny nothing.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use whorl_ports::TimeSlice;

use super::Misreading;
use super::in_context::keys;
use crate::blocks::cells;
use crate::clauses::{Clause, clauses, generic, roots};
use crate::index::{Excerpt, Index, Match, Sentence};
use crate::lead_ins;
use crate::statements::Assertion;

const YES: &[&str] = &["yes", "y", "✓", "✔", "✅", "included", "supported"];
#[rustfmt::skip]
const NO: &[&str] = &["no", "n", "✗", "✘", "❌", "×", "not included", "not supported"];

/// How many rows are looked at for one claim.
const MOST_READ: usize = 256;

/// A claim that names more rows is about none in particular.
const MOST_NAMED: usize = 8;

/// A row, and the head of its table.
pub struct Row<'a> {
    head: &'a str,
    /// The first says what the row is about.
    cells: Vec<Cell<'a>>,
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
        let own_head = lead_ins::above(&passage.text, &sentence.bytes).head;
        let head = own_head
            .map_or(passage.table_head(), |it| passage.text.get(it))?
            .trim();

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

    fn label(&self) -> BTreeSet<String> {
        self.cells
            .first()
            .map(|it| keys(it.text))
            .unwrap_or_default()
    }

    /// The cell that a clause names by its column, and says otherwise of.
    fn cell_against(&self, own: &Clause, said: &BTreeSet<String>) -> Option<&Cell<'a>> {
        let [label, rest @ ..] = self.cells.as_slice() else {
            return None;
        };
        // A year may name a column, and is no term of the clause.
        let is_a_figure = |key: &&String| key.starts_with(|c: char| c.is_ascii_digit());
        let mut wanted = roots(std::slice::from_ref(own));
        wanted.extend(said.iter().filter(is_a_figure).cloned());
        let wanted = &wanted - &keys(&label.as_one_text());

        // Of the columns that it names as fully, the one with the shortest name.
        let fit = |cell: &Cell| {
            let column = keys(cell.column);
            let shared = column.intersection(&wanted).count();
            (shared > 0 && 2 * shared >= column.len()).then_some((shared, Reverse(column.len())))
        };
        let best = rest.iter().filter_map(fit).max()?;
        let (named, others): (Vec<_>, Vec<_>) = rest.iter().partition(|it| fit(it) == Some(best));

        let borrows_a_figure = others.iter().any(|it| it.gives_a_figure_of(own));
        let differs = |cell: &&Cell| match cell.answer() {
            Some(is_yes) => is_yes == own.is_negative && own.quantities.is_empty(),
            None => borrows_a_figure && cell.has_only_other_figures_than(own),
        };
        named.first().copied().filter(|_| named.iter().all(differs))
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

/// Puts the row that a claim names in the place of those that it borrows from, and finds a cell
/// that it has misread.
pub async fn settle<'a>(
    assertion: &Assertion,
    grounds: &mut Vec<&'a Sentence>,
    index: &'a Index,
    slice: &mut TimeSlice,
) -> Option<Misreading> {
    // The claim is a row itself, whose own columns are not known here.
    if assertion.text.starts_with('|') {
        return None;
    }

    let head = grounds
        .iter()
        .find_map(|it| Row::of(&it.excerpt, index))?
        .head;
    let (claim, said) = (clauses(&assertion.text), keys(&assertion.text));
    let named = named_rows(head, &said, index, slice).await;
    let [(sentence, row)] = named.as_slice() else {
        return None;
    };

    // A label may be a common word. It names a row for sure only if a figure is at stake.
    let is_a_ground = grounds.iter().any(|it| it.excerpt == sentence.excerpt);
    let has_figures = claim.iter().any(|it| !it.quantities.is_empty());
    if !has_figures && !is_a_ground {
        return None;
    }
    let is_of_the_table =
        |it: &Sentence| Row::of(&it.excerpt, index).is_some_and(|it| it.head == head);
    let place = grounds.iter().position(|it| is_of_the_table(it))?;
    grounds.retain(|it| !is_of_the_table(it));
    grounds.insert(place, sentence);

    // A head of years shares no word with the claim, and so is not among the nearest sentences.
    let is_its_head = |it: &Sentence| row.is_under(&it.excerpt, index);
    if has_figures && !keys(head).is_disjoint(&said) && !grounds.iter().any(|it| is_its_head(it)) {
        let mut above = index.before(&sentence.excerpt).take(MOST_READ);
        grounds.extend(above.find(|it| is_its_head(it)));
    }

    let cell = claim.iter().find_map(|own| row.cell_against(own, &said))?;
    let held = keys(&format!("{} {}", row.head, index.text(&sentence.excerpt)));
    let adds_nothing = said.difference(&held).all(|it| generic::has(it));
    let label = row.cells.first()?;
    Some(Misreading {
        sentence: sentence.excerpt.clone(),
        premise: format!("{}, {}", label.as_one_text(), cell.as_one_text()),
        claim: assertion.text.clone(),
        is_plain: claim.len() == 1 && adds_nothing,
    })
}

/// The rows under a head whose whole label a claim has. "Pro Plus" does not name "Pro".
async fn named_rows<'a>(
    head: &str,
    said: &BTreeSet<String>,
    index: &'a Index,
    slice: &mut TimeSlice,
) -> Vec<(&'a Sentence, Row<'a>)> {
    let mut named = Vec::new();
    let matches = index.matches(said, slice).await;
    let rows = matches.iter().filter_map(|&Match { sentence, .. }| {
        let label = index
            .text(&sentence.excerpt)
            .strip_prefix('|')?
            .split('|')
            .next()?;
        Some((sentence, keys(label)))
    });
    for (sentence, label) in rows.take(MOST_READ) {
        if !label.is_empty() && label.is_subset(said) {
            let row = Row::of(&sentence.excerpt, index).filter(|it| it.head == head);
            named.extend(row.map(|row| (sentence, row)));
        }
        if named.len() > MOST_NAMED {
            return Vec::new();
        }
        slice.yield_if_spent().await;
    }

    let labels = Vec::from_iter(named.iter().map(|(_, row)| row.label()));
    named.retain(|(_, row)| {
        let own = row.label();
        !labels
            .iter()
            .any(|it| it.len() > own.len() && own.is_subset(it))
    });
    named
}
