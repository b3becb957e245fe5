//! Chunking, indexing and ranking of a tenant's documents.

mod browse;
mod chunk;
mod compact;
mod data_key;
mod embed;
mod entry;
mod facets;
mod ingest;
mod notes;
mod reindex;
mod search;
mod shelf;
mod stock;
mod stored;

mod bindings {
    whorl_types::bindings!("whorl:memory/memory", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/index@0.1.0": index,
        "whorl:types/calls@0.1.0": calls,
    });
}

use std::sync::OnceLock;

use bindings::exports::whorl::memory::collections::{self, Batch, Compacted, Compaction, Listing};
use bindings::exports::whorl::memory::retrieval;
use bindings::whorl::store::authority;
use bindings::whorl::vault::config;
use ingest::StorageLimit;
use shelf::Shelf;
use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Condition, Hit, Namespace, Query, Receipt, StoredDocument};
use whorl_types::settings::Settings;

type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Memory;

#[cfg(target_arch = "wasm32")]
bindings::export!(Memory with_types_in bindings);

async fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    whorl_guest::once(&SETTINGS, config::load()).await
}

impl collections::Guest for Memory {
    async fn check_data_key() -> Result<()> {
        data_key::check().await
    }

    async fn namespaces(caller: Caller) -> Result<Vec<(Namespace, bool)>> {
        browse::namespaces(&caller).await
    }

    async fn ingest(caller: Caller, namespace: String, batch: Batch) -> Result<(Vec<Result<Receipt>>, Report)> {
        ingest::ingest(&caller, &Shelf::writable(&caller, namespace)?, batch, StorageLimit::Applies).await
    }

    async fn get(caller: Caller, namespace: String, id: String, version: Option<u32>) -> Result<StoredDocument> {
        browse::get(&Shelf::readable(&caller, namespace), id, version).await
    }

    async fn browse(caller: Caller, namespace: String, listing: Listing) -> Result<(Vec<StoredDocument>, bool)> {
        browse::list(&Shelf::readable(&caller, namespace), &listing).await
    }

    async fn delete(
        caller: Caller,
        namespace: String,
        ids: Option<Vec<String>>,
        filter: Vec<Condition>,
    ) -> Result<u32> {
        browse::delete(&caller, &Shelf::writable(&caller, namespace)?, ids, &filter).await
    }

    async fn delete_namespace(caller: Caller, namespace: String) -> Result<()> {
        browse::delete_namespace(&caller, &Shelf::writable(&caller, namespace)?).await
    }

    async fn reindex(caller: Caller, namespace: String) -> Result<(u32, u64, Report)> {
        reindex::slice(&caller, &Shelf::writable(&caller, namespace)?).await
    }

    async fn compact(caller: Caller, namespace: String, compaction: Compaction) -> Result<(Compacted, Report)> {
        compact::slice(&caller, &Shelf::writable(&caller, namespace)?, compaction).await
    }
}

impl retrieval::Guest for Memory {
    async fn search(caller: Caller, query: Query) -> Result<(Vec<Hit>, Report)> {
        search::search(&authority::renew(caller).await?, query).await
    }
}
