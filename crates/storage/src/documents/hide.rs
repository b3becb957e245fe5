//! Finding what is to be deleted, and hiding it from every reader. See `purge` for the rest.

use whorl_keyspace::digest;
use whorl_types::common::{Instant, Source};
use whorl_types::index::Selection;
use whorl_types::{Result, sources};

use super::listing::Projection;
use super::namespace::Namespace;
use super::pacer::Pacer;
use super::purge::AS_DELETED;
use super::statement::{as_only_writer, id_list, opaque, slices};
use crate::row::{Row, Value, json_array, params};
use crate::sql::Database;

/// How many rows one statement hides.
const AT_ONCE: usize = 128;

/// A version that is to be deleted. The latest takes its whole document with it.
pub struct Target {
    pub tenant: String,
    pub namespace: String,
    pub name: String,
    pub is_latest: bool,
    row: u64,
    version: i64,
}

impl Target {
    /// What the records that quote its document rest on.
    pub fn source(&self) -> Source {
        sources::document(&self.tenant, &self.namespace, &self.name)
    }
}

/// A namespace that has been hidden, and is still to be purged.
pub struct DeletedNamespace {
    pub tenant: String,
    pub id: i64,
}

impl Namespace {
    /// Up to `limit` of the selected documents whose names sort after `after`, in that order.
    pub async fn targets(
        &self,
        selection: &Selection,
        after: &str,
        limit: usize,
    ) -> Result<Vec<Target>> {
        let projection = Projection {
            columns: "name, id, version",
            read: |row| Ok((row.take()?, row.take()?, row.take()?)),
        };
        let target = |(name, row, version)| Target {
            tenant: self.tenant.clone(),
            namespace: self.description.name.clone(),
            name,
            is_latest: true,
            row,
            version,
        };
        Ok(self
            .page(selection, after, limit, &projection)
            .await?
            .into_iter()
            .map(target)
            .collect())
    }

    /// Hides the whole namespace and frees its name. Gives nothing, and does nothing, if it holds a
    /// scoped document that has none of these facets.
    pub async fn hide(&self, scopes: Option<Vec<String>>) -> Result<Option<DeletedNamespace>> {
        let scopes = scopes.map(json_array);
        let is_hidden = match self.database {
            Database::Sqlite(sql) => sql.transaction(|| {
                let out_of_scope = "
                    SELECT 1 FROM documents
                    WHERE ?2 IS NOT NULL AND namespace = ?1 AND is_scoped = 1 AND is_latest = 1
                      AND NOT EXISTS (SELECT 1 FROM facets WHERE document = documents.id
                                      AND key IN (SELECT value FROM json_each(?2)))
                    LIMIT 1";
                if !sql
                    .execute(out_of_scope, params![self.id, scopes])?
                    .is_empty()
                {
                    return Ok(false);
                }
                sql.run(&format!("{HIDE_NAMESPACES} AND id = ?1"), params![self.id])
                    .map(|()| true)
            })?,
            Database::Postgres(_) => {
                let parameters = params![self.tenant, self.id, scopes];
                self.database
                    .first("SELECT hide_namespace(?1, ?2, ?3)", parameters, Row::take)
                    .await?
                    == Some(true)
            }
        };
        Ok(is_hidden.then(|| DeletedNamespace {
            tenant: self.tenant.clone(),
            id: self.id,
        }))
    }
}

/// No name that a tenant can give holds a slash.
const HIDE_NAMESPACES: &str =
    "UPDATE namespaces SET former_name = name, name = '/' || id WHERE former_name IS NULL";

/// Hides all of a tenant's namespaces.
pub async fn all_namespaces(pacer: &mut Pacer, tenant: &str) -> Result<()> {
    let database = pacer.database;
    let update = format!(
        "{HIDE_NAMESPACES} AND {}
         AND id IN (SELECT id FROM namespaces WHERE tenant = ?1 AND former_name IS NULL LIMIT {AT_ONCE})
         RETURNING 1",
        as_only_writer(database)
    );
    while pacer
        .write(database.count(&update, params![tenant]))
        .await?
        > 0
    {}
    Ok(())
}

/// The deleted namespaces of one tenant.
pub async fn deleted_namespaces(
    database: Database<'_>,
    tenant: &str,
) -> Result<Vec<DeletedNamespace>> {
    let select = "SELECT tenant, id FROM namespaces WHERE tenant = ?1 AND former_name IS NOT NULL ORDER BY id";
    database
        .all(select, params![tenant], deleted_namespace)
        .await
}

/// One deleted namespace of any tenant.
pub async fn any_deleted_namespace(database: Database<'_>) -> Result<Option<DeletedNamespace>> {
    let select = "SELECT tenant, id FROM namespaces WHERE former_name IS NOT NULL ORDER BY tenant, id LIMIT 1";
    database.first(select, &[], deleted_namespace).await
}

fn deleted_namespace(row: &mut Row) -> Result<DeletedNamespace> {
    Ok(DeletedNamespace {
        tenant: row.take()?,
        id: row.take()?,
    })
}

