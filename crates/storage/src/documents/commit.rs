//! Storing documents.
//!
//! The statement that publishes a version checks again all that was decided earlier: the fence, the
//! version that it replaces, and the tenant's room. See the view `incoming` in the migrations.

use std::collections::BTreeMap;

use serde_json::json;
use whorl_keyspace::{Fence, digest};
use whorl_ports::System;
use whorl_types::common::{Caller, Revocation, Room};
use whorl_types::index::{Chunk, Committed, Entry, NamespaceId, WriteBatch};
use whorl_types::{Error, Result};

use super::keywords::MOST_TERMS;
use super::namespace::{self, Namespace};
use super::pacer::Pacer;
use super::purge::{self, Pending};
use super::statement::{Parameters, as_only_writer, slices};
use crate::row::{Row, Value, json_array, params, placeholders};
use crate::sql::Database;

/// The most that one transaction writes, by [`weight`]. That takes SQLite about 10 ms.
const SLICE_WEIGHT: u64 = 160_000;

/// Stores the entries in order, until one is refused. `room` is what the tenant's records leave for
/// its documents.
pub async fn commit(
    database: Database<'static>,
    system: &'static dyn System,
    caller: &Caller,
    name: &str,
    batch: &WriteBatch,
    room: Room,
) -> Result<Committed> {
    let id = NamespaceId {
        tenant: caller.tenant.clone(),
        name: name.to_owned(),
    };
    let (namespace, is_new) = open(database, system, &id, &batch.language).await?;
    let mut writer = Writer {
        pacer: namespace.pacer(),
        namespace: &namespace,
        caller,
        room,
        stamp: batch.space.as_ref().map_or("", |space| &space.stamp),
        // Below the negated id of any row, which is the number of a deleted version.
        stage: i64::MIN + (system.random() >> 2).cast_signed(),
    };

    let mut committed = Committed {
        numbers: Vec::new(),
        failure: None,
    };
    // A row has one stamp for all its chunks, so an entry with only some vectors takes several.
    let runs = batch
        .entries
        .chunk_by(|a, b| !is_partly_embedded(a) && !is_partly_embedded(b));
    for slice in runs.flat_map(|run| slices(run, SLICE_WEIGHT, weight)) {
        if let Err(error) = writer.store(slice).await {
            committed.failure = Some(error);
            break;
        }
        committed.numbers.extend(numbers(&namespace, slice).await?);
    }
    if committed.numbers.is_empty() {
        if is_new {
            namespace.remove_if_empty().await?;
        }
        return Ok(committed);
    }

    // A power cut must not open a document again to those whom its new version shuts out.
    if batch
        .entries
        .iter()
        .any(|entry| entry.replaces.is_some() && is_restricted(entry))
    {
        database.sync()?;
    }
    if committed.numbers.iter().any(|number| *number > 1) {
        purge::in_namespace(
            &mut writer.pacer,
            &id.tenant,
            namespace.id,
            Pending::Replaced,
            u32::MAX,
        )
        .await?;
    }
    if let Some(space) = &batch.space
        && let Ok(grown) = namespace.find_again().await
    {
        grown.index_vectors(space, &mut writer.pacer).await;
    }
    Ok(committed)
}

/// Finds or makes a namespace, and says whether it was made.
async fn open(
    database: Database<'static>,
    system: &'static dyn System,
    id: &NamespaceId,
    language: &str,
) -> Result<(Namespace, bool)> {
    let (mut found, mut is_new) = (Namespace::find(database, system, id).await, false);
    if let Err(Error::NotFound(_)) = found {
        is_new = namespace::make(database, id, language).await?;
        found = Namespace::find(database, system, id).await;
    }

    match found {
        Ok(namespace) if namespace.description.language == language => Ok((namespace, is_new)),
        Ok(_) | Err(Error::NotFound(_)) => Err(changed()),
        Err(error) => Err(error),
    }
}

/// The writes of one commit.
struct Writer<'a> {
    pacer: Pacer,
    namespace: &'a Namespace,
    caller: &'a Caller,
    room: Room,
    /// That of the vectors, or empty if there are none.
    stamp: &'a str,
    /// The number under which this commit's versions are staged.
    stage: i64,
}

