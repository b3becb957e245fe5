//! Deleting documents. The database takes their chunks, terms and vectors with them.

use std::collections::BTreeSet;

use whorl_types::common::Instant;

use super::{Namespace, listed, vectors};
use crate::Result;
use crate::database::Database;
use crate::records::drawers::digest;
use crate::sql::{Row, Value, params};

/// Deletes every version of each document that has a row meeting the condition. Returns the namespace of each.
async fn delete_where(database: Database<'_>, condition: &str, parameters: &[Value]) -> Result<Vec<u64>> {
    let delete = format!(
        "DELETE FROM documents WHERE (namespace, name) IN (SELECT namespace, name FROM documents WHERE {condition})
         RETURNING namespace, is_latest"
    );
    let deleted = database.all(&delete, parameters, |row| Ok((row.take()?, row.take::<bool>()?))).await?;
    Ok(deleted.into_iter().filter_map(|(namespace, is_latest)| is_latest.then_some(namespace)).collect())
}

impl Namespace<'_> {
    pub async fn delete(&self, rows: &[u64]) -> Result<u32> {
        let condition = format!("+namespace = ?1 AND is_latest = 1 AND id IN ({})", listed(rows.iter().copied()));
        Ok(delete_where(self.database, &condition, params![self.id]).await?.len() as u32)
    }

    /// False if it still holds a document.
    pub async fn close(&self) -> Result<bool> {
        let delete = "DELETE FROM namespaces WHERE id = ?1 AND document_count = 0 RETURNING 1";
        let is_closed = self.database.count(delete, params![self.id]).await? > 0;
        vectors::tidy(self.database).await;
        Ok(is_closed)
    }
}

pub async fn tenant(database: Database<'_>, tenant: &str) -> Result<()> {
    database.run("DELETE FROM namespaces WHERE tenant = ?1", params![tenant]).await?;
    vectors::tidy(database).await;
    Ok(())
}

/// Whether the user had any.
pub async fn user(database: Database<'_>, tenant: &str, user: &str) -> Result<bool> {
    let condition = "namespace IN (SELECT id FROM namespaces WHERE tenant = ?1) AND is_restricted = 1 AND owner = ?2";
    Ok(!delete_where(database, condition, params![tenant, digest(user)]).await?.is_empty())
}

/// Returns how many, and whose they were.
pub async fn expired(database: Database<'_>, limit: u32, now: Instant) -> Result<(u32, Vec<String>)> {
    let namespaces = delete_where(database, "expires_at <= ?1 AND is_latest = 1 LIMIT ?2", params![now, limit]).await?;
    if namespaces.is_empty() {
        return Ok((0, Vec::new()));
    }
    let select = format!(
        "SELECT DISTINCT tenant FROM namespaces WHERE id IN ({})",
        listed(BTreeSet::from_iter(namespaces.iter().copied()))
    );
    Ok((namespaces.len() as u32, database.all(&select, &[], Row::take).await?))
}
