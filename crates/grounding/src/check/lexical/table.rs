//! Whether a claim has a cell of a table from its own row and column.
//!
//! By their words alone, rows would lend each cell to every column, and a "No" would deny nothing.

use std::collections::BTreeSet;

use whorl_ports::TimeSlice;

use super::Misreading;
use super::in_context::keys;
use super::row::{Origin, Row};
use crate::clauses::{clauses, generic};
use crate::index::{Index, Match, Sentence};
use crate::statements::Assertion;

/// How many cells of an answer's row, or clauses of a sentence, are looked up.
const MOST_COLUMNS: usize = 16;

/// How many rows are looked at for one claim.
const MOST_READ: usize = 256;

/// A claim that names more rows is about none in particular.
const MOST_NAMED: usize = 8;

/// Puts the row that a claim names in the place of those that it borrows from, and finds a cell
/// that it has misread.
pub async fn settle<'a>(
    assertion: &Assertion,
    grounds: &mut Vec<&'a Sentence>,
    index: &'a Index,
    slice: &mut TimeSlice,
) -> Option<Misreading> {
    let head = grounds
        .iter()
        .find_map(|it| Row::of(&it.excerpt, index))?
        .head;
    let row_of = |it: &Sentence| Row::of(&it.excerpt, index).filter(|it| it.head == head);
    let neighbours = Vec::from_iter(grounds.iter().filter_map(|it| row_of(it)));
    if assertion.text.starts_with('|') {
        // A copy is right whatever its cells would say as claims.
        let is_a_copy = grounds
            .iter()
            .any(|it| index.text(&it.excerpt) == assertion.text);
        let own = Row::new(assertion.head.as_ref()?, &assertion.text).filter(|_| !is_a_copy)?;
        return misread_in_row(&own, head, &neighbours, index, slice).await;
    }

    let (claim, said) = (clauses(&assertion.text), keys(&assertion.text));
    let named = named_rows(head, &said, index, slice).await;

    // A sentence outside the table may say the claim for itself.
    let rests_on_the_table = grounds
        .first()
        .is_some_and(|it| row_of(it).is_some() || index.text(&it.excerpt) == head);
    let replaced = rests_on_the_table
        .then(|| replaced_cell(&assertion.text, &named, &neighbours))
        .flatten();
    let [(sentence, row)] = named.as_slice() else {
        return replaced;
    };

    // A label may be a common word. It names a row for sure only if a figure is at stake.
    let is_a_ground = grounds.iter().any(|it| it.excerpt == sentence.excerpt);
    let has_figures = claim.iter().any(|it| !it.quantities.is_empty());
    if !has_figures && !is_a_ground {
        return replaced;
    }
    let place = grounds.iter().position(|it| row_of(it).is_some())?;
    grounds.retain(|it| row_of(it).is_none());
    grounds.insert(place, sentence);

    // A head of years shares no word with the claim, and so is not among the nearest sentences.
    let is_its_head = |it: &Sentence| row.is_under(&it.excerpt, index);
    if has_figures && !keys(head).is_disjoint(&said) && !grounds.iter().any(|it| is_its_head(it)) {
        let mut above = index.before(&sentence.excerpt).take(MOST_READ);
        grounds.extend(above.find(|it| is_its_head(it)));
    }

    let against = claim
        .iter()
        .find_map(|own| row.cell_against(own, &said, Origin::Prose));
    let Some(premise) = against else {
        return replaced;
    };
    let held = keys(&format!("{head} {}", index.text(&sentence.excerpt)));
    let adds_nothing = said.difference(&held).all(|it| generic::has(it));
    Some(Misreading {
        sentence: sentence.excerpt.clone(),
        premise,
        claim: assertion.text.clone(),
        is_plain: claim.len() == 1 && adds_nothing,
    })
}

/// The first cell of the `named` rows in whose place a claim has the words of another.
fn replaced_cell(
    claim: &str,
    named: &[(&Sentence, Row)],
    neighbours: &[Row],
) -> Option<Misreading> {
    let clauses = clauses(claim);
    // The scattered words of a value may happen to make up a second label.
    let mut meant = named
        .iter()
        .filter(|(_, row)| named.len() == 1 || row.is_spelled_out_in(claim));
    meant.find_map(|(sentence, row)| {
        let mut cells = clauses
            .iter()
            .take(MOST_COLUMNS)
            .filter_map(|own| row.cell_replaced(own, claim, neighbours));
        Some(Misreading {
            sentence: sentence.excerpt.clone(),
            premise: cells.next()?,
            claim: claim.into(),
            // Two texts may mean the same.
            is_plain: false,
        })
    })
}

/// The first cell of the answer's own row that the table under `head` says otherwise of. The two
/// tables may have rows and columns the other way round.
async fn misread_in_row(
    own: &Row<'_>,
    head: &str,
    neighbours: &[Row<'_>],
    index: &Index,
    slice: &mut TimeSlice,
) -> Option<Misreading> {
    for claim in own.as_claims().take(MOST_COLUMNS) {
        let said = keys(&claim);
        if let [(sentence, row)] = named_rows(head, &said, index, slice).await.as_slice()
            && let [clause] = clauses(&claim).as_slice()
            && let Some(premise) = row
                .cell_against(clause, &said, Origin::Cell)
                .or_else(|| row.cell_replaced(clause, &claim, neighbours))
        {
            return Some(Misreading {
                sentence: sentence.excerpt.clone(),
                premise,
                claim,
                is_plain: false,
            });
        }
    }
    None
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
