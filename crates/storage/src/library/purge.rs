//! Deleting documents. The database takes their chunks, terms and vectors with them.

use whorl_types::common::{Instant, Source};
use whorl_types::sources;

use super::{Namespace, listed, vectors};
use crate::row::{Row, Value, params};
use crate::sql::Database;
use whorl_keyspace::digest;
use whorl_types::Result;

/// So that no one statement holds the database for long.
const AT_ONCE: u32 = 200;

/// A version that is to be deleted. The latest takes its whole document with it.
pub struct Target {
    pub tenant: String,
    pub document: Source,
    pub is_latest: bool,
    row: u64,
}

/// In the order of their tenants.
async fn targets(database: Database<'_>, condition: &str, parameters: &[Value]) -> Result<Vec<Target>> {
    let select = format!(
        "SELECT tenant, namespaces.name, found.name, is_latest, found.id
         FROM (SELECT id, namespace, name, is_latest FROM documents WHERE {condition}) AS found
         CROSS JOIN namespaces WHERE namespaces.id = found.namespace ORDER BY tenant"
    );
    let target = |row: &mut Row| {
        let (tenant, namespace, id): (String, String, String) = (row.take()?, row.take()?, row.take()?);
        let document = sources::document(&tenant, &namespace, &id);
        Ok(Target { tenant, document, is_latest: row.take()?, row: row.take()? })
    };
    database.all(&select, parameters, target).await
}

/// Some of the versions that belong to an end user.
pub async fn of_user(database: Database<'_>, tenant: &str, user: &str) -> Result<Vec<Target>> {
    let condition =
        "namespace IN (SELECT id FROM namespaces WHERE tenant = ?1) AND is_restricted = 1 AND owner = ?2 LIMIT ?3";
    targets(database, condition, params![tenant, digest(user), AT_ONCE]).await
}

/// Some of the documents that have expired, and at most `limit`.
pub async fn expired(database: Database<'_>, limit: u32, now: Instant) -> Result<Vec<Target>> {
    targets(database, "expires_at <= ?1 AND is_latest = 1 LIMIT ?2", params![now, limit.min(AT_ONCE)]).await
}

/// Passes over a target that has been replaced meanwhile. Returns how many documents are gone.
pub async fn delete(database: Database<'_>, tenant: &str, targets: &[Target]) -> Result<u32> {
    let rows = |is_latest| listed(targets.iter().filter(|it| it.is_latest == is_latest).map(|it| it.row));
    let (latest, older) = (rows(true), rows(false));
    let deleted = match database {
        Database::Sqlite(sql) => {
            sql.run(&format!("DELETE FROM documents WHERE id IN ({older})"), &[])?;
            let delete = format!(
                "DELETE FROM documents
                 WHERE (namespace, name) IN (SELECT namespace, name FROM documents WHERE id IN ({latest}) AND is_latest = 1)
                 RETURNING is_latest"
            );
            sql.all(&delete, &[], Row::take::<bool>)?
        }
        Database::Postgres(_) => {
            let delete = format!("SELECT * FROM delete_documents(?1, '{{{latest}}}', '{{{older}}}')");
            database.all(&delete, params![tenant], Row::take).await?
        }
    };
    Ok(deleted.into_iter().map(u32::from).sum())
}

/// Returns once every commit of a tenant's documents that had begun has ended.
pub async fn wait_for_writers(database: Database<'_>, tenant: &str) -> Result<()> {
    match database {
        Database::Sqlite(_) => Ok(()),
        Database::Postgres(_) => database.run("SELECT lock_documents(?1)", params![tenant]).await,
    }
}

pub async fn tenant(database: Database<'_>, tenant: &str) -> Result<()> {
    database.run("DELETE FROM namespaces WHERE tenant = ?1", params![tenant]).await?;
    vectors::tidy(database).await;
    Ok(())
}

impl Namespace<'_> {
    /// Those of the rows that are latest versions here.
    pub async fn targets(&self, rows: &[u64]) -> Result<Vec<Target>> {
        let condition = format!("+namespace = ?1 AND is_latest = 1 AND id IN ({})", listed(rows.iter().copied()));
        targets(self.database, &condition, params![self.id]).await
    }

    /// False if it still holds a document.
    pub async fn close(&self) -> Result<bool> {
        let delete = "DELETE FROM namespaces WHERE id = ?1 AND document_count = 0 RETURNING 1";
        let is_closed = self.database.count(delete, params![self.id]).await? > 0;
        vectors::tidy(self.database).await;
        Ok(is_closed)
    }
}