impl DeletedNamespace {
    /// Some of its documents whose names sort after `after`, in that order.
    pub async fn targets(&self, database: Database<'_>, after: &str) -> Result<Vec<Target>> {
        let rows = "documents WHERE namespace = ?1 AND name > ?2 AND is_latest = 1 ORDER BY name";
        find(database, rows, params![self.id, after]).await
    }
}

/// Some of the versions that belong to an end user, also those that are only staged.
pub async fn of_user(database: Database<'_>, tenant: &str, user: &str) -> Result<Vec<Target>> {
    let rows = "(SELECT id AS own FROM namespaces WHERE tenant = ?1) AS own CROSS JOIN documents
                WHERE namespace = own AND is_restricted = 1 AND owner = ?2";
    find(database, rows, params![tenant, digest(user)]).await
}

/// Some of one tenant's documents that have expired.
pub async fn expired_of(database: Database<'_>, tenant: &str, now: Instant) -> Result<Vec<Target>> {
    let rows = "(SELECT id AS own FROM namespaces WHERE tenant = ?1) AS own CROSS JOIN documents
                WHERE namespace = own AND expires_at <= ?2 AND is_latest = 1";
    find(database, rows, params![tenant, now]).await
}

/// Some documents of any tenant that have expired.
pub async fn expired(database: Database<'_>, now: Instant) -> Result<Vec<Target>> {
    find(
        database,
        "documents WHERE expires_at <= ?1 AND is_latest = 1 ORDER BY expires_at",
        params![now],
    )
    .await
}

/// Whether any tenant has a document that has expired, or a namespace that is still being deleted.
pub async fn is_any_overdue(database: Database<'_>, now: Instant) -> Result<bool> {
    let select = "
        SELECT 1 WHERE EXISTS (SELECT 1 FROM namespaces WHERE former_name IS NOT NULL)
        OR (SELECT min(expires_at) FROM documents WHERE expires_at IS NOT NULL AND is_latest = 1) <= ?1";
    Ok(database.count(select, params![now]).await? > 0)
}

/// The first of some rows, sorted by tenant and then by name.
async fn find(database: Database<'_>, rows: &str, parameters: &[Value]) -> Result<Vec<Target>> {
    let select = format!(
        "SELECT tenant, coalesce(former_name, namespaces.name), found.name, is_latest, found.id, version
         FROM (SELECT id, namespace, name, is_latest, version FROM {rows} LIMIT {}) AS found
         CROSS JOIN namespaces WHERE namespaces.id = found.namespace ORDER BY tenant, found.name",
        opaque(AT_ONCE)
    );
    let read = |row: &mut Row| {
        Ok(Target {
            tenant: row.take()?,
            namespace: row.take()?,
            name: row.take()?,
            is_latest: row.take()?,
            row: row.take()?,
            version: row.take()?,
        })
    };
    database.all(&select, parameters, read).await
}

/// Runs of targets that one statement can hide: each is of one tenant, and has few versions.
pub fn batches(targets: &[Target]) -> impl Iterator<Item = &[Target]> {
    let rows = |target: &Target| {
        if target.is_latest {
            target.version.unsigned_abs()
        } else {
            1
        }
    };
    targets
        .chunk_by(|a, b| a.tenant == b.tenant)
        .flat_map(move |own| slices(own, AT_ONCE as u64, rows))
}

/// Hides one of the [`batches`], and says how many documents are gone. It passes over a target that
/// has become the latest version meanwhile, or has ceased to be.
pub async fn batch(database: Database<'_>, tenant: &str, targets: &[Target]) -> Result<u32> {
    let rows = |is_latest| {
        id_list(
            targets
                .iter()
                .filter(|it| it.is_latest == is_latest)
                .map(|it| it.row),
        )
    };
    let (latest, older) = (rows(true), rows(false));

    match database {
        Database::Sqlite(sql) => sql.transaction(|| {
            let whole = format!("FROM documents WHERE id IN ({latest}) AND +is_latest = 1");
            let count = sql.one(&format!("SELECT count(*) {whole}"), &[], Row::take)?;
            let hide = |condition: String| {
                sql.run(
                    &format!("UPDATE documents SET {AS_DELETED} WHERE {condition}"),
                    &[],
                )
            };
            hide(format!("id IN ({older}) AND is_latest = 0"))?;
            hide(format!(
                "(namespace, name) IN (SELECT namespace, name {whole}) AND version > 0"
            ))?;
            Ok(count)
        }),
        Database::Postgres(_) => {
            let hide = format!("SELECT hide_documents(?1, '{{{latest}}}', '{{{older}}}')");
            Ok(database
                .first(&hide, params![tenant], Row::take)
                .await?
                .unwrap_or(0))
        }
    }
}

/// Returns once every write of a tenant's documents that had begun has ended.
pub async fn wait_for_writers(database: Database<'_>, tenant: &str) -> Result<()> {
    database
        .run(
            &format!("SELECT 1 WHERE {}", as_only_writer(database)),
            params![tenant],
        )
        .await
}
