//! Each chunk's vector, and the search for the nearest.

mod blocks;
mod codes;
mod pgvector;

use serde_json::{Value, json};

use super::Namespace;
use super::selection::Sieve;
use crate::row::{Row, params};
use crate::sql::Database;
use whorl_types::Result;
use whorl_types::index::Space;

/// Two ranges, so that the index finds at once that there are none.
const STALE: &str = "SELECT id FROM chunks WHERE namespace = ?1 AND stamp < ?2
                     UNION ALL SELECT id FROM chunks WHERE namespace = ?1 AND stamp > ?2";

/// A chunk and its cosine.
type Neighbour = (u64, f64);

pub struct Search<'a> {
    pub space: &'a Space,
    pub vector: &'a [f32],
    pub sieve: &'a Sieve,
    /// How many to return.
    pub pool: usize,
    /// How many of the first of them must be the true nearest.
    pub limit: usize,
}

impl Namespace<'_> {
    /// Little-endian floats in hex, or Postgres's literal of an array.
    pub(super) fn encode(&self, vector: &[f32]) -> String {
        match self.database {
            Database::Sqlite(_) => hex::encode(vector.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>()),
            Database::Postgres(_) => pgvector::array(vector),
        }
    }

    pub async fn nearest(&self, search: &Search<'_>) -> Result<Vec<Neighbour>> {
        let mut found = match self.database {
            Database::Sqlite(sql) => blocks::nearest(sql, self.id, search)?,
            Database::Postgres(_) => pgvector::nearest(self, search).await?,
        };
        keep_nearest(&mut found, search.pool);
        Ok(found)
    }

    pub async fn stale(&self, space: &Space, limit: u32) -> Result<Vec<u64>> {
        self.database.all(&format!("{STALE} LIMIT ?3"), params![self.id, space.stamp, limit], Row::take).await
    }

    pub async fn count_stale(&self, space: &Space) -> Result<u64> {
        let count = format!("SELECT count(*) FROM ({STALE}) AS stale");
        Ok(self.database.first(&count, params![self.id, space.stamp], Row::take).await?.unwrap_or(0))
    }

    pub async fn embed(&self, space: &Space, vectors: &[(u64, Vec<f32>)]) -> Result<()> {
        let update = match self.database {
            Database::Sqlite(_) => {
                "UPDATE chunks SET stamp = ?2, vector = unhex(value ->> 1) FROM json_each(?3)
                 WHERE +namespace = ?1 AND chunks.id = value ->> 0"
            }
            Database::Postgres(_) => {
                "UPDATE chunks SET stamp = ?2, vector = (value ->> 1)::REAL[] FROM jsonb_array_elements(?3::TEXT::JSONB)
                 WHERE namespace = ?1 AND id = (value -> 0)::BIGINT"
            }
        };
        let vectors = Value::from_iter(vectors.iter().map(|(chunk, vector)| json!([chunk, self.encode(vector)])));
        self.database.run(update, params![self.id, space.stamp, vectors.to_string()]).await?;
        self.index(space).await;
        tidy(self.database).await;
        Ok(())
    }

    /// Readies the index after a write. A search is right without it, so a failure is not passed on.
    pub async fn index(&self, space: &Space) {
        _ = match self.database {
            Database::Sqlite(sql) => blocks::pack(sql, self.id, space, blocks::Which::Full),
            Database::Postgres(_) => pgvector::index(self, space).await,
        };
    }
}

/// Drops the indexes of spaces that have no vector left, and all that this pgvector could corrupt.
/// No search uses either, so a failure is not passed on.
pub async fn tidy(database: Database<'_>) {
    if let Database::Postgres(_) = database {
        _ = pgvector::drop_unused(database).await;
    }
}

/// Equal cosines keep the order of storing.
fn keep_nearest(found: &mut Vec<Neighbour>, count: usize) {
    found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    // A search that runs beside a write can meet a chunk twice.
    found.dedup();
    found.truncate(count);
}
