//! Chunking, indexing and BM25 ranking of a tenant's documents.

mod chunk;
mod entry;
mod ingest;
mod rank;
mod search;

mod bindings {
    whorl_types::bindings!("whorl:memory/memory", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
    });
}

use bindings::exports::whorl::memory::{collections, retrieval};
use bindings::whorl::store::library::{self, Shelf};
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::{Document, Hit, Receipt, StoredDocument};

pub struct Memory;

#[cfg(target_arch = "wasm32")]
bindings::export!(Memory with_types_in bindings);

impl collections::Guest for Memory {
    async fn ingest(caller: Caller, namespace: String, documents: Vec<Document>) -> Result<Vec<Receipt>, Error> {
        ingest::ingest(Shelf { tenant: caller.tenant, namespace }, documents).await
    }

    async fn get(caller: Caller, namespace: String, id: String, version: Option<u32>) -> Result<StoredDocument, Error> {
        library::get_document(Shelf { tenant: caller.tenant, namespace }, id, version).await
    }

    async fn delete(caller: Caller, namespace: String, id: String) -> Result<(), Error> {
        library::delete_document(Shelf { tenant: caller.tenant, namespace }, id).await
    }
}

impl retrieval::Guest for Memory {
    async fn search(caller: Caller, query: retrieval::Query) -> Result<Vec<Hit>, Error> {
        search::search(&caller.tenant, query).await
    }
}
