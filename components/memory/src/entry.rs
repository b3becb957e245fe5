//! A document made ready for the index.

use sha2::{Digest, Sha256};
use whorl_seal::Seal;
use whorl_text::Language;
use whorl_types::documents::Document;
use whorl_types::settings::Chunking;

use crate::{Result, chunk, embed, facets, stored};
use whorl_types::index::{Chunk, Entry};

/// Every chunk repeats them, so more would multiply the index.
const MOST_TITLE_TERMS: usize = 32;

/// An entry that lacks only its vectors.
pub struct Draft {
    pub entry: Entry,
    /// What to embed for each chunk.
    pub inputs: Vec<String>,
}

/// Equal for two documents only if they would be stored and cut alike.
pub fn digest(document: &Document, Chunking { size, overlap }: Chunking, seal: Option<&Seal>) -> Vec<u8> {
    let hasher =
        Sha256::new().chain_update(format!("{size} {overlap} ")).chain_update(stored::head(&document.attributes));
    let digest = hasher.chain_update(&document.text).finalize();
    // A plain hash would confirm a guess at a sensitive text.
    seal.map_or_else(|| digest.to_vec(), |seal| seal.blind(&digest).into_bytes())
}

pub fn draft(document: &Document, chunking: Chunking, language: &Language, seal: Option<&Seal>) -> Result<Draft> {
    let Document { id, text, attributes } = document;
    // The title says what every chunk is about, so each is indexed with it.
    let mut title_terms = language.terms(attributes.title.as_deref().unwrap_or_default());
    title_terms.truncate(MOST_TITLE_TERMS);
    let (mut chunks, mut inputs) = (Vec::new(), Vec::new());
    for piece in chunk::split(text, chunking) {
        let terms = title_terms.iter().cloned().chain(language.terms(piece.text));
        let terms: Vec<_> = terms.map(|term| seal.map(|seal| seal.blind(term.as_bytes())).unwrap_or(term)).collect();
        let (start, end) = (piece.code_points.start, piece.code_points.end);
        chunks.push(Chunk {
            start,
            end,
            text: stored::close(piece.text.as_bytes(), seal)?,
            terms: terms.join(" "),
            vector: Vec::new(),
        });
        inputs.push(embed::titled(attributes, piece.text));
    }
    let entry = Entry {
        id: id.clone(),
        replaces: None,
        digest: digest(document, chunking, seal),
        is_sealed: seal.is_some(),
        user: attributes.user.clone(),
        is_scoped: !attributes.scopes.is_empty(),
        expires_at: attributes.expires_at,
        facets: facets::of_document(attributes, whorl_guest::now())?,
        head: stored::close(&stored::head(attributes), seal)?,
        text: stored::close(text.as_bytes(), seal)?,
        chunks,
    };
    Ok(Draft { entry, inputs })
}
