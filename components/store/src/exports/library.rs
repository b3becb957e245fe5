//! Documents.

use whorl_guest::WASI;
use whorl_storage::erasure;
use whorl_storage::library::vectors::Search;
use whorl_storage::library::{self, Namespace, commit};
use whorl_types::common::{Caller, Room};
use whorl_types::index::{Batch, Excerpt, Findings, Probe, Selection, Shelf, Space, Version};
use whorl_types::{Result, documents};

use crate::bindings::exports::whorl::store as wit;
use crate::state::{Store, backends};

async fn find(shelf: &Shelf) -> Result<Namespace<'static>> {
    Namespace::find(backends().await?.documents().await?, shelf).await
}

impl wit::library::Guest for Store {
    async fn namespaces(tenant: String) -> Result<Vec<documents::Namespace>> {
        let all = Namespace::all(backends().await?.documents().await?, &tenant).await?;
        Ok(all.into_iter().map(|it| it.shown).collect())
    }

    async fn used(tenant: String) -> Result<u64> {
        let backends = backends().await?;
        Ok(library::size(backends.database, &tenant).await? + backends.records().size(&tenant).await?)
    }

    async fn first_sealed() -> Result<Option<(String, Vec<u8>)>> {
        library::first_sealed(backends().await?.database).await
    }

    async fn open(shelf: Shelf) -> Result<documents::Namespace> {
        Ok(find(&shelf).await?.shown)
    }

    async fn close(shelf: Shelf) -> Result<bool> {
        find(&shelf).await?.close().await
    }

    async fn commit(caller: Caller, namespace: String, batch: Batch) -> Result<Vec<u32>> {
        let backends = backends().await?;
        let (database, records) = (backends.documents_to_write().await?, backends.records());
        let caller = Store::get().await?.renew(caller).await?;
        let mut room = if batch.is_limited { caller.clearance.room } else { Room { bytes: None, documents: None } };
        if let Some(bytes) = &mut room.bytes {
            *bytes = bytes.saturating_sub(records.size(&caller.tenant).await?);
        }
        let shelf = Shelf { tenant: caller.tenant.clone(), namespace };
        commit::commit(database, &caller, &shelf, &batch, room, WASI.now()).await
    }

    async fn versions(shelf: Shelf, selection: Selection, after: String, limit: u32) -> Result<Vec<Version>> {
        find(&shelf).await?.versions(&selection, &after, limit).await
    }

    async fn texts(shelf: Shelf, rows: Vec<u64>) -> Result<Vec<Option<Vec<u8>>>> {
        find(&shelf).await?.texts(&rows).await
    }

    async fn delete(shelf: Shelf, rows: Vec<u64>) -> Result<u32> {
        let targets = find(&shelf).await?.targets(&rows).await?;
        erasure::documents(backends().await?, &shelf.tenant, &targets).await
    }

    async fn search(
        shelf: Shelf,
        selection: Selection,
        Probe { terms, vector, pool, limit }: Probe,
    ) -> Result<Findings> {
        let namespace = find(&shelf).await?;
        let sieve = &namespace.sieve(&selection).await?;
        // Statistics ignore the filter. They leave out what is hidden, or a score would tell which words that holds.
        let unfiltered = if selection.clauses.is_empty() {
            None
        } else {
            Some(namespace.sieve(&Selection { clauses: Vec::new(), ..selection.clone() }).await?)
        };
        let visible = unfiltered.as_ref().unwrap_or(sieve);
        let (chunk_count, term_count) = visible.totals(&namespace);
        let mut findings = Findings {
            chunk_count,
            term_count,
            terms: namespace.occurrences(&terms, visible, sieve).await?,
            neighbours: Vec::new(),
            is_stale: false,
            is_torn: false,
        };
        if let Some((space, vector)) = &vector {
            findings.neighbours =
                namespace.nearest(&Search { space, vector, sieve, pool: pool as usize, limit: limit as usize }).await?;
            findings.is_stale = !namespace.stale(space, 1).await?.is_empty();
        }
        // Postings alone come from one statement. A list of chunks to keep to, and vectors, take several.
        if sieve.keeps_listed || vector.is_some() {
            findings.is_torn = find(&shelf).await?.replaced_count != namespace.replaced_count;
        }
        Ok(findings)
    }

    async fn excerpts(shelf: Shelf, selection: Selection, chunks: Vec<u64>) -> Result<Vec<Excerpt>> {
        find(&shelf).await?.excerpts(&selection, &chunks).await
    }

    async fn stale(shelf: Shelf, space: Space, limit: u32) -> Result<(Vec<u64>, u64)> {
        let namespace = find(&shelf).await?;
        Ok((namespace.stale(&space, limit).await?, namespace.count_stale(&space).await?))
    }

    async fn embed(shelf: Shelf, space: Space, vectors: Vec<(u64, Vec<f32>)>) -> Result<()> {
        find(&shelf).await?.embed(&space, &vectors).await
    }
}
