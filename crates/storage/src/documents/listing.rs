//! A page of the documents that a selection takes, in the order of their names.
//!
//! There are two ways to one. *Walking* the names and testing each document is quick when many
//! match. *Collecting* all that meet one clause, and sorting those, is quick when few do. Neither
//! database knows which is the case. So the walk goes on in growing stretches, and after one that
//! has found little, collecting is tried with the same allowance. No statement is long.

use whorl_types::Result;
use whorl_types::index::Selection;

use super::namespace::Namespace;
use super::selection::Start;
use super::statement::{Parameters, opaque, take_numbers};
use crate::row::{Row, params};

/// How many rows a statement may look at, at first and at most.
const FIRST_ALLOWANCE: usize = 512;
const LARGEST_ALLOWANCE: usize = FIRST_ALLOWANCE * GROWTH * GROWTH;
const GROWTH: usize = 4;

/// What to read of each row of `documents`.
pub struct Projection<T> {
    pub columns: &'static str,
    pub read: fn(&mut Row) -> Result<T>,
}

/// The names after one, up to and including another if there is one.
struct Names<'a> {
    after: &'a str,
    up_to: Option<&'a str>,
}

impl Namespace {
    /// Up to `limit` of the selected versions whose names sort after `after`.
    pub async fn page<T>(
        &self,
        selection: &Selection,
        after: &str,
        limit: usize,
        projection: &Projection<T>,
    ) -> Result<Vec<T>> {
        if selection.ids.is_some() || selection.rows.is_some() {
            return self.select(selection, Names { after, up_to: None }, limit, projection).await;
        }

        let (mut page, mut after, mut allowance) = (Vec::new(), after.to_owned(), FIRST_ALLOWANCE);
        loop {
            let end = self.name_ahead(&after, allowance).await?;
            let names = Names { after: &after, up_to: end.as_deref() };
            let found = self.select(selection, names, limit - page.len(), projection).await?;
            let found_next_time = found.len() * GROWTH;
            page.extend(found);
            match end {
                Some(end) if page.len() < limit => after = end,
                Some(_) | None => return Ok(page),
            }
            self.system.yield_now().await;
            if allowance == LARGEST_ALLOWANCE {
                continue;
            }

            allowance *= GROWTH;
            let wanted = limit - page.len();
            if found_next_time < wanted
                && let Some(rows) = self.few_candidates(selection, allowance).await?
            {
                let narrowed = Selection { rows: Some(rows), ..selection.clone() };
                let names = Names { after: &after, up_to: None };
                page.extend(self.select(&narrowed, names, wanted, projection).await?);
                return Ok(page);
            }
        }
    }

    /// The name that lies `distance` rows past `after`, unless the namespace ends sooner.
    async fn name_ahead(&self, after: &str, distance: usize) -> Result<Option<String>> {
        let select = format!(
            "SELECT name FROM documents WHERE namespace = ?1 AND name > ?2
             ORDER BY name LIMIT 1 OFFSET {}",
            opaque(distance)
        );
        self.database.first(&select, params![self.id, after], Row::take).await
    }

    /// All rows that meet one of the clauses, if there is a clause that fewer than `most` meet.
    async fn few_candidates(&self, selection: &Selection, most: usize) -> Result<Option<Vec<u64>>> {
        for clause in &selection.clauses {
            let mut parameters = Parameters::new(self.id);
            let select = format!(
                "SELECT string_agg(CAST(document AS TEXT), ',')
                 FROM ({} ORDER BY key, number LIMIT {}) AS found",
                parameters.rows_meeting(clause),
                opaque(most)
            );
            let rows = self.database.first(&select, &parameters.0, take_numbers).await?.unwrap_or_default();
            if rows.len() < most {
                return Ok(Some(rows));
            }
            self.system.yield_now().await;
        }
        Ok(None)
    }

    async fn select<T>(
        &self,
        selection: &Selection,
        names: Names<'_>,
        limit: usize,
        projection: &Projection<T>,
    ) -> Result<Vec<T>> {
        let mut parameters = Parameters::new(self.id);
        let start = if selection.rows.is_some() { Start::Elsewhere } else { Start::Names };
        let mut condition = parameters.selects(selection, start);
        condition += &format!(" AND name > {}", parameters.add(names.after.to_owned()));
        if let Some(up_to) = names.up_to {
            condition += &format!(" AND name <= {}", parameters.add(up_to.to_owned()));
        }

        let select = format!(
            "SELECT {}
             FROM (SELECT * FROM documents WHERE {condition} ORDER BY name LIMIT {}) AS documents
             ORDER BY name",
            projection.columns,
            opaque(limit)
        );
        self.database.all(&select, &parameters.0, projection.read).await
    }
}
