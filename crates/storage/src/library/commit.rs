//! Storing documents. The view `incoming` checks, in the statement that writes them, all that was decided earlier.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use whorl_types::Error;
use whorl_types::common::{Caller, Instant, Revocation, Room};

use super::Namespace;
use super::selection::Bound;
use crate::row::{json_array, params, placeholders};
use crate::sql::Database;
use whorl_keyspace::Fence;
use whorl_keyspace::digest;
use whorl_types::Result;
use whorl_types::index::{Batch, Entry, Shelf};

/// Returns the number of each entry's version. `room` is what the tenant's records leave for its documents.
pub async fn commit(
    database: Database<'_>,
    caller: &Caller,
    shelf: &Shelf,
    batch: &Batch,
    room: Room,
    now: Instant,
) -> Result<Vec<u32>> {
    let (namespace, is_new) = open(database, shelf, &batch.language).await?;
    if let Err(error) = namespace.insert(caller, batch, room, now).await {
        if is_new {
            namespace.close().await?;
        }
        return Err(error);
    }
    // A power cut must not open a document again to those whom this version shuts out.
    if batch.entries.iter().any(|entry| entry.replaces.is_some() && is_restricted(entry)) {
        database.sync()?;
    }
    // Found again for its new size.
    if let Some(space) = &batch.space
        && let Ok(grown) = Namespace::find(database, shelf).await
    {
        grown.index(space).await;
    }
    namespace.numbers(&batch.entries).await
}

/// With whether it had to be made.
async fn open<'a>(database: Database<'a>, shelf: &Shelf, language: &str) -> Result<(Namespace<'a>, bool)> {
    let (found, is_new) = match Namespace::find(database, shelf).await {
        Err(Error::NotFound(_)) => {
            let is_new = Namespace::make(database, shelf, language).await?;
            (Namespace::find(database, shelf).await, is_new)
        }
        found => (found, false),
    };
    match found {
        Ok(namespace) if namespace.shown.language == language => Ok((namespace, is_new)),
        Ok(_) | Err(Error::NotFound(_)) => Err(changed()),
        Err(error) => Err(error),
    }
}

fn changed() -> Error {
    Error::Conflict("other requests kept changing this document or its namespace: send it again".into())
}

/// The hosts pass on nothing of an error that a trigger raises but its words.
fn refusal(error: Error) -> Error {
    match &error {
        Error::Storage(raised) if raised.contains("changed meanwhile") => changed(),
        Error::Storage(raised) if raised.contains("fenced off") => Error::Revoked(Revocation::Erased),
        Error::Storage(raised) if raised.contains("no room") => {
            Error::Full("other requests have just filled this tenant's storage".into())
        }
        _ => error,
    }
}

fn is_restricted(entry: &Entry) -> bool {
    entry.user.is_some() || entry.is_scoped || entry.expires_at.is_some()
}

impl Namespace<'_> {
    async fn insert(&self, caller: &Caller, batch: &Batch, room: Room, now: Instant) -> Result<()> {
        let Batch { entries, space, .. } = batch;
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        for entry in entries {
            let (chunks, term_count) = self.chunks(entry);
            let fence = Fence::of(caller).user(&caller.tenant, entry.user.as_deref());
            let row = params![
                self.id,
                entry.id,
                is_restricted(entry),
                entry.digest,
                now,
                entry.is_sealed,
                entry.user.as_deref().map(digest),
                entry.is_scoped,
                entry.expires_at,
                ((entry.head.len() + entry.text.len()) as u64),
                (entry.chunks.len() as u64),
                term_count,
                entry.head,
                entry.text,
                json!(entry.facets).to_string(),
                space.as_ref().map_or("", |space| &space.stamp),
                chunks,
                room.bytes,
                room.documents,
                caller.tenant,
                entry.replaces,
                json_array(fence.marks()),
                fence.first_expiry(),
            ];
            rows.push(format!("({})", placeholders(values.len() + 1, row.len())));
            values.extend_from_slice(row);
        }
        let insert = format!("INSERT INTO incoming VALUES {}", rows.join(", "));
        let inserted = match self.database {
            // Refused outside a transaction, it leaves FTS5's read open, and the next write then fails as locked.
            Database::Sqlite(sql) => sql.transaction(|| sql.run(&insert, &values)),
            Database::Postgres(_) => self.database.run(&insert, &values).await,
        };
        inserted.map_err(refusal)
    }

    /// As the view `incoming` takes them, and how many terms they hold.
    fn chunks(&self, entry: &Entry) -> (String, u64) {
        let mut term_count = 0;
        let chunks = entry.chunks.iter().map(|chunk| {
            let terms: Vec<_> =
                chunk.terms.split_whitespace().take(u16::MAX.into()).map(|term| self.qualify(term)).collect();
            term_count += terms.len() as u64;
            json!([
                chunk.start,
                chunk.end,
                terms.len(),
                terms.join(" "),
                self.encode(&chunk.vector),
                hex::encode(&chunk.text)
            ])
        });
        (Value::from_iter(chunks).to_string(), term_count)
    }

    /// By digest, since a racer may have stored a later version already.
    async fn numbers(&self, entries: &[Entry]) -> Result<Vec<u32>> {
        let mut bound = Bound::new(self);
        let ids = bound.add_all(&entries.iter().map(|entry| entry.id.clone()).collect::<Vec<_>>());
        let select = format!(
            "SELECT name, digest, max(version) FROM documents WHERE namespace = ?1 AND name IN ({ids})
             GROUP BY name, digest"
        );
        let found = self.database.all(&select, &bound.0, |row| Ok(((row.take()?, row.take()?), row.take()?))).await?;
        let found: BTreeMap<(String, Vec<u8>), u32> = found.into_iter().collect();
        Ok(entries
            .iter()
            .map(|entry| found.get(&(entry.id.clone(), entry.digest.clone())).copied().unwrap_or(1))
            .collect())
    }
}
