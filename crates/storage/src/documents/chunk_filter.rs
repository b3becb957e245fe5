//! Which chunks a search may return. The indexes hold those of all documents, seen or not.

use std::collections::HashSet;

use whorl_types::Result;
use whorl_types::index::Selection;

use super::namespace::Namespace;
use super::selection::Start;
use super::statement::{Parameters, take_numbers};
use crate::row::Row;

/// True of the versions in the namespace `?1` whose chunks nobody may see.
pub const IS_PENDING: &str = "documents.namespace = ?1 AND pending IN ('staged', 'replaced', 'deleted')";

/// What a filter's list means. It is whichever makes the list shorter.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    Allowed,
    Denied,
}

/// The chunks of a namespace that a selection takes.
pub struct ChunkFilter {
    pub meaning: Listed,
    pub listed: HashSet<u64>,
    /// How many chunks pass.
    pub chunk_count: u64,
    /// How many terms those hold.
    pub term_count: u64,
}

impl ChunkFilter {
    pub fn passes(&self, chunk: u64) -> bool {
        match self.meaning {
            Listed::Allowed => self.listed.contains(&chunk),
            Listed::Denied => !self.listed.contains(&chunk),
        }
    }

    pub fn passes_all(&self) -> bool {
        self.meaning == Listed::Denied && self.listed.is_empty()
    }
}

impl Namespace {
    pub async fn chunk_filter(&self, selection: &Selection) -> Result<ChunkFilter> {
        let is_narrow = !selection.clauses.is_empty() || selection.ids.is_some() || selection.rows.is_some();
        let is_mostly_hidden = selection.user.is_some() && self.restricted_count * 2 > self.description.documents;
        if is_narrow || is_mostly_hidden { self.allowing(selection).await } else { self.denying(selection).await }
    }

    async fn allowing(&self, selection: &Selection) -> Result<ChunkFilter> {
        let mut parameters = Parameters::new(self.id);
        let start = if selection.clauses.is_empty() { Start::Names } else { Start::Elsewhere };
        // All that match are needed, so each clause is collected rather than asked of each
        // document.
        let mut condition = parameters.selects(&Selection { clauses: Vec::new(), ..selection.clone() }, start);
        for clause in &selection.clauses {
            condition += &format!(" AND documents.id IN ({})", parameters.rows_meeting(clause));
        }

        let (listed, term_count) = self.chunks_where(&condition, parameters).await?;
        Ok(ChunkFilter { meaning: Listed::Allowed, chunk_count: listed.len() as u64, term_count, listed })
    }

    async fn denying(&self, selection: &Selection) -> Result<ChunkFilter> {
        let (mut listed, mut hidden_terms) = (HashSet::new(), 0);
        if self.restricted_count > 0 {
            let mut parameters = Parameters::new(self.id);
            let condition = format!(
                "documents.namespace = ?1 AND is_restricted = 1 AND is_latest = 1 AND ({}) IS NOT TRUE",
                parameters.is_visible(selection)
            );
            (listed, hidden_terms) = self.chunks_where(&condition, parameters).await?;
        }
        let chunk_count = self.chunk_count.saturating_sub(listed.len() as u64);
        let term_count = self.term_count.saturating_sub(hidden_terms);

        // The namespace's counts leave these out already.
        if self.has_pending {
            listed.extend(self.chunks_where(IS_PENDING, Parameters::new(self.id)).await?.0);
        }
        Ok(ChunkFilter { meaning: Listed::Denied, listed, chunk_count, term_count })
    }

    /// The chunks of some documents, and how many terms they hold.
    async fn chunks_where(&self, condition: &str, parameters: Parameters) -> Result<(HashSet<u64>, u64)> {
        let select = format!(
            "SELECT string_agg(CAST(chunks.id AS TEXT), ','),
                    CAST(coalesce(sum(chunks.term_count), 0) AS BIGINT)
             FROM documents CROSS JOIN chunks WHERE chunks.document = documents.id AND {condition}"
        );
        let read = |row: &mut Row| Ok((HashSet::from_iter(take_numbers(row)?), row.take()?));
        Ok(self.database.first(&select, &parameters.0, read).await?.unwrap_or_default())
    }
}
