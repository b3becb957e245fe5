//! A document made ready for the index.

use sha2::{Digest, Sha256};
use whorl_ports::TimeSlice;
use whorl_text::Language;
use whorl_types::Error;
use whorl_types::documents::Document;
use whorl_types::index::{Chunk, Entry};
use whorl_types::settings::Chunking;

use crate::collection::Collection;
use crate::{chunk, content, embed, facets};

/// Every chunk repeats the title's terms, so more would multiply the index.
const MOST_TITLE_TERMS: usize = 32;

/// How many bytes are hashed between two looks at the clock.
const HASHED_AT_ONCE: usize = 64 << 10;

/// An entry that lacks only its vectors.
pub struct Draft {
    pub entry: Entry,
    /// The text to embed for each chunk.
    pub inputs: Vec<String>,
}

/// What has been decided about a document that is to be stored.
pub struct Admitted {
    /// See [`digest`].
    pub digest: Vec<u8>,
    /// The row of the version that it replaces.
    pub replaces: Option<u64>,
}

/// A hash that is equal for two documents only if they would be stored and cut alike.
pub async fn digest(
    collection: &Collection,
    document: &Document,
    slice: &mut TimeSlice,
) -> Result<Vec<u8>, Error> {
    let Chunking { size, overlap } = collection.memory.settings.memory.chunking;
    let mut hasher = Sha256::new();
    hasher.update(format!("{size} {overlap} "));
    hasher.update(content::head(&document.attributes));
    for part in document.text.as_bytes().chunks(HASHED_AT_ONCE) {
        hasher.update(part);
        slice.yield_if_spent().await;
    }

    let digest = hasher.finalize();
    Ok(
        match collection.seal_if(document.attributes.sensitive).await? {
            // A plain hash would confirm a guess at a sensitive text.
            Some(seal) => seal.blind(&digest).into_bytes(),
            None => digest.to_vec(),
        },
    )
}

impl Draft {
    /// Cuts a document into chunks, finds their terms, and seals what is sensitive.
    pub async fn new(
        collection: &Collection,
        document: &Document,
        admitted: Admitted,
        language: &Language,
        slice: &mut TimeSlice,
    ) -> Result<Self, Error> {
        let Document {
            id,
            text,
            attributes,
        } = document;
        let system = collection.memory.system;
        let facets = facets::of_document(attributes, system.now())?;
        let seal = collection.seal_if(attributes.sensitive).await?;

        // The title says what every chunk is about, so each is indexed with it.
        let mut title_terms = language.terms(attributes.title.as_deref().unwrap_or_default());
        title_terms.truncate(MOST_TITLE_TERMS);

        let (mut chunks, mut inputs) = (Vec::new(), Vec::new());
        for piece in chunk::split(text, collection.memory.settings.memory.chunking) {
            let mut terms = title_terms.clone();
            terms.extend(language.terms(piece.text));
            if let Some(seal) = seal {
                terms = terms
                    .iter()
                    .map(|term| seal.blind(term.as_bytes()))
                    .collect();
            }

            chunks.push(Chunk {
                start: piece.code_points.start,
                end: piece.code_points.end,
                text: content::close(piece.text.as_bytes(), seal, system)?,
                terms: terms.join(" "),
                vector: Vec::new(),
            });
            inputs.push(embed::titled(attributes, piece.text));
            slice.yield_if_spent().await;
        }

        let entry = Entry {
            id: id.clone(),
            replaces: admitted.replaces,
            digest: admitted.digest,
            is_sealed: seal.is_some(),
            user: attributes.user.clone(),
            is_scoped: !attributes.scopes.is_empty(),
            expires_at: attributes.expires_at,
            facets,
            head: content::close(&content::head(attributes), seal, system)?,
            text: content::close(text.as_bytes(), seal, system)?,
            chunks,
        };
        Ok(Self { entry, inputs })
    }
}
