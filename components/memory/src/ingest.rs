//! Storing a batch: one lookup, then what has changed is embedded and committed group by group.
//!
//! A group that fails leaves the earlier ones stored, and they cost nothing when the batch is sent again.

use std::collections::BTreeMap;

use whorl_text::Language;
use whorl_types::Error;
use whorl_types::common::{Caller, Report, Room};
use whorl_types::documents::{Change, Document, Receipt};

use crate::bindings::exports::whorl::memory::collections::Batch;
use crate::bindings::whorl::store::library::{self, Selection, Version};
use crate::embed::Embedder;
use crate::entry::{self, Draft};
use crate::shelf::{EVERYTHING, Shelf};
use crate::{Result, stored};

/// Of chunks. It bounds the memory that vectors take, and how long a commit holds the database.
const GROUP: usize = 512;

/// How much text a language is guessed from, in code points.
const SAMPLE: usize = 8000;

pub async fn ingest(caller: &Caller, shelf: &Shelf, batch: Batch) -> Result<(Vec<Result<Receipt>>, Report)> {
    let (settings, mut report) = (crate::settings().await?, Report::default());
    let (chunking, embedder) = (settings.memory.chunking, Embedder::new(caller, settings));
    let mut stock = Stock::take(caller, shelf, &batch).await?;
    let mut results = Vec::new();
    for document in &batch.documents {
        let seal = shelf.seal_if(document.attributes.sensitive).await;
        results.push(seal.and_then(|seal| stock.admit(document, &entry::digest(document, chunking, seal))));
    }
    let is_due = |result: &Result<Receipt>| result.as_ref().is_ok_and(|receipt| receipt.change != Change::Unchanged);
    if batch.dry_run || !results.iter().any(is_due) {
        return Ok((results, report));
    }

    let code =
        stock.language.unwrap_or_else(|| batch.language.clone().unwrap_or_else(|| guess_language(&batch.documents)));
    let language = Language::new(&library::open(shelf.place(), Some(code)).await?.language);
    let mut due = batch.documents.iter().zip(&mut results).filter(|(_, result)| is_due(result)).peekable();
    while due.peek().is_some() {
        let (mut drafts, mut places, mut chunks) = (Vec::new(), Vec::new(), 0);
        while let Some((document, result)) = due.next_if(|_| chunks < GROUP) {
            match entry::draft(document, chunking, &language, shelf.seal_if(document.attributes.sensitive).await?) {
                Ok(draft) => {
                    chunks += draft.inputs.len();
                    drafts.push(draft);
                    places.push(result);
                }
                Err(error) => *result = Err(error),
            }
        }
        match commit(caller, shelf, drafts, embedder.as_ref(), &mut report).await {
            Ok(numbers) => places.into_iter().zip(numbers).for_each(|(result, number)| *result = Ok(receipt(number))),
            Err(error) => places
                .into_iter()
                .chain(due.by_ref().map(|(_, result)| result))
                .for_each(|result| *result = Err(error.clone())),
        }
    }
    Ok((results, report))
}

async fn commit(
    caller: &Caller,
    shelf: &Shelf,
    drafts: Vec<Draft>,
    embedder: Option<&Embedder<'_>>,
    report: &mut Report,
) -> Result<Vec<u32>> {
    let (mut entries, inputs): (Vec<_>, Vec<_>) = drafts.into_iter().map(|draft| (draft.entry, draft.inputs)).unzip();
    let space = match embedder {
        _ if entries.is_empty() => return Ok(Vec::new()),
        Some(embedder) => {
            let (space, vectors) = embedder.passages(&inputs.concat(), report).await?;
            entries
                .iter_mut()
                .flat_map(|entry| &mut entry.chunks)
                .zip(vectors)
                .for_each(|(chunk, vector)| chunk.vector = vector);
            Some(space)
        }
        None => None,
    };
    library::commit(shelf.place(), entries, space, caller.clearance.room).await
}

fn receipt(version: u32) -> Receipt {
    Receipt { version, change: if version == 1 { Change::Created } else { Change::Updated } }
}

fn guess_language(documents: &[Document]) -> String {
    let share = SAMPLE / documents.len().clamp(1, 20);
    let sample: String =
        documents.iter().flat_map(|document| document.text.chars().take(share).chain([' '])).take(SAMPLE).collect();
    Language::guess(&sample).to_owned()
}

/// What the tenant holds before the batch. It decides on each document before anything is paid for.
struct Stock {
    language: Option<String>,
    /// The latest version of each id, and whether the caller may replace it.
    known: BTreeMap<String, (Version, bool)>,
    room: Room,
    bytes: u64,
    documents: u64,
}

impl Stock {
    async fn take(caller: &Caller, shelf: &Shelf, batch: &Batch) -> Result<Self> {
        let all = library::namespaces(caller.tenant.clone()).await?;
        let language = all.iter().find(|it| it.name == shelf.name()).map(|it| it.language.clone());
        if let Some(own) = language.as_ref().filter(|own| batch.language.as_ref().is_some_and(|asked| asked != *own)) {
            return Err(Error::InvalidRequest(format!(
                "namespace `{}` is indexed in the language `{own}`: to change that, store its documents in a new one",
                shelf.name()
            )));
        }
        let mut known = BTreeMap::new();
        let ids = Some(batch.documents.iter().map(|document| document.id.clone()).collect());
        for (selection, is_cleared) in [(EVERYTHING, false), (shelf.cleared.clone(), true)] {
            if language.is_some() && (!is_cleared || !known.is_empty()) {
                let found = library::versions(
                    shelf.place(),
                    Selection { ids: ids.clone(), ..selection },
                    String::new(),
                    u32::MAX,
                )
                .await?;
                known.extend(found.into_iter().map(|version| (version.id.clone(), (version, is_cleared))));
            }
        }
        let (bytes, documents) = (all.iter().map(|it| it.bytes).sum(), all.iter().map(|it| it.documents).sum());
        Ok(Self { language, known, room: caller.clearance.room, bytes, documents })
    }

    /// What storing it would do.
    fn admit(&mut self, document: &Document, digest: &[u8]) -> Result<Receipt> {
        let latest = match self.known.get(&document.id) {
            Some((_, false)) => {
                return Err(Error::Forbidden("its id is taken by a document of another scope or end user".into()));
            }
            Some((known, _)) if known.digest == digest => {
                return Ok(Receipt { version: known.number, change: Change::Unchanged });
            }
            Some((known, _)) if document.attributes.sensitive != known.is_sealed => {
                return Err(Error::InvalidRequest(
                    "it differs from its earlier versions in `sensitive`: delete it first".into(),
                ));
            }
            known => known.map_or(0, |(known, _)| known.number),
        };
        let bytes = self.bytes + (stored::head(&document.attributes).len() + document.text.len()) as u64;
        let documents = self.documents + u64::from(latest == 0);
        let limits =
            [(self.room.bytes, bytes, "bytes"), (self.room.documents.filter(|_| latest == 0), documents, "documents")];
        if let Some((Some(most), _, unit)) =
            limits.into_iter().find(|(most, needed, _)| most.is_some_and(|most| *needed > most))
        {
            return Err(Error::Full(format!("it would take this tenant past its storage limit of {most} {unit}")));
        }
        (self.bytes, self.documents) = (bytes, documents);
        Ok(receipt(latest.saturating_add(1)))
    }
}
