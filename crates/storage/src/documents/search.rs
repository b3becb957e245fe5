//! Asking both indexes of a namespace.

use whorl_types::Result;
use whorl_types::index::{Embedding, Findings, Probe, Selection};

use super::namespace::Namespace;
use super::vectors::VectorQuery;

impl Namespace {
    /// What the indexes hold for a probe, among the selected documents.
    pub async fn search(&self, selection: &Selection, probe: &Probe) -> Result<Findings> {
        let selected = &self.chunk_filter(selection).await?;
        // Statistics ignore the clauses. They leave out what the viewer may not see, or a score
        // would tell which words that holds.
        let visible = if selection.clauses.is_empty() {
            selected
        } else {
            &self
                .chunk_filter(&Selection {
                    clauses: Vec::new(),
                    ..selection.clone()
                })
                .await?
        };

        let mut findings = Findings {
            chunk_count: visible.chunk_count,
            term_count: visible.term_count,
            terms: self.occurrences(&probe.terms, visible, selected).await?,
            neighbours: Vec::new(),
            is_stale: false,
            is_torn: false,
        };
        if let Some(Embedding { space, vector }) = &probe.embedding {
            let (pool, limit) = (probe.pool as usize, probe.limit as usize);
            findings.neighbours = self
                .nearest(&VectorQuery {
                    space,
                    vector,
                    filter: selected,
                    pool,
                    limit,
                })
                .await?;
            findings.is_stale = self.is_stale(space).await?;
        }

        // Postings alone come from one statement. A list of chunks, and vectors, take several.
        if !selected.passes_all() || probe.embedding.is_some() {
            findings.is_torn = self.find_again().await?.replaced_count != self.replaced_count;
        }
        Ok(findings)
    }
}
