//! A tenant's documents and their indexes, in SQLite or Postgres.

pub mod commit;
pub mod documents;
mod holder;
pub mod keywords;
pub mod purge;
pub mod selection;
pub mod vectors;

use whorl_types::{Error, documents as wit};

use crate::row::{Row, params};
use crate::sql::Database;
use whorl_types::Result;
use whorl_types::index::Shelf;

const SELECT: &str = "
    SELECT id, name, language, document_count, bytes, sealed_count, restricted_count, chunk_count, term_count,
           replaced_count
    FROM namespaces WHERE tenant = ?1";

/// Every statement of this module starts from one of these, and so from a tenant.
pub struct Namespace<'a> {
    database: Database<'a>,
    id: i64,
    pub shown: wit::Namespace,
    restricted_count: u64,
    pub chunk_count: u64,
    pub term_count: u64,
    pub replaced_count: u64,
}

impl<'a> Namespace<'a> {
    fn read(database: Database<'a>, row: &mut Row) -> Result<Self> {
        Ok(Self {
            database,
            id: row.take()?,
            shown: wit::Namespace {
                name: row.take()?,
                language: row.take()?,
                documents: row.take()?,
                bytes: row.take()?,
                has_sensitive: row.take()?,
            },
            restricted_count: row.take()?,
            chunk_count: row.take()?,
            term_count: row.take()?,
            replaced_count: row.take()?,
        })
    }

    pub async fn all(database: Database<'a>, tenant: &str) -> Result<Vec<Self>> {
        database.all(&format!("{SELECT} ORDER BY name"), params![tenant], |row| Self::read(database, row)).await
    }

    pub async fn find(database: Database<'a>, Shelf { tenant, namespace }: &Shelf) -> Result<Self> {
        let found = database
            .first(&format!("{SELECT} AND name = ?2"), params![tenant, namespace], |row| Self::read(database, row))
            .await?;
        found
            .ok_or_else(|| Error::NotFound(format!("there is no namespace `{namespace}`: storing a document makes it")))
    }

    /// False if it was there already.
    async fn make(database: Database<'a>, shelf: &Shelf, language: &str) -> Result<bool> {
        let insert =
            "INSERT INTO namespaces (tenant, name, language) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING RETURNING 1";
        Ok(database.count(insert, params![shelf.tenant, shelf.namespace, language]).await? > 0)
    }
}

/// What a tenant's namespaces count toward its storage limit.
pub async fn size(database: Database<'_>, tenant: &str) -> Result<u64> {
    Ok(database.first("SELECT bytes FROM holdings WHERE tenant = ?1", params![tenant], Row::take).await?.unwrap_or(0))
}

/// The tenant and the head of the oldest sealed document.
pub async fn first_sealed(database: Database<'_>) -> Result<Option<(String, Vec<u8>)>> {
    let select = "SELECT tenant, head
                  FROM (SELECT id, namespace FROM documents WHERE is_sealed = 1 ORDER BY id LIMIT 1) AS oldest
                  JOIN contents ON document = oldest.id JOIN namespaces ON namespaces.id = oldest.namespace";
    database.first(select, &[], |row| Ok((row.take()?, row.take()?))).await
}

/// Numbers for the text of a statement, where there may be too many for parameters.
fn listed(numbers: impl IntoIterator<Item = u64>) -> String {
    // No row has the id 0, and Postgres takes no empty list.
    numbers.into_iter().fold("0".to_owned(), |list, number| list + "," + &number.to_string())
}

/// A row costs more than its bytes on Spin, so lists of numbers travel as one text.
fn unpack(row: &mut Row) -> Result<Vec<u64>> {
    let list: Option<String> = row.take()?;
    let numbers = list.iter().flat_map(|list| list.split_terminator(','));
    numbers.map(|number| number.parse().map_err(|_| crate::row::unexpected())).collect()
}
