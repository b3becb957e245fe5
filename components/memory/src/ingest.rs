//! Storing a batch: one lookup, then what has changed is embedded and committed group by group.
//!
//! A group that fails leaves the earlier ones stored, and they cost nothing when the batch is sent again.
//! If the store finds that another request has changed what the lookup saw, the rest is decided anew.

use std::collections::BTreeMap;

use whorl_text::Language;
use whorl_types::Error;
use whorl_types::common::{Caller, Clearance, Report};
use whorl_types::documents::{Change, Document, Receipt, Restrictions};
use whorl_types::settings::Settings;

use crate::Result;
use crate::bindings::exports::whorl::memory::collections::Batch;
use crate::bindings::whorl::store::library;
use crate::embed::Embedder;
use crate::entry::{self, Draft};
use crate::shelf::Shelf;
use crate::stock::{self, Stock};
use whorl_types::index::{Entry, Space};

/// Of chunks. It bounds the memory that vectors take, and how long a commit holds the database.
const GROUP: usize = 512;

/// How much text a language is guessed from, in code points.
const SAMPLE: usize = 8000;

/// Each round that is lost has been won by another request.
const MOST_ROUNDS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum StorageLimit {
    Applies,
    Waived,
}

/// One document of a batch.
struct Item {
    document: Document,
    left_out: Restrictions,
    /// A conflict while it is still to be decided.
    result: Result<Receipt>,
}

struct Ingestion<'a> {
    caller: &'a Caller,
    shelf: &'a Shelf,
    settings: &'static Settings,
    limit: StorageLimit,
    language: Option<String>,
    dry_run: bool,
    /// Those of the last group, by their inputs, so that a conflict costs no second call.
    vectors: BTreeMap<String, Vec<f32>>,
    space: Option<Space>,
    report: Report,
}

pub async fn ingest(
    caller: &Caller,
    shelf: &Shelf,
    Batch { documents, language, dry_run }: Batch,
    limit: StorageLimit,
) -> Result<(Vec<Result<Receipt>>, Report)> {
    let undecided = |(document, left_out)| Item { document, left_out, result: Err(Error::Conflict(String::new())) };
    let mut items: Vec<_> = documents.into_iter().map(undecided).collect();
    let mut ingestion = Ingestion {
        caller,
        shelf,
        settings: crate::settings().await?,
        limit,
        language,
        dry_run,
        vectors: BTreeMap::new(),
        space: None,
        report: Report::default(),
    };
    for _ in 0..MOST_ROUNDS {
        let open: Vec<_> = items.iter_mut().filter(|item| matches!(item.result, Err(Error::Conflict(_)))).collect();
        if open.is_empty() {
            break;
        }
        ingestion.round(open).await?;
    }
    Ok((items.into_iter().map(|item| item.result).collect(), ingestion.report))
}

impl Ingestion<'_> {
    async fn round(&mut self, mut items: Vec<&mut Item>) -> Result<()> {
        let stock = self.decide(&mut items).await?;
        items.retain(|item| item.result.as_ref().is_ok_and(|receipt| receipt.change != Change::Unchanged));
        if self.dry_run || items.is_empty() {
            return Ok(());
        }
        if !stock.expired.is_empty() {
            match library::delete(self.shelf.place(), stock.expired.clone()).await {
                Ok(_) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }

        let code = stock.language.clone().or_else(|| self.language.clone()).unwrap_or_else(|| guess_language(&items));
        let (language, mut due) = (Language::new(&code), items.into_iter().peekable());
        while due.peek().is_some() {
            let (mut drafts, mut group, mut chunks) = (Vec::new(), Vec::new(), 0);
            while let Some(item) = due.next_if(|_| chunks < GROUP) {
                let seal = self.shelf.seal_if(item.document.attributes.sensitive).await?;
                match entry::draft(&item.document, self.settings.memory.chunking, &language, seal) {
                    Ok(mut draft) => {
                        draft.entry.replaces = stock.latest_row(&item.document.id);
                        chunks += draft.inputs.len();
                        drafts.push(draft);
                        group.push(item);
                    }
                    Err(error) => item.result = Err(error),
                }
            }
            match self.commit(drafts, &code).await {
                Ok(numbers) => group.into_iter().zip(numbers).for_each(|(it, n)| it.result = Ok(stock::receipt(n))),
                Err(error) => group.into_iter().chain(due.by_ref()).for_each(|it| it.result = Err(error.clone())),
            }
        }
        Ok(())
    }

    /// Sets each item's result to what storing it would do.
    async fn decide(&self, items: &mut [&mut Item]) -> Result<Stock> {
        let room = match self.limit {
            StorageLimit::Applies => self.caller.clearance.room,
            StorageLimit::Waived => Clearance::PLAIN.room,
        };
        let ids = items.iter().map(|item| item.document.id.clone()).collect();
        let mut stock = Stock::take(self.caller, self.shelf, ids, room).await?;
        if let Some((own, asked)) = stock.language.as_ref().zip(self.language.as_ref())
            && own != asked
        {
            return Err(Error::InvalidRequest(format!(
                "namespace `{}` is indexed in the language `{own}`: to change that, store its documents in a new one",
                self.shelf.name()
            )));
        }
        for Item { document, left_out, result } in items.iter_mut().map(|item| &mut **item) {
            let admitted = async {
                stock.inherit(document, *left_out)?;
                let seal = self.shelf.seal_if(document.attributes.sensitive).await?;
                stock.admit(document, &entry::digest(document, self.settings.memory.chunking, seal))
            };
            *result = admitted.await;
        }
        Ok(stock)
    }

    async fn commit(&mut self, drafts: Vec<Draft>, language: &str) -> Result<Vec<u32>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let (mut entries, inputs): (Vec<_>, Vec<_>) = drafts.into_iter().map(|it| (it.entry, it.inputs)).unzip();
        self.embed(&mut entries, inputs.concat()).await?;
        let batch = library::Batch {
            language: language.to_owned(),
            entries,
            space: self.space.clone(),
            is_limited: self.limit == StorageLimit::Applies,
        };
        library::commit(self.caller.clone(), self.shelf.name().to_owned(), batch).await
    }

    /// `inputs` has one text for each chunk.
    async fn embed(&mut self, entries: &mut [Entry], inputs: Vec<String>) -> Result<()> {
        let Some(embedder) = Embedder::new(self.caller, self.settings) else { return Ok(()) };
        if self.space.is_none() || !inputs.iter().all(|input| self.vectors.contains_key(input)) {
            let (space, vectors) = embedder.passages(&inputs, &mut self.report).await?;
            self.space = Some(space);
            self.vectors = inputs.iter().cloned().zip(vectors).collect();
        }
        for (chunk, input) in entries.iter_mut().flat_map(|entry| &mut entry.chunks).zip(&inputs) {
            chunk.vector = self.vectors.get(input).cloned().unwrap_or_default();
        }
        Ok(())
    }
}

fn guess_language(items: &[&mut Item]) -> String {
    let share = SAMPLE / items.len().clamp(1, 20);
    let sample: String =
        items.iter().flat_map(|item| item.document.text.chars().take(share).chain([' '])).take(SAMPLE).collect();
    Language::guess(&sample).to_owned()
}
