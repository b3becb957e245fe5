//! Documents, as `whorl-retrieval` asks for them.

use async_trait::async_trait;
use whorl_retrieval::ports::DocumentStore;
use whorl_types::common::{Caller, Room};
use whorl_types::index::{
    ChunkTerms, ChunkVector, Committed, EmbeddedChunk, Excerpt, Findings, Hidden, Holdings,
    NamespaceId, Probe, SealedHead, Selection, Space, StaleChunks, Version, WriteBatch,
};
use whorl_types::{Error, Result, documents};

use crate::backends::Backends;
use crate::documents::commit::commit;
use crate::documents::namespace::{self, Namespace};
use crate::documents::purge::{self, Pending};
use crate::documents::vectors;
use crate::erasure::{Dependents, Erasure};

/// How many documents one step of a deletion hides.
const HIDDEN_AT_ONCE: usize = 1000;

#[async_trait(?Send)]
impl DocumentStore for Backends {
    async fn namespaces(&self, tenant: &str) -> Result<Vec<documents::Namespace>> {
        namespace::all(self.documents().await?, tenant).await
    }

    async fn holdings_of(&self, tenant: &str) -> Result<Holdings> {
        let mut holdings = namespace::holdings(self.database, tenant).await?;
        holdings.bytes += self.records().size(tenant).await?;
        Ok(holdings)
    }

    async fn first_sealed(&self) -> Result<Option<SealedHead>> {
        namespace::first_sealed(self.database).await
    }

    async fn describe(&self, id: &NamespaceId) -> Result<documents::Namespace> {
        Ok(self.namespace(id).await?.description)
    }

    async fn commit(&self, caller: &Caller, name: &str, batch: WriteBatch) -> Result<Committed> {
        let database = self.documents_to_write().await?;
        let mut room = if batch.is_limited {
            caller.clearance.room
        } else {
            Room {
                bytes: None,
                documents: None,
            }
        };
        if let Some(bytes) = &mut room.bytes {
            *bytes = bytes.saturating_sub(self.records().size(&caller.tenant).await?);
        }
        commit(database, self.system, caller, name, &batch, room).await
    }

    async fn versions(
        &self,
        id: &NamespaceId,
        selection: Selection,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Version>> {
        self.namespace(id)
            .await?
            .versions(&selection, after, limit)
            .await
    }

    async fn texts(&self, id: &NamespaceId, rows: Vec<u64>) -> Result<Vec<Option<Vec<u8>>>> {
        self.namespace(id).await?.texts(&rows).await
    }

    async fn hide(&self, id: &NamespaceId, selection: Selection, after: &str) -> Result<Hidden> {
        let targets = self
            .namespace(id)
            .await?
            .targets(&selection, after, HIDDEN_AT_ONCE)
            .await?;
        let documents = Erasure::new(self).hide(&targets).await?;

        let next = if (documents as usize) < targets.len() {
            // Some were replaced meanwhile, and their new versions may be selected too.
            Some(after.to_owned())
        } else {
            targets
                .get(HIDDEN_AT_ONCE - 1)
                .map(|last| last.name.clone())
        };
        Ok(Hidden { documents, next })
    }

    async fn purge(&self, id: &NamespaceId) -> Result<()> {
        let mut erasure = Erasure::new(self);
        match self.namespace(id).await {
            Ok(found) => {
                _ = purge::in_namespace(
                    &mut erasure.pacer,
                    &id.tenant,
                    found.id,
                    Pending::Deleted,
                    u32::MAX,
                )
                .await?
            }
            // It has been deleted meanwhile, with what was hidden in it.
            Err(Error::NotFound(_)) => purge::of_tenant(&mut erasure.pacer, &id.tenant).await?,
            Err(error) => return Err(error),
        }
        erasure.finish().await
    }

    async fn delete_namespace(
        &self,
        id: &NamespaceId,
        scopes: Option<Vec<String>>,
    ) -> Result<bool> {
        let Some(deleted) = self.namespace(id).await?.hide(scopes).await? else {
            return Ok(false);
        };
        let mut erasure = Erasure::new(self);
        erasure
            .purge_namespace(&deleted, Dependents::Remain, u32::MAX)
            .await?;
        erasure.finish().await.map(|()| true)
    }

    async fn search(
        &self,
        id: &NamespaceId,
        selection: Selection,
        probe: Probe,
    ) -> Result<Findings> {
        self.namespace(id).await?.search(&selection, &probe).await
    }

    async fn excerpts(
        &self,
        id: &NamespaceId,
        selection: Selection,
        chunks: Vec<u64>,
    ) -> Result<Vec<Excerpt>> {
        self.namespace(id)
            .await?
            .excerpts(&selection, &chunks)
            .await
    }

    async fn stale(&self, id: &NamespaceId, space: Space, limit: u32) -> Result<StaleChunks> {
        self.namespace(id).await?.stale(&space, limit).await
    }

    async fn unembedded(&self, id: &NamespaceId, limit: u32) -> Result<StaleChunks> {
        self.namespace(id).await?.unembedded(limit).await
    }

    async fn with_unembedded(&self, language: &str, limit: u32) -> Result<Vec<NamespaceId>> {
        vectors::with_unembedded(self.database, language, limit).await
    }

    async fn embedded(
        &self,
        id: &NamespaceId,
        row: u64,
        after: u64,
        limit: u32,
    ) -> Result<Vec<EmbeddedChunk>> {
        self.namespace(id).await?.embedded(row, after, limit).await
    }

    async fn embed(&self, id: &NamespaceId, space: Space, vectors: Vec<ChunkVector>) -> Result<()> {
        self.namespace(id).await?.embed(&space, &vectors).await
    }

    async fn set_language(&self, id: &NamespaceId, language: &str, is_given: bool) -> Result<()> {
        namespace::make(self.documents_to_write().await?, id, language).await?;
        self.namespace(id)
            .await?
            .set_language(language, is_given)
            .await
    }

    async fn outdated(&self, id: &NamespaceId, limit: u32) -> Result<StaleChunks> {
        self.namespace(id).await?.outdated(limit).await
    }

    async fn replace_terms(
        &self,
        id: &NamespaceId,
        language: &str,
        terms: Vec<ChunkTerms>,
    ) -> Result<()> {
        self.namespace(id)
            .await?
            .replace_terms(language, &terms)
            .await
    }
}

impl Backends {
    async fn namespace(&self, id: &NamespaceId) -> Result<Namespace> {
        Namespace::find(self.documents().await?, self.system, id).await
    }
}
