//! Reading the versions of documents.

use std::collections::BTreeMap;

use super::selection::Bound;
use super::{Namespace, listed};
use crate::row::{Row, params};
use whorl_types::Result;
use whorl_types::index::{Excerpt, Selection, Version};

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