impl Writer<'_> {
    /// Stores all of a slice or nothing.
    async fn store(&mut self, slice: &[Entry]) -> Result<()> {
        match slice {
            [large] if weight(large) > SLICE_WEIGHT || is_partly_embedded(large) => {
                let stored = self.store_in_pieces(large).await;
                if stored.is_err() {
                    // If this fails too, maintenance does it later.
                    _ = self.abandon(large).await;
                }
                stored
            }
            small => {
                let rows = small
                    .iter()
                    .map(|entry| self.incoming(entry, Some(self.chunks(&entry.chunks))));
                self.insert("incoming", rows.collect()).await
            }
        }
    }

    async fn store_in_pieces(&mut self, entry: &Entry) -> Result<()> {
        self.insert("incoming", vec![self.incoming(entry, None)])
            .await?;
        let runs = entry
            .chunks
            .chunk_by(|a, b| is_embedded(a) == is_embedded(b));
        for chunks in runs.flat_map(|run| slices(run, SLICE_WEIGHT, chunk_weight)) {
            let mut row = self.staged(entry);
            row.extend_from_slice(params![self.stamp_of(chunks), self.chunks(chunks)]);
            self.insert("incoming_chunks", vec![row]).await?;
        }
        self.insert("publishing", vec![self.publishing(entry)])
            .await
    }

    async fn abandon(&mut self, entry: &Entry) -> Result<()> {
        let Namespace {
            database,
            tenant,
            id,
            ..
        } = self.namespace;
        let update = format!(
            "UPDATE documents SET {} WHERE {} AND namespace = ?2 AND name = ?3 AND version = ?4",
            purge::AS_DELETED,
            as_only_writer(*database)
        );
        database.run(&update, &self.staged(entry)).await?;
        purge::in_namespace(&mut self.pacer, tenant, *id, Pending::Deleted, u32::MAX)
            .await
            .map(drop)
    }

    /// Writes rows to a view, in one statement.
    async fn insert(&mut self, view: &str, rows: Vec<Vec<Value>>) -> Result<()> {
        let (mut tuples, mut values) = (Vec::new(), Vec::new());
        for row in rows {
            tuples.push(format!("({})", placeholders(values.len() + 1, row.len())));
            values.extend(row);
        }
        let insert = format!("INSERT INTO {view} VALUES {}", tuples.join(", "));

        let database = self.namespace.database;
        let write = async {
            match database {
                // Refused outside a transaction, it would leave FTS5's read open, and the next
                // write would then fail as locked.
                Database::Sqlite(sql) => sql.transaction(|| sql.run(&insert, &values)),
                Database::Postgres(_) => database.run(&insert, &values).await,
            }
        };
        self.pacer.write(write).await.map_err(refusal)
    }

    /// The columns with which each of the three views begins.
    fn staged(&self, entry: &Entry) -> Vec<Value> {
        params![
            self.namespace.tenant,
            self.namespace.id,
            entry.id,
            self.stage
        ]
        .to_vec()
    }

    /// A row of the view `publishing`.
    fn publishing(&self, entry: &Entry) -> Vec<Value> {
        let Caller {
            tenant,
            user,
            sources,
            grant,
            ..
        } = self.caller;
        let fence = Fence::new(grant.since)
            .tenant(tenant)
            .sources(sources.clone());
        let fence = fence
            .user(tenant, user.as_deref())
            .user(tenant, entry.user.as_deref());

        let mut row = self.staged(entry);
        row.extend_from_slice(params![
            entry.replaces,
            json_array(fence.marks()),
            fence.first_expiry()
        ]);
        row.extend_from_slice(params![self.room.bytes, self.room.documents]);
        row
    }

    /// A row of the view `incoming`. Without its chunks, the entry is only staged.
    fn incoming(&self, entry: &Entry, chunks: Option<String>) -> Vec<Value> {
        let term_count: usize = entry.chunks.iter().map(|chunk| terms(chunk).count()).sum();
        let facets = entry
            .facets
            .iter()
            .map(|facet| json!([facet.key, facet.number]));

        let mut row = self.publishing(entry);
        row.extend_from_slice(params![
            is_restricted(entry),
            entry.digest,
            self.namespace.system.now(),
            entry.is_sealed,
            entry.user.as_deref().map(digest),
            entry.is_scoped,
            entry.expires_at,
            ((entry.head.len() + entry.text.len()) as u64),
            (entry.chunks.len() as u64),
            (term_count as u64),
            entry.head,
            entry.text,
            json_array(facets),
            self.stamp_of(&entry.chunks),
            chunks,
        ]);
        row
    }

    fn stamp_of(&self, chunks: &[Chunk]) -> &str {
        if chunks.iter().all(is_embedded) {
            self.stamp
        } else {
            ""
        }
    }

    /// Chunks as the views take them.
    fn chunks(&self, chunks: &[Chunk]) -> String {
        json_array(chunks.iter().map(|chunk| {
            let terms: Vec<_> = terms(chunk)
                .map(|term| self.namespace.qualify(term))
                .collect();
            let (vector, text) = (
                self.namespace.encode_vector(&chunk.vector),
                hex::encode(&chunk.text),
            );
            json!([
                chunk.start,
                chunk.end,
                terms.len(),
                terms.join(" "),
                vector,
                text,
                self.namespace.description.language
            ])
        }))
    }
}

