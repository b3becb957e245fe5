//! Postings. All namespaces share one index, in which each term carries its namespace.

use super::selection::Sieve;
use super::{Namespace, unpack};
use crate::row::{json_array, params};
use crate::sql::Database;
use whorl_types::Result;
use whorl_types::index::{Occurrences, Posting};

// For each term, one number for each occurrence: the chunk's id times 65536, plus its term count.
const SQLITE: &str = "SELECT (SELECT group_concat(doc) FROM occurrences WHERE term = wanted.value)
                      FROM json_each(?1) AS wanted ORDER BY wanted.key";
const POSTGRES: &str = "
    SELECT (SELECT string_agg(repeat(chunk * 65536 + term_count || ',', cardinality(array_positions(terms, term))), '')
            FROM chunk_terms WHERE terms @> ARRAY[term])
    FROM json_array_elements_text(?1::TEXT::JSON) WITH ORDINALITY AS wanted (term, place) ORDER BY place";

impl Namespace<'_> {
    /// The first `x` ends the number, so no two collide.
    pub(super) fn qualify(&self, term: &str) -> String {
        format!("{}x{term}", self.id)
    }

    /// Only `visible` chunks are counted, and only those that also pass `sieve` are returned.
    pub async fn occurrences(&self, terms: &[String], visible: &Sieve, sieve: &Sieve) -> Result<Vec<Occurrences>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let select = if matches!(self.database, Database::Sqlite(_)) { SQLITE } else { POSTGRES };
        let posting = |run: &[u64]| {
            run.first().map(|packed| Posting {
                chunk: packed >> 16,
                count: run.len() as u32,
                length: u32::from(*packed as u16),
            })
        };
        let wanted = json_array(terms.iter().map(|term| self.qualify(term)));
        self.database
            .all(select, params![wanted], |row| {
                let mut selected: Vec<_> = unpack(row)?.chunk_by(u64::eq).filter_map(posting).collect();
                selected.retain(|posting| visible.passes(posting.chunk));
                let chunk_count = selected.len() as u64;
                selected.retain(|posting| sieve.passes(posting.chunk));
                Ok(Occurrences { chunk_count, selected })
            })
            .await
    }
}
