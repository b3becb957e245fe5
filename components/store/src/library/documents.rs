//! Storing and reading the versions of documents.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use whorl_types::Error;
use whorl_types::common::{Instant, Room};

use super::selection::Bound;
use super::{Namespace, listed};
use crate::Result;
use crate::bindings::exports::whorl::store::library::{Entry, Excerpt, Selection, Space, Version};
use crate::records::drawers::digest;
use crate::sql::{Row, params, placeholders};

const VERSION: &str = "documents.id, name, version, stored_at, digest, is_sealed, bytes, head";

fn version(row: &mut Row) -> Result<Version> {
    Ok(Version {
        row: row.take()?,
        id: row.take()?,
        number: row.take()?,
        stored_at: row.take()?,
        digest: row.take()?,
        is_sealed: row.take()?,
        bytes: row.take()?,
        head: row.take()?,
    })
}

impl Namespace<'_> {
    /// Returns the number of each entry's version.
    pub async fn commit(&self, entries: &[Entry], space: Option<&Space>, room: Room, now: Instant) -> Result<Vec<u32>> {
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        for entry in entries {
            let (chunks, term_count) = self.chunks(entry);
            let is_restricted = entry.user.is_some() || entry.is_scoped || entry.expires_at.is_some();
            let row = params![
                self.id,
                entry.id,
                is_restricted,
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
                space.map_or("", |space| &space.stamp),
                chunks,
                room.bytes,
                room.documents,
            ];
            rows.push(format!("({})", placeholders(values.len() + 1, row.len())));
            values.extend_from_slice(row);
        }
        match self.database.run(&format!("INSERT INTO incoming VALUES {}", rows.join(", ")), &values).await {
            Err(Error::Storage(message)) if message.contains("no room") => {
                Err(Error::Full("other requests have just filled this tenant's storage".into()))
            }
            stored => stored.and(self.numbers(entries).await),
        }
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

    pub async fn versions(&self, selection: &Selection, after: &str, limit: u32) -> Result<Vec<Version>> {
        let mut bound = Bound::new(self);
        let (selects, after) = (bound.selects(selection, false), bound.add(after.to_owned()));
        let select = format!(
            "SELECT {VERSION}
             FROM (SELECT * FROM documents WHERE {selects} AND name > {after} ORDER BY name LIMIT {limit}) AS documents
             JOIN contents ON document = documents.id ORDER BY name"
        );
        self.database.all(&select, &bound.0, version).await
    }

    pub async fn texts(&self, rows: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        let select = format!(
            "SELECT id, text FROM documents JOIN contents ON document = id WHERE +namespace = ?1 AND id IN ({})",
            listed(rows.iter().copied())
        );
        let found = self.database.all(&select, params![self.id], |row| Ok((row.take::<u64>()?, row.take()?))).await?;
        let mut found = BTreeMap::from_iter(found);
        Ok(rows.iter().map(|row| found.remove(row)).collect())
    }

    pub async fn excerpts(&self, selection: &Selection, chunks: &[u64]) -> Result<Vec<Excerpt>> {
        let mut bound = Bound::new(self);
        let select = format!(
            "SELECT chunks.id, span_start, span_end, chunks.text, {VERSION}
             FROM chunks CROSS JOIN documents CROSS JOIN contents
             WHERE chunks.id IN ({}) AND +chunks.document = documents.id AND contents.document = documents.id AND {}",
            listed(chunks.iter().copied()),
            bound.selects(selection, true)
        );
        let excerpt = |row: &mut Row| {
            Ok(Excerpt {
                chunk: row.take()?,
                start: row.take()?,
                end: row.take()?,
                text: row.take()?,
                version: version(row)?,
            })
        };
        self.database.all(&select, &bound.0, excerpt).await
    }
}
