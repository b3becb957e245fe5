//! Storing, reading and deleting the versions of documents.

use whorl_types::Error;
use whorl_types::common::Instant;
use whorl_types::documents::{Change, Document, Receipt, StoredDocument};

use super::{Namespace, index};
use crate::Result;
use crate::bindings::exports::whorl::store::library::{Entry, Fingerprint, Shelf};
use crate::sql::{Row, Sql, json_array, params, unexpected};

pub fn fingerprints(sql: &dyn Sql, shelf: &Shelf, ids: Vec<String>) -> Result<Vec<Fingerprint>> {
    Namespace::find(sql, shelf)?.map_or(Ok(Vec::new()), |namespace| latest(sql, &namespace, ids))
}

fn latest(sql: &dyn Sql, namespace: &Namespace, ids: Vec<String>) -> Result<Vec<Fingerprint>> {
    // SQLite takes `digest` from the row that holds the maximum.
    sql.all(
        "SELECT name, max(version), digest FROM documents
         WHERE namespace = ? AND name IN (SELECT value FROM json_each(?)) GROUP BY name",
        params![namespace.id, json_array(ids)],
        |row| Ok(Fingerprint { id: row.take()?, version: row.take()?, digest: row.take()? }),
    )
}

pub fn commit(sql: &dyn Sql, shelf: &Shelf, entries: &[Entry], now: Instant) -> Result<Vec<Receipt>> {
    sql.transaction(|| {
        sql.run(
            "INSERT OR IGNORE INTO namespaces (tenant, name) VALUES (?, ?)",
            params![shelf.tenant, shelf.namespace],
        )?;
        let namespace = Namespace::require(sql, shelf)?;
        let known = latest(sql, &namespace, entries.iter().map(|entry| entry.document.id.clone()).collect())?;
        let mut receipts = Vec::new();
        let mut added = Vec::new();
        for entry in entries {
            let receipt = match known.iter().find(|known| known.id == entry.document.id) {
                Some(known) if known.digest == entry.digest => {
                    Receipt { version: known.version, change: Change::Unchanged }
                }
                Some(known) => Receipt { version: known.version.saturating_add(1), change: Change::Updated },
                None => Receipt { version: 1, change: Change::Created },
            };
            if receipt.change == Change::Updated {
                index::remove(sql, &namespace, &entry.document.id)?;
            }
            if receipt.change != Change::Unchanged {
                added.push((insert(sql, &namespace, entry, receipt.version, now)?, entry.chunks.as_slice()));
            }
            receipts.push(receipt);
        }
        index::add(sql, &namespace, &added)?;
        Ok(receipts)
    })
}

fn insert(sql: &dyn Sql, namespace: &Namespace, entry: &Entry, version: u32, now: Instant) -> Result<i64> {
    let Document { id, text, title, url, tags, metadata } = &entry.document;
    let tags = json_array(tags.iter().map(String::as_str));
    sql.one(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        params![namespace.id, id, version, entry.digest, now, title, url, tags, metadata, text],
        Row::take,
    )
}

pub fn get(sql: &dyn Sql, shelf: &Shelf, id: &str, version: Option<u32>) -> Result<StoredDocument> {
    let found = sql.first(
        "SELECT name, text, title, url, tags, metadata, version, stored_at FROM documents
         WHERE namespace = ? AND name = ? AND version = coalesce(?, version) ORDER BY version DESC LIMIT 1",
        params![Namespace::require(sql, shelf)?.id, id, version],
        |row| {
            let document = Document {
                id: row.take()?,
                text: row.take()?,
                title: row.take()?,
                url: row.take()?,
                tags: serde_json::from_str(&row.take::<String>()?).map_err(|_| unexpected())?,
                metadata: row.take()?,
            };
            Ok(StoredDocument { document, version: row.take()?, stored_at: row.take()? })
        },
    )?;
    found.ok_or_else(|| missing(shelf, id, version))
}

pub fn delete(sql: &dyn Sql, shelf: &Shelf, id: &str) -> Result<()> {
    let namespace = Namespace::require(sql, shelf)?;
    let deleted =
        sql.any("DELETE FROM documents WHERE namespace = ? AND name = ? RETURNING 1", params![namespace.id, id])?;
    if deleted { Ok(()) } else { Err(missing(shelf, id, None)) }
}

fn missing(shelf: &Shelf, id: &str, version: Option<u32>) -> Error {
    let version = version.map(|version| format!(" at version {version}")).unwrap_or_default();
    Error::NotFound(format!("namespace `{}` has no document `{id}`{version}", shelf.namespace))
}
