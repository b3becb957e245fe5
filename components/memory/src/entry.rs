//! A document made ready for the index.

use sha2::{Digest, Sha256};
use whorl_types::documents::Document;
use whorl_types::settings::Chunking;

use crate::bindings::whorl::store::library::{Chunk, Entry};
use crate::chunk;

/// Every chunk repeats them, so more would multiply the index.
const MOST_TITLE_TERMS: usize = 32;

/// Equal for two documents only if they would be stored and cut alike.
pub fn digest(document: &Document, chunking: Chunking) -> Vec<u8> {
    let Document { id: _, text, title, url, tags, metadata } = document;
    let mut hasher =
        Sha256::new().chain_update(chunking.size.to_le_bytes()).chain_update(chunking.overlap.to_le_bytes());
    for field in [Some(text), title.as_ref(), url.as_ref(), metadata.as_ref()].into_iter().chain(tags.iter().map(Some))
    {
        // 0xFF and 0xFE occur in no UTF-8, so no field can run into the next.
        hasher.update(field.map_or(&[0xfe][..], |field| field.as_bytes()));
        hasher.update([0xff]);
    }
    hasher.finalize().to_vec()
}

pub fn prepare(document: Document, digest: Vec<u8>, chunking: Chunking) -> Entry {
    // The title says what every chunk is about, so each is indexed with it.
    let mut title_terms = whorl_text::terms(document.title.as_deref().unwrap_or_default());
    title_terms.truncate(MOST_TITLE_TERMS);
    let chunks = chunk::split(&document.text, chunking).into_iter().map(|piece| Chunk {
        start: piece.code_points.start,
        end: piece.code_points.end,
        byte_start: piece.bytes.start as u32,
        byte_end: piece.bytes.end as u32,
        terms: [title_terms.as_slice(), &whorl_text::terms(piece.text)].concat().join(" "),
    });
    Entry { chunks: chunks.collect(), document, digest }
}
