//! Removing from the disk, a little at a time, what no reader can see any more.

use std::time::Duration;

use whorl_types::Result;

use super::pacer::Pacer;
use super::statement::{as_only_writer, id_list, opaque, slices};
use super::tombstones;
use super::vectors::drop_unused_indexes;
use crate::row::{Row, params};
use crate::sql::Database;

/// What to `SET` on a version to delete it. It gives up its number, and leaves the index of owners.
pub const AS_DELETED: &str =
    "pending = 'deleted', version = -id, is_latest = 0, is_restricted = 0, owner = NULL";

/// How many versions are looked up, and how many chunks deleted, by one statement.
const VERSIONS_AT_ONCE: u32 = 128;
const CHUNKS_AT_ONCE: usize = 64;

/// The most bytes of content that one statement overwrites. A facet counts as [`FACET_WEIGHT`].
const SLICE_WEIGHT: u64 = 1 << 20;
const FACET_WEIGHT: u64 = 2000;

/// A version that has been staged for this long has lost its writer.
const LONGEST_STAGING: Duration = Duration::from_secs(3600);

/// Why a version is to be purged.
#[derive(Clone, Copy)]
pub enum Pending {
    /// It loses only its chunks.
    Replaced,
    Deleted,
}

impl Pending {
    fn name(self) -> &'static str {
        match self {
            Self::Replaced => "replaced",
            Self::Deleted => "deleted",
        }
    }
}

/// Purges up to `limit` versions of one namespace, and says how many.
pub async fn in_namespace(
    pacer: &mut Pacer,
    tenant: &str,
    namespace: i64,
    pending: Pending,
    limit: u32,
) -> Result<u32> {
    let (mut count, mut after) = (0, 0_u64);
    while count < limit {
        let select = format!(
            "SELECT id, bytes + {FACET_WEIGHT} * (SELECT count(*) FROM facets WHERE document = id)
             FROM (SELECT id, bytes FROM documents WHERE namespace = ?1 AND pending = '{}' AND id > ?2
                   ORDER BY id LIMIT {}) AS found
             ORDER BY id",
            pending.name(),
            opaque(VERSIONS_AT_ONCE.min(limit - count) as usize)
        );
        let read = |row: &mut Row| Ok((row.take::<u64>()?, row.take::<u64>()?));
        let page = pacer
            .database
            .all(&select, params![namespace, after], read)
            .await?;
        let Some((last, _)) = page.last() else { break };

        for slice in slices(&page, SLICE_WEIGHT, |(_, weight)| *weight) {
            purge_rows(
                pacer,
                tenant,
                &id_list(slice.iter().map(|(row, _)| *row)),
                pending,
            )
            .await?;
        }
        (count, after) = (count + page.len() as u32, *last);
    }
    Ok(count)
}

async fn purge_rows(pacer: &mut Pacer, tenant: &str, rows: &str, pending: Pending) -> Result<()> {
    let database = pacer.database;
    let as_only_writer = as_only_writer(database);

    // A chunk takes its terms with it.
    let delete = format!(
        "DELETE FROM chunks WHERE {as_only_writer}
         AND id IN (SELECT id FROM chunks WHERE document IN ({rows}) ORDER BY document LIMIT {})
         RETURNING 1",
        opaque(CHUNKS_AT_ONCE)
    );
    loop {
        let deleted = match database {
            Database::Sqlite(sql) => {
                tombstones::delete_chunks(pacer, sql, &delete, params![tenant]).await?
            }
            Database::Postgres(_) => database.count(&delete, params![tenant]).await?,
        };
        if deleted == 0 {
            break;
        }
    }

    // A version takes its content and its facets with it.
    let action = match pending {
        Pending::Replaced => "UPDATE documents SET pending = NULL",
        Pending::Deleted => "DELETE FROM documents",
    };
    let finish =
        format!("{action} WHERE {as_only_writer} AND id IN ({rows}) AND pending || '' = ?2");
    pacer
        .write(database.run(&finish, params![tenant, pending.name()]))
        .await
}

/// Purges all of a tenant's deleted versions.
pub async fn of_tenant(pacer: &mut Pacer, tenant: &str) -> Result<()> {
    let select = "
        SELECT id FROM namespaces WHERE tenant = ?1
        AND EXISTS (SELECT 1 FROM documents WHERE namespace = namespaces.id AND pending = 'deleted')";
    for namespace in pacer
        .database
        .all(select, params![tenant], Row::take)
        .await?
    {
        in_namespace(pacer, tenant, namespace, Pending::Deleted, u32::MAX).await?;
    }
    Ok(())
}

/// Purges up to `limit` versions of any tenant, and says how many. Those that have lost their
/// writer while they were staged are among them.
pub async fn leftovers(pacer: &mut Pacer, limit: u32) -> Result<u32> {
    let database = pacer.database;
    let too_old = pacer.system.now() - LONGEST_STAGING.as_millis() as i64;
    let select = "
        SELECT tenant, namespaces.id, pending
        FROM (SELECT namespace, pending FROM documents
              WHERE pending IS NOT NULL AND (pending <> 'staged' OR stored_at < ?1)
              ORDER BY namespace, pending LIMIT 1) AS found
        CROSS JOIN namespaces WHERE namespaces.id = found.namespace";
    let read = |row: &mut Row| {
        Ok((
            row.take::<String>()?,
            row.take::<i64>()?,
            row.take::<String>()?,
        ))
    };

    let mut count = 0;
    while count < limit
        && let Some((tenant, namespace, pending)) =
            database.first(select, params![too_old], read).await?
    {
        let pending = match pending.as_str() {
            "replaced" => Pending::Replaced,
            "deleted" => Pending::Deleted,
            _ => {
                abandon_staged(pacer, &tenant, namespace, too_old).await?;
                Pending::Deleted
            }
        };
        count += in_namespace(pacer, &tenant, namespace, pending, limit - count).await?;
    }
    Ok(count)
}

/// Removes a deleted namespace whose documents have all been hidden.
pub async fn namespace(pacer: &mut Pacer, tenant: &str, namespace: i64) -> Result<()> {
    let database = pacer.database;
    abandon_staged(pacer, tenant, namespace, i64::MAX).await?;
    in_namespace(pacer, tenant, namespace, Pending::Deleted, u32::MAX).await?;

    let delete = format!(
        "DELETE FROM namespaces WHERE {} AND id = ?2",
        as_only_writer(database)
    );
    pacer
        .write(database.run(&delete, params![tenant, namespace]))
        .await?;
    drop_unused_indexes(database).await;
    Ok(())
}

/// Deletes the versions of a namespace that were staged before some time.
async fn abandon_staged(
    pacer: &mut Pacer,
    tenant: &str,
    namespace: i64,
    before: i64,
) -> Result<()> {
    let database = pacer.database;
    let update = format!(
        "UPDATE documents SET {AS_DELETED}
         WHERE {} AND namespace = ?2 AND pending = 'staged' AND stored_at < ?3",
        as_only_writer(database)
    );
    pacer
        .write(database.run(&update, params![tenant, namespace, before]))
        .await
}

/// Copies SQLite's log to its database and syncs both, without the write lock. What follows under
/// that lock then has little left to do.
pub fn flush_log(database: Database<'_>) {
    if let Database::Sqlite(sql) = database {
        _ = sql.run("PRAGMA wal_checkpoint(PASSIVE)", &[]);
    }
}
