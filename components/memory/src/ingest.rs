//! Storing a batch: one lookup, then one commit of what has changed.

use whorl_types::Error;
use whorl_types::documents::{Change, Document, Receipt};

use crate::bindings::whorl::store::library::{self, Shelf};
use crate::bindings::whorl::vault::config;
use crate::entry;

pub async fn ingest(shelf: Shelf, documents: Vec<Document>) -> Result<Vec<Receipt>, Error> {
    let chunking = config::load().await?.chunking;
    let ids = documents.iter().map(|document| document.id.clone()).collect();
    let known = library::fingerprints(shelf.clone(), ids).await?;

    let (mut unchanged, mut entries) = (Vec::new(), Vec::new());
    for document in documents {
        let digest = entry::digest(&document, chunking);
        let same = known.iter().find(|known| known.id == document.id && known.digest == digest);
        unchanged.push(same.map(|known| Receipt { version: known.version, change: Change::Unchanged }));
        if same.is_none() {
            entries.push(entry::prepare(document, digest, chunking));
        }
    }
    let committed =
        if entries.is_empty() { Vec::new() } else { library::commit(shelf, entries, whorl_guest::now()).await? };
    let mut committed = committed.into_iter();
    Ok(unchanged.into_iter().filter_map(|receipt| receipt.or_else(|| committed.next())).collect())
}
