//! Each chunk's vector, and the search for the nearest.

mod blocks;
mod codes;
mod pgvector;
mod query;
mod scan;

use serde_json::{Value, json};
use whorl_types::Result;
use whorl_types::index::{ChunkVector, Neighbour, Space, StaleChunks};

pub use self::query::VectorQuery;
use super::chunk_filter::IS_PENDING;
use super::namespace::Namespace;
use super::pacer::Pacer;
use crate::row::{Row, params};
use crate::sql::Database;

/// How many vectors one statement replaces.
const REPLACED_AT_ONCE: usize = 32;

impl Namespace {
    /// A vector as a statement takes it: little-endian floats in hex, or Postgres's array literal.
    pub fn encode_vector(&self, vector: &[f32]) -> String {
        match self.database {
            Database::Sqlite(_) => hex::encode(Vec::from_iter(vector.iter().flat_map(|x| x.to_le_bytes()))),
            Database::Postgres(_) => pgvector::array(vector),
        }
    }

    /// Nearest first.
    pub async fn nearest(&self, query: &VectorQuery<'_>) -> Result<Vec<Neighbour>> {
        let mut found = match self.database {
            Database::Sqlite(sql) => scan::nearest(sql, self, query).await?,
            Database::Postgres(_) => pgvector::nearest(self, query).await?,
        };
        query::keep_nearest(&mut found, query.pool);
        Ok(found)
    }

    /// Up to `limit` chunks that have no vector in a space, and how many more there are.
    pub async fn stale(&self, space: &Space, limit: u32) -> Result<StaleChunks> {
        let chunks = self.some_stale(space, limit).await?;
        if chunks.len() < limit as usize {
            return Ok(StaleChunks { chunks, remaining: 0 });
        }

        let count = format!("SELECT count(*) FROM ({}) AS stale", self.select_stale());
        let count: Option<u64> = self.database.first(&count, params![self.id, space.stamp], Row::take).await?;
        Ok(StaleChunks { chunks, remaining: count.unwrap_or(0).saturating_sub(limit.into()) })
    }

    /// As [`Self::stale`], without the count.
    pub async fn some_stale(&self, space: &Space, limit: u32) -> Result<Vec<u64>> {
        let select = format!("{} LIMIT ?3", self.select_stale());
        self.database.all(&select, params![self.id, space.stamp, limit], Row::take).await
    }

    /// Two ranges, so that the index finds at once that there are none.
    fn select_stale(&self) -> String {
        let mut own = "SELECT id FROM chunks WHERE namespace = ?1".to_owned();
        if self.has_pending {
            own += &format!(" AND document NOT IN (SELECT id FROM documents WHERE {IS_PENDING})");
        }
        format!("{own} AND stamp < ?2 UNION ALL {own} AND stamp > ?2")
    }

    /// Replaces the vectors of those chunks that still exist.
    pub async fn embed(&self, space: &Space, vectors: &[ChunkVector]) -> Result<()> {
        let update = match self.database {
            Database::Sqlite(_) => {
                "UPDATE chunks SET stamp = ?2, vector = unhex(value ->> 1) FROM json_each(?3)
                 WHERE +namespace = ?1 AND chunks.id = value ->> 0"
            }
            Database::Postgres(_) => {
                "UPDATE chunks SET stamp = ?2, vector = (value ->> 1)::REAL[]
                 FROM jsonb_array_elements(?3::TEXT::JSONB)
                 WHERE namespace = ?1 AND id = (value -> 0)::BIGINT"
            }
        };

        let mut pacer = self.pacer();
        for slice in vectors.chunks(REPLACED_AT_ONCE) {
            let pairs = slice.iter().map(|it| json!([it.chunk, self.encode_vector(&it.vector)]));
            let parameters = params![self.id, space.stamp, Value::from_iter(pairs).to_string()];
            pacer.write(self.database.run(update, parameters)).await?;
        }

        self.index_vectors(space, &mut pacer).await;
        drop_unused_indexes(self.database).await;
        Ok(())
    }

    /// Readies the index after a write. A search is right without it, so a failure is not passed
    /// on.
    pub async fn index_vectors(&self, space: &Space, pacer: &mut Pacer) {
        _ = match self.database {
            Database::Sqlite(sql) => blocks::Blocks { sql, namespace: self.id, space }.pack_full(pacer).await,
            Database::Postgres(_) => pgvector::index(self, space).await,
        };
    }
}

/// Drops the indexes of spaces that have no vector left, and all that this pgvector could corrupt.
/// No search uses either, so a failure is not passed on.
pub async fn drop_unused_indexes(database: Database<'_>) {
    if let Database::Postgres(_) = database {
        _ = pgvector::drop_unused(database).await;
    }
}
