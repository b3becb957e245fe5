//! Each chunk's vector, and the search for the nearest.

mod blocks;
mod codes;
mod pgvector;
mod query;
mod scan;
mod stale;

use serde_json::{Value, json};
use whorl_types::Result;
use whorl_types::index::{ChunkVector, EmbeddedChunk, Neighbour, Space};

pub use self::query::VectorQuery;
pub use self::stale::with_unembedded;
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
            Database::Sqlite(_) => {
                hex::encode(Vec::from_iter(vector.iter().flat_map(|x| x.to_le_bytes())))
            }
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

    /// Up to `limit` of those chunks of a version that have a vector, by their ids after `after`.
    pub async fn embedded(&self, row: u64, after: u64, limit: u32) -> Result<Vec<EmbeddedChunk>> {
        let vector = match self.database {
            Database::Sqlite(_) => "vector",
            Database::Postgres(_) => "array_to_string(vector, ',')",
        };
        let select = format!(
            "SELECT id, text, stamp, {vector} FROM chunks WHERE id IN (
               SELECT id FROM chunks
               WHERE document = ?4 AND +namespace = ?1 AND stamp || '' <> '' AND +id > ?2
               ORDER BY +id LIMIT ?3
             ) ORDER BY id"
        );
        let read = |row: &mut Row| {
            Ok(EmbeddedChunk {
                chunk: row.take()?,
                text: row.take()?,
                stamp: row.take()?,
                vector: match self.database {
                    Database::Sqlite(_) => codes::floats(&row.take::<Vec<u8>>()?).collect(),
                    Database::Postgres(_) => pgvector::numbers(&row.take::<String>()?)?,
                },
            })
        };
        self.database
            .all(&select, params![self.id, after, limit, row], read)
            .await
    }

    /// Replaces the vectors of those chunks that still exist.
    pub async fn embed(&self, space: &Space, vectors: &[ChunkVector]) -> Result<()> {
        let update = match self.database {
            Database::Sqlite(_) => {
                "UPDATE chunks SET stamp = value ->> 1, vector = unhex(value ->> 2) FROM json_each(?2)
                 WHERE +namespace = ?1 AND chunks.id = value ->> 0"
            }
            Database::Postgres(_) => {
                "UPDATE chunks SET stamp = value ->> 1, vector = (value ->> 2)::REAL[]
                 FROM jsonb_array_elements(?2::TEXT::JSONB)
                 WHERE namespace = ?1 AND id = (value -> 0)::BIGINT"
            }
        };

        let mut pacer = self.pacer();
        for slice in vectors.chunks(REPLACED_AT_ONCE) {
            let rows = slice.iter().map(|ChunkVector { chunk, vector }| {
                let stamp = if vector.is_empty() {
                    space.passed_over()
                } else {
                    space.stamp.clone()
                };
                json!([chunk, stamp, self.encode_vector(vector)])
            });
            let parameters = params![self.id, Value::from_iter(rows).to_string()];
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
            Database::Sqlite(sql) => {
                blocks::Blocks {
                    sql,
                    namespace: self.id,
                    space,
                }
                .pack_full(pacer)
                .await
            }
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
