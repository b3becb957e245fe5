//! Reading versions, their texts and their chunks.

use std::collections::BTreeMap;

use whorl_types::Result;
use whorl_types::index::{Excerpt, Selection, Version};

use super::listing::Projection;
use super::namespace::Namespace;
use super::selection::Start;
use super::statement::{Parameters, id_list};
use crate::row::{Row, params};

const VERSION: Projection<Version> = Projection {
    columns: "documents.id, name, version, stored_at, digest, is_sealed, bytes,
              (SELECT head FROM contents WHERE contents.document = documents.id)",
    read: |row| {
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
    },
};

impl Namespace {
    /// Up to `limit` of the selected versions whose ids sort after `after`, in that order.
    pub async fn versions(
        &self,
        selection: &Selection,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Version>> {
        self.page(selection, after, limit as usize, &VERSION).await
    }

    /// The text of each row, or none where it has been deleted.
    pub async fn texts(&self, rows: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        let select = format!(
            "SELECT id, (SELECT text FROM contents WHERE document = id) FROM documents
             WHERE +namespace = ?1 AND id IN ({}) AND version > 0",
            id_list(rows.iter().copied())
        );
        let read = |row: &mut Row| Ok((row.take::<u64>()?, row.take()?));
        let mut found =
            BTreeMap::from_iter(self.database.all(&select, params![self.id], read).await?);
        Ok(rows.iter().map(|row| found.remove(row)).collect())
    }

    /// Those of the chunks that still exist and are selected, in no order.
    pub async fn excerpts(&self, selection: &Selection, chunks: &[u64]) -> Result<Vec<Excerpt>> {
        let mut parameters = Parameters::new(self.id);
        let select = format!(
            "SELECT chunks.id, span_start, span_end, chunks.text, stamp, {}
             FROM chunks CROSS JOIN documents
             WHERE chunks.id IN ({}) AND +chunks.document = documents.id AND {}",
            VERSION.columns,
            id_list(chunks.iter().copied()),
            parameters.selects(selection, Start::Elsewhere)
        );
        let read = |row: &mut Row| {
            Ok(Excerpt {
                chunk: row.take()?,
                start: row.take()?,
                end: row.take()?,
                text: row.take()?,
                stamp: row.take()?,
                version: (VERSION.read)(row)?,
            })
        };
        self.database.all(&select, &parameters.0, read).await
    }
}
