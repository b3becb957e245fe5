//! Vector search in Postgres. A large namespace has an HNSW index of its own, so its recall does
//! not depend on what other tenants store.

use whorl_types::index::{Neighbour, Space};
use whorl_types::{Error, Result};

use super::query::VectorQuery;
use crate::documents::chunk_filter::Listed;
use crate::documents::namespace::Namespace;
use crate::documents::statement::id_list;
use crate::row::{Row, params, unexpected};
use crate::sql::Database;

/// Up to this many vectors are compared one by one.
const MOST_EXACT: u64 = 5000;

/// pgvector indexes no more.
const MOST_DIMENSIONS: u32 = 4000;

/// An earlier pgvector can corrupt an HNSW index when it is vacuumed.
const HAS_SAFE_INDEXES: &str = "
    SELECT 1 FROM pg_extension WHERE extname = 'vector'
    AND string_to_array(substring(extversion FROM '^[0-9.]*[0-9]'), '.')::INT[] >= '{0,8,4}'";

/// A build that has failed may fail again, so it is tried once in 10,000 transactions and not with
/// every write.
const IS_BUILT_OR_TRIED: &str = "
    SELECT 1 FROM pg_index WHERE indexrelid = to_regclass(?1::TEXT)
    AND (indisvalid OR age(xmin) < 10000
         OR indexrelid IN (SELECT index_relid FROM pg_stat_progress_create_index))";

/// A vector as the literal of an array.
pub fn array(vector: &[f32]) -> String {
    // Postgres refuses a number that is too small for a `REAL`.
    let numbers: Vec<_> = vector
        .iter()
        .map(|x| {
            if x.is_normal() {
                format!("{x:e}")
            } else {
                "0".into()
            }
        })
        .collect();
    format!("{{{}}}", numbers.join(","))
}

/// A vector from its numbers, joined by commas.
pub fn numbers(list: &str) -> Result<Vec<f32>> {
    list.split_terminator(',')
        .map(|number| number.parse().map_err(|_| unexpected()))
        .collect()
}

async fn install(database: Database<'_>) -> Result<()> {
    let is_installed = async || {
        Ok::<_, Error>(
            database
                .count("SELECT 1 FROM pg_extension WHERE extname = 'vector'", &[])
                .await?
                > 0,
        )
    };
    if is_installed().await?
        || database.run("CREATE EXTENSION vector", &[]).await.is_ok()
        || is_installed().await?
    {
        return Ok(());
    }
    Err(Error::Misconfigured(
        "vector search needs pgvector 0.8 or later: run `CREATE EXTENSION vector` in Postgres"
            .into(),
    ))
}

async fn has_safe_indexes(database: Database<'_>) -> Result<bool> {
    Ok(database.count(HAS_SAFE_INDEXES, &[]).await? > 0)
}

/// The nearest chunks, in no order.
pub async fn nearest(namespace: &Namespace, query: &VectorQuery<'_>) -> Result<Vec<Neighbour>> {
    let VectorQuery {
        space,
        vector,
        filter,
        pool,
        ..
    } = query;
    let is_exact = filter.chunk_count <= MOST_EXACT
        || space.dimensions > MOST_DIMENSIONS
        || !has_safe_indexes(namespace.database).await?;

    let listed = format!("{{{}}}", id_list(filter.listed.iter().copied()));
    let parameters = params![namespace.id, space.stamp, array(vector), listed];
    let search = async |is_exact: bool| {
        let select = format!(
            "SELECT * FROM nearest(?1, ?2, ?3::TEXT::REAL[], {pool}, {}, ?4::TEXT::BIGINT[], {is_exact})",
            filter.meaning == Listed::Allowed
        );
        namespace
            .database
            .all(&select, parameters, |row| {
                Ok(Neighbour {
                    chunk: row.take()?,
                    cosine: row.take()?,
                })
            })
            .await
    };

    match search(is_exact).await {
        Err(_) => install(namespace.database).await.and(search(true).await),
        // The index gives up without a word after `hnsw.max_scan_tuples`, which a filter may all
        // have refused.
        Ok(found) if !is_exact && found.len() < *pool => search(true).await,
        found => found,
    }
}

/// Builds the namespace's index, if it is large enough to need one.
pub async fn index(namespace: &Namespace, Space { stamp, dimensions }: &Space) -> Result<()> {
    let (database, id) = (namespace.database, namespace.id);
    let name = format!("nearest_{id}_{stamp}");
    if namespace.chunk_count <= MOST_EXACT || *dimensions > MOST_DIMENSIONS {
        return Ok(());
    }
    install(database).await?;
    if !has_safe_indexes(database).await? {
        return drop_unused(database).await;
    }
    if database.count(IS_BUILT_OR_TRIED, params![name]).await? > 0 {
        return Ok(());
    }
    // A build that was cut off leaves an index that has the name and is never used.
    database
        .run(&format!("DROP INDEX CONCURRENTLY IF EXISTS {name}"), &[])
        .await?;
    let create = format!(
        "CREATE INDEX CONCURRENTLY IF NOT EXISTS {name}
         ON chunks USING hnsw ((vector::halfvec({dimensions})) halfvec_ip_ops)
         WHERE namespace = {id} AND stamp = '{stamp}'"
    );
    database.run(&create, &[]).await
}

/// Drops each index whose space has no vector left, or all if this pgvector could corrupt them.
pub async fn drop_unused(database: Database<'_>) -> Result<()> {
    let unused = format!(
        "
        SELECT name
        FROM (SELECT indexrelid::REGCLASS::TEXT AS name FROM pg_index
              WHERE indrelid = 'chunks'::REGCLASS) AS own,
             regexp_match(name, '^nearest_([0-9]+)_([0-9a-f]+)$') AS parts
        WHERE parts IS NOT NULL
          AND NOT (EXISTS ({HAS_SAFE_INDEXES})
                   AND EXISTS (SELECT FROM chunks
                               WHERE namespace = parts[1]::BIGINT AND stamp = parts[2]))"
    );
    for name in database.all(&unused, &[], Row::take::<String>).await? {
        database
            .run(&format!("DROP INDEX CONCURRENTLY IF EXISTS {name}"), &[])
            .await?;
    }
    Ok(())
}
