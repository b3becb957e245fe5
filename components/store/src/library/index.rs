//! Chunks and postings. A row costs more than its bytes on Spin, so lists travel packed.

use std::collections::BTreeMap;

use serde_json::json;
use whorl_types::documents::Passage;

use super::Namespace;
use crate::Result;
use crate::bindings::exports::whorl::store::library::{Chunk, IndexSlice, Posting, Shelf};
use crate::sql::{Row, Sql, json_array, params, unexpected};

/// Indexes the chunks of documents, each given by its row id. Call it inside a transaction.
pub(super) fn add(sql: &dyn Sql, namespace: &Namespace, documents: &[(i64, &[Chunk])]) -> Result<()> {
    let first_id: i64 =
        sql.one("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'chunks'", &[], Row::take)?;
    let (mut spans, mut texts) = (Vec::new(), Vec::new());
    for (document, chunks) in documents {
        for chunk in *chunks {
            let terms: Vec<_> = chunk.terms.split_whitespace().map(|term| namespace.qualify(term)).collect();
            spans.push(json!([document, terms.len(), chunk.start, chunk.end, chunk.byte_start, chunk.byte_end]));
            texts.push(terms.join(" "));
        }
    }
    sql.run(
        "INSERT INTO chunks SELECT ? + key, ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5
         FROM json_each(?)",
        params![first_id, namespace.id, json_array(spans)],
    )?;
    sql.run(
        "INSERT INTO chunk_terms (rowid, terms) SELECT ? + key, value FROM json_each(?)",
        params![first_id, json_array(texts)],
    )
}

pub(super) fn remove(sql: &dyn Sql, namespace: &Namespace, document_id: &str) -> Result<()> {
    sql.run(
        "DELETE FROM chunks WHERE document IN (SELECT id FROM documents WHERE namespace = ? AND name = ?)",
        params![namespace.id, document_id],
    )
}

pub fn postings(sql: &dyn Sql, shelf: &Shelf, terms: &[String]) -> Result<IndexSlice> {
    let namespace = Namespace::require(sql, shelf)?;
    let postings = sql.all(
        "SELECT (SELECT group_concat(chunks.id || ' ' || document || ' ' || term_count)
                 FROM occurrences CROSS JOIN chunks ON chunks.id = doc WHERE term = wanted.value)
         FROM json_each(?) AS wanted ORDER BY wanted.key",
        params![json_array(terms.iter().map(|term| namespace.qualify(term)))],
        |row| unpack(&row.take::<Option<String>>()?.unwrap_or_default()).ok_or_else(unexpected),
    )?;
    Ok(IndexSlice { chunk_count: namespace.chunk_count, term_count: namespace.term_count, postings })
}

/// A chunk is listed once for each time that it holds the term.
fn unpack(occurrences: &str) -> Option<Vec<Posting>> {
    let mut postings: Vec<Posting> = Vec::new();
    for occurrence in occurrences.split_terminator(',') {
        let mut numbers = occurrence.split(' ');
        let (chunk, document) = (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
        match postings.last_mut() {
            Some(last) if last.chunk == chunk => last.count += 1,
            _ => postings.push(Posting { chunk, document, count: 1, length: numbers.next()?.parse().ok()? }),
        }
    }
    Some(postings)
}

pub fn passages(sql: &dyn Sql, shelf: &Shelf, chunks: &[u64]) -> Result<Vec<Option<Passage>>> {
    // Cut as bytes: SQLite's character functions stop at a NUL.
    let found = sql.all(
        "SELECT chunks.id, name, version, title, url, start, end,
                substr(CAST(text AS BLOB), byte_start + 1, byte_end - byte_start)
         FROM json_each(?) AS wanted CROSS JOIN chunks ON chunks.id = wanted.value
         JOIN documents ON documents.id = document WHERE chunks.namespace = ?",
        params![json_array(chunks.iter().copied()), Namespace::require(sql, shelf)?.id],
        |row| {
            let chunk: u64 = row.take()?;
            let passage = Passage {
                namespace: shelf.namespace.clone(),
                document_id: row.take()?,
                version: row.take()?,
                title: row.take()?,
                url: row.take()?,
                start: row.take()?,
                end: row.take()?,
                text: String::from_utf8(row.take()?).map_err(|_| unexpected())?,
            };
            Ok((chunk, passage))
        },
    )?;
    let mut found = BTreeMap::from_iter(found);
    Ok(chunks.iter().map(|chunk| found.remove(chunk)).collect())
}
