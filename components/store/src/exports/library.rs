//! Documents.

use whorl_types::common::Instant;
use whorl_types::documents::{Passage, Receipt, StoredDocument};

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::library::{Entry, Fingerprint, IndexSlice, Shelf};
use crate::library::{documents, index};
use crate::{Result, Store, erasure};

impl wit::library::Guest for Store {
    async fn fingerprints(shelf: Shelf, ids: Vec<String>) -> Result<Vec<Fingerprint>> {
        documents::fingerprints(Backends::get().await?.library(), &shelf, ids)
    }

    async fn commit(shelf: Shelf, entries: Vec<Entry>, now: Instant) -> Result<Vec<Receipt>> {
        documents::commit(Backends::get().await?.library(), &shelf, &entries, now)
    }

    async fn get_document(shelf: Shelf, id: String, version: Option<u32>) -> Result<StoredDocument> {
        documents::get(Backends::get().await?.library(), &shelf, &id, version)
    }

    async fn delete_document(shelf: Shelf, id: String) -> Result<()> {
        let backends = Backends::get().await?;
        documents::delete(backends.library(), &shelf, &id)?;
        erasure::quotations(&backends, &shelf.tenant).await
    }

    async fn postings(shelf: Shelf, terms: Vec<String>) -> Result<IndexSlice> {
        index::postings(Backends::get().await?.library(), &shelf, &terms)
    }

    async fn passages(shelf: Shelf, chunks: Vec<u64>) -> Result<Vec<Option<Passage>>> {
        index::passages(Backends::get().await?.library(), &shelf, &chunks)
    }
}
