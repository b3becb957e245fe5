//! Postings. All namespaces share one index, in which each term carries its namespace.

use whorl_types::Result;
use whorl_types::index::{Occurrences, Posting};

use super::chunk_filter::ChunkFilter;
use super::namespace::Namespace;
use super::statement::take_numbers;
use crate::row::{Row, json_array, params};
use crate::sql::Database;

// Each gives a row for each term, with a number for each of its occurrences: the chunk's id times
// 65536, plus the chunk's count of terms.
const SQLITE: &str = "
    SELECT (SELECT group_concat(doc) FROM occurrences WHERE term = wanted.value)
    FROM json_each(?1) AS wanted ORDER BY wanted.key";
const POSTGRES: &str = "
    SELECT (SELECT string_agg(repeat(chunk * 65536 + term_count || ',',
                                     cardinality(array_positions(terms, term))), '')
            FROM chunk_terms WHERE terms @> ARRAY[term])
    FROM json_array_elements_text(?1::TEXT::JSON) WITH ORDINALITY AS wanted (term, place)
    ORDER BY place";

/// A chunk's count of terms must fit its 16 bits, so further ones are not indexed.
pub const MOST_TERMS: usize = u16::MAX as usize;

impl Namespace {
    /// A term as the index holds it. The first `x` ends the number, so no two collide.
    pub fn qualify(&self, term: &str) -> String {
        format!("{}x{term}", self.id)
    }

    /// Counts the `visible` chunks that hold each term, and lists those that are also `selected`.
    pub async fn occurrences(
        &self,
        terms: &[String],
        visible: &ChunkFilter,
        selected: &ChunkFilter,
    ) -> Result<Vec<Occurrences>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }

        let select = match self.database {
            Database::Sqlite(_) => SQLITE,
            Database::Postgres(_) => POSTGRES,
        };
        let read = |row: &mut Row| {
            let mut postings: Vec<_> = take_numbers(row)?
                .chunk_by(u64::eq)
                .filter_map(posting)
                .collect();
            postings.retain(|posting| visible.passes(posting.chunk));
            let chunk_count = postings.len() as u64;
            postings.retain(|posting| selected.passes(posting.chunk));
            Ok(Occurrences {
                chunk_count,
                selected: postings,
            })
        };
        let wanted = json_array(terms.iter().map(|term| self.qualify(term)));
        self.database.all(select, params![wanted], read).await
    }
}

/// From all occurrences of a term in one chunk.
fn posting(occurrences: &[u64]) -> Option<Posting> {
    let packed = occurrences.first()?;
    Some(Posting {
        chunk: packed >> 16,
        count: occurrences.len() as u32,
        length: u32::from(*packed as u16),
    })
}
