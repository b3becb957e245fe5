//! The chunks that are due a vector.

use whorl_types::Result;
use whorl_types::index::{NamespaceId, Space, StaleChunks};

use crate::documents::chunk_filter::IS_PENDING;
use crate::documents::namespace::Namespace;
use crate::row::{Row, Value, params};
use crate::sql::Database;

/// Some namespaces in a language that have chunks with no vector, each tenant's smallest first.
pub async fn with_unembedded(
    database: Database<'_>,
    language: &str,
    limit: u32,
) -> Result<Vec<NamespaceId>> {
    let select = "
        SELECT tenant, name FROM namespaces
        WHERE language = ?1 AND former_name IS NULL AND (
          SELECT 1 FROM chunks WHERE namespace = namespaces.id AND stamp = ''
            AND (SELECT pending FROM documents WHERE documents.id = document) IS NULL
          LIMIT 1
        ) = 1
        ORDER BY row_number() OVER (PARTITION BY tenant ORDER BY chunk_count, id), random()
        LIMIT ?2";
    let read = |row: &mut Row| {
        Ok(NamespaceId {
            tenant: row.take()?,
            name: row.take()?,
        })
    };
    database.all(select, params![language, limit], read).await
}

impl Namespace {
    /// Up to `limit` chunks that have no vector in a space, and how many more there are.
    pub async fn stale(&self, space: &Space, limit: u32) -> Result<StaleChunks> {
        let parameters = params![self.id, space.stamp, space.passed_over()];
        self.some_of(&self.select_stale(), "", parameters, limit)
            .await
    }

    /// Whether any chunk has no vector in a space.
    pub async fn is_stale(&self, space: &Space) -> Result<bool> {
        let select = format!("{} LIMIT 1", self.select_stale());
        let parameters = params![self.id, space.stamp, space.passed_over()];
        Ok(self.database.count(&select, parameters).await? > 0)
    }

    /// Up to `limit` chunks that have no vector at all, and how many more there are.
    pub async fn unembedded(&self, limit: u32) -> Result<StaleChunks> {
        let select = format!("{} AND stamp = ''", self.select_own());
        self.some_of(&select, "ORDER BY id", params![self.id], limit)
            .await
    }

    async fn some_of(
        &self,
        select: &str,
        order: &str,
        parameters: &[Value],
        limit: u32,
    ) -> Result<StaleChunks> {
        let some = format!("{select} {order} LIMIT {limit}");
        let chunks = self.database.all(&some, parameters, Row::take).await?;
        if chunks.len() < limit as usize {
            return Ok(StaleChunks {
                chunks,
                remaining: 0,
            });
        }

        let count = format!("SELECT count(*) FROM ({select}) AS stale");
        let count: Option<u64> = self.database.first(&count, parameters, Row::take).await?;
        Ok(StaleChunks {
            chunks,
            remaining: count.unwrap_or(0).saturating_sub(limit.into()),
        })
    }

    /// Two ranges, so that the index finds at once that there are none.
    fn select_stale(&self) -> String {
        let own = self.select_own();
        format!("{own} AND stamp < ?2 UNION ALL {own} AND stamp > ?3")
    }

    fn select_own(&self) -> String {
        let mut own = "SELECT id FROM chunks WHERE namespace = ?1".to_owned();
        if self.has_pending {
            own += &format!(" AND document NOT IN (SELECT id FROM documents WHERE {IS_PENDING})");
        }
        own
    }
}