fn terms(chunk: &Chunk) -> impl Iterator<Item = &str> {
    chunk.terms.split_ascii_whitespace().take(MOST_TERMS)
}

/// About how much work it is to store an entry, in bytes of plain content that would be as much.
fn weight(entry: &Entry) -> u64 {
    let own = 2000 + entry.head.len() + entry.text.len() + 200 * entry.facets.len();
    own as u64 + entry.chunks.iter().map(chunk_weight).sum::<u64>()
}

fn chunk_weight(chunk: &Chunk) -> u64 {
    (500 + chunk.text.len() + 3 * chunk.terms.len() + 4 * chunk.vector.len()) as u64
}

fn is_embedded(chunk: &Chunk) -> bool {
    !chunk.vector.is_empty()
}

fn is_partly_embedded(entry: &Entry) -> bool {
    entry.chunks.iter().any(is_embedded) && !entry.chunks.iter().all(is_embedded)
}

fn is_restricted(entry: &Entry) -> bool {
    entry.user.is_some() || entry.is_scoped || entry.expires_at.is_some()
}

/// The number of each entry's version. It is found by digest, since a racer may have stored a later
/// one already.
async fn numbers(namespace: &Namespace, entries: &[Entry]) -> Result<Vec<u32>> {
    let mut parameters = Parameters::new(namespace.id);
    let names = parameters.add_all(&Vec::from_iter(
        entries.iter().map(|entry| entry.id.clone()),
    ));
    let select = format!(
        "SELECT name, digest, max(version) FROM documents
         WHERE namespace = ?1 AND name IN ({names}) AND version > 0 GROUP BY name, digest"
    );
    let read = |row: &mut Row| Ok(((row.take::<String>()?, row.take::<Vec<u8>>()?), row.take()?));
    let found = BTreeMap::from_iter(namespace.database.all(&select, &parameters.0, read).await?);

    // One that a racer has deleted already is reported as new.
    let number = |entry: &Entry| {
        found
            .get(&(entry.id.clone(), entry.digest.clone()))
            .copied()
            .unwrap_or(1)
    };
    Ok(entries.iter().map(number).collect())
}

fn changed() -> Error {
    Error::Conflict(
        "other requests kept changing this document or its namespace: send it again".into(),
    )
}

/// The hosts pass on nothing of an error that a trigger raises but its words.
fn refusal(error: Error) -> Error {
    match &error {
        Error::Storage(raised) if raised.contains("changed meanwhile") => changed(),
        Error::Storage(raised) if raised.contains("fenced off") => {
            Error::Revoked(Revocation::Erased)
        }
        Error::Storage(raised) if raised.contains("no room") => {
            Error::Full("other requests have just filled this tenant's storage".into())
        }
        _ => error,
    }
}
