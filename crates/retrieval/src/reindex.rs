//! Gives chunks the terms of their namespace's language, and the vectors of the current model.
//!
//! Each chunk says what it has, so that is all the state there is, and any step may be the last. A
//! search meanwhile asks for the old terms and the new.

use whorl_ports::TimeSlice;
use whorl_text::Language;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Batch, Reindexed, Restrictions, Submission};
use whorl_types::index::{ChunkTerms, ChunkVector, Excerpt, Selection};
use whorl_types::{Embedder, Error};

use crate::collection::Collection;
use crate::embed::{self, ListedEmbedder};
use crate::ingest::{StorageLimit, draft, ingest};
use crate::memory::Memory;
use crate::pending::{self, Due};
use crate::{content, context, terms};

/// How many chunks get new terms in one step.
const INDEXED_AT_ONCE: u32 = 256;

impl Memory {
    /// Gives some chunks the terms that they are due, or else a vector of the current model.
    pub async fn reindex(
        &self,
        caller: &Caller,
        namespace: &str,
    ) -> Result<(Reindexed, Report), Error> {
        let collection = Collection::writable(*self, caller, namespace)?;
        let mut report = Report::default();

        let outdated = self.store.outdated(&collection.id, INDEXED_AT_ONCE).await?;
        let mut done = Reindexed {
            indexed: outdated.chunks.len() as u32,
            embedded: 0,
            remaining: outdated.remaining,
        };
        if done.indexed > 0 {
            cut_by_sections(caller, &collection, &outdated.chunks, &mut report).await?;
            renew_terms(&collection, outdated.chunks).await?;
            let left = self.store.outdated(&collection.id, 1).await?;
            done.remaining = left.remaining + left.chunks.len() as u64;
        }
        match self.settings.embedder().filter(|_| done.remaining == 0) {
            Some(Embedder::Listed(model)) => {
                let embedder = ListedEmbedder::new(*self, caller, model);
                (done.embedded, done.remaining) =
                    renew_vectors(&collection, &embedder, &mut report).await?;
            }
            Some(Embedder::BuiltIn) => {
                (done.embedded, done.remaining) = pending::step(&collection, Due::Stale).await?;
            }
            None => {}
        }
        Ok((done, report))
    }
}

/// One step, which is enough for any namespace whose language is guessed anew.
pub async fn after_change_of_language(collection: &Collection) -> Result<(), Error> {
    let store = collection.memory.store;
    let outdated = store.outdated(&collection.id, INDEXED_AT_ONCE).await?;
    if !outdated.chunks.is_empty() {
        renew_terms(collection, outdated.chunks).await?;
        // Finding none left is what makes the store forget the former language.
        store.outdated(&collection.id, 1).await?;
    }
    Ok(())
}

async fn excerpts(collection: &Collection, chunks: Vec<u64>) -> Result<Vec<Excerpt>, Error> {
    collection
        .memory
        .store
        .excerpts(&collection.id, Selection::ALL, chunks)
        .await
}

/// Stores those documents again that have pages, headings or tables, and were cut without regard to
/// them. One that this caller may not replace keeps its chunks.
async fn cut_by_sections(
    caller: &Caller,
    collection: &Collection,
    chunks: &[u64],
    report: &mut Report,
) -> Result<(), Error> {
    let mut slice = TimeSlice::start(collection.memory.system);
    let mut excerpts = excerpts(collection, chunks.to_vec()).await?;
    excerpts.sort_by_key(|excerpt| excerpt.version.row);

    for own in excerpts.chunk_by(|a, b| a.version.row == b.version.row) {
        let Some(Excerpt { version, .. }) = own.first() else {
            continue;
        };
        let Some(stored) = collection
            .with_texts(std::slice::from_ref(version))
            .await?
            .pop()
        else {
            continue;
        };
        if !context::is_structured(&stored.document.text, &mut slice).await
            || draft::is_current(collection, version, &stored.document.text, &mut slice).await?
        {
            continue;
        }

        let batch = Batch {
            documents: vec![Submission {
                document: stored.document,
                inherited: Restrictions::empty(),
                amends: Some(stored.version),
            }],
            language: None,
            dry_run: false,
        };
        let (mut receipts, spent) = ingest(caller, collection, batch, StorageLimit::Waived).await?;
        report.add(spent);
        match receipts.pop() {
            None | Some(Ok(_) | Err(Error::Forbidden(_) | Error::Busy(_))) => {}
            Some(Err(error)) => return Err(error),
        }
    }
    Ok(())
}

async fn renew_terms(collection: &Collection, chunks: Vec<u64>) -> Result<(), Error> {
    let store = collection.memory.store;
    let code = store.describe(&collection.id).await?.language;
    let language = Language::new(&code);

    let (mut renewed, mut slice) = (Vec::new(), TimeSlice::start(collection.memory.system));
    for Excerpt {
        chunk,
        text,
        version,
        ..
    } in excerpts(collection, chunks).await?
    {
        let seal = collection.seal_if(version.is_sealed).await?;
        let (context, text) = content::open_excerpt(text, seal)?;
        let title = collection.attributes(&version).await?.title;
        let terms = terms::of_chunk(
            &version.id,
            title.as_deref(),
            &context,
            &text,
            &language,
            seal,
        );
        renewed.push(ChunkTerms { chunk, terms });
        slice.yield_if_spent().await;
    }
    store.replace_terms(&collection.id, &code, renewed).await
}

/// Says how many chunks it has embedded, and how many remain.
async fn renew_vectors(
    collection: &Collection,
    embedder: &ListedEmbedder<'_>,
    report: &mut Report,
) -> Result<(u32, u64), Error> {
    let store = collection.memory.store;
    // The size of its vectors is part of a model's stamp, and only a call shows it.
    let space = embedder.query("size", report).await?.space;
    let stale = store
        .stale(&collection.id, space, embedder.round_size() as u32)
        .await?;

    let (chunks, inputs) = inputs(collection, stale.chunks).await?;
    if !inputs.is_empty() {
        let (space, vectors) = embedder.passages(&inputs, report).await?;
        let vectors = chunks
            .into_iter()
            .zip(vectors)
            .map(|(chunk, vector)| ChunkVector { chunk, vector });
        store
            .embed(&collection.id, space, vectors.collect())
            .await?;
    }
    Ok((inputs.len() as u32, stale.remaining))
}

/// Those of the chunks that still exist, and the text to embed for each.
pub async fn inputs(
    collection: &Collection,
    due: Vec<u64>,
) -> Result<(Vec<u64>, Vec<String>), Error> {
    let (mut chunks, mut inputs) = (Vec::new(), Vec::new());
    for excerpt in excerpts(collection, due).await? {
        chunks.push(excerpt.chunk);
        inputs.push(embed::input_of(&collection.passage(excerpt).await?));
    }
    Ok((chunks, inputs))
}
