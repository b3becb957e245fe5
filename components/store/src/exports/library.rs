//! Documents.

use whorl_types::common::Room;
use whorl_types::documents;

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::library::{
    Entry, Excerpt, Findings, Probe, Selection, Shelf, Space, Version,
};
use crate::library::Namespace;
use crate::library::vectors::Search;
use crate::{Result, Store, erasure};

async fn find(shelf: &Shelf) -> Result<Namespace<'static>> {
    Namespace::find(Backends::get().await?.database, shelf).await
}

impl wit::library::Guest for Store {
    async fn namespaces(tenant: String) -> Result<Vec<documents::Namespace>> {
        Ok(Namespace::all(Backends::get().await?.database, &tenant).await?.into_iter().map(|it| it.shown).collect())
    }

    async fn open(shelf: Shelf, language: Option<String>) -> Result<documents::Namespace> {
        if let Some(language) = language {
            Namespace::make(Backends::get().await?.database, &shelf, &language).await?;
        }
        Ok(find(&shelf).await?.shown)
    }

    async fn close(shelf: Shelf) -> Result<bool> {
        find(&shelf).await?.close().await
    }

    async fn commit(shelf: Shelf, entries: Vec<Entry>, space: Option<Space>, room: Room) -> Result<Vec<u32>> {
        let numbers = find(&shelf).await?.commit(&entries, space.as_ref(), room, whorl_guest::now()).await?;
        if let Some(space) = space {
            find(&shelf).await?.index(&space).await;
        }
        Ok(numbers)
    }

    async fn versions(shelf: Shelf, selection: Selection, after: String, limit: u32) -> Result<Vec<Version>> {
        find(&shelf).await?.versions(&selection, &after, limit).await
    }

    async fn texts(shelf: Shelf, rows: Vec<u64>) -> Result<Vec<Option<Vec<u8>>>> {
        find(&shelf).await?.texts(&rows).await
    }

    async fn delete(shelf: Shelf, rows: Vec<u64>) -> Result<u32> {
        let deleted = find(&shelf).await?.delete(&rows).await?;
        erasure::quotations(&Backends::get().await?, &shelf.tenant).await.map(|()| deleted)
    }

    async fn search(
        shelf: Shelf,
        selection: Selection,
        Probe { terms, vector, pool, limit }: Probe,
    ) -> Result<Findings> {
        let namespace = find(&shelf).await?;
        let sieve = &namespace.sieve(&selection).await?;
        let mut findings = Findings {
            chunk_count: namespace.chunk_count,
            term_count: namespace.term_count,
            terms: namespace.occurrences(&terms, sieve).await?,
            neighbours: Vec::new(),
            is_stale: false,
        };
        if let Some((space, vector)) = &vector {
            findings.neighbours =
                namespace.nearest(&Search { space, vector, sieve, pool: pool as usize, limit: limit as usize }).await?;
            findings.is_stale = !namespace.stale(space, 1).await?.is_empty();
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
