//! What retrieval needs of the world, besides time and models.

use async_trait::async_trait;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::Namespace;
use whorl_types::index::{
    ChunkTerms, ChunkVector, Committed, EmbeddedChunk, Excerpt, Findings, Hidden, Holdings,
    NamespaceId, Probe, SealedHead, Selection, Space, StaleChunks, Version, WriteBatch,
};

/// Keeps documents and their indexes, and knows nothing of their content.
///
/// A method that takes a [`NamespaceId`] fails with [`Error::NotFound`] if there is no such
/// namespace, unless it says otherwise.
#[async_trait(?Send)]
pub trait DocumentStore {
    /// All of a tenant's namespaces, by name.
    async fn namespaces(&self, tenant: &str) -> Result<Vec<Namespace>, Error>;

    /// What counts toward a tenant's storage limit.
    async fn holdings_of(&self, tenant: &str) -> Result<Holdings, Error>;

    /// The oldest sealed document of any tenant.
    async fn first_sealed(&self) -> Result<Option<SealedHead>, Error>;

    /// A namespace's language and size.
    async fn describe(&self, namespace: &NamespaceId) -> Result<Namespace, Error>;

    /// Makes the namespace if it is absent, and stores the entries in order until one is refused.
    ///
    /// That is with [`Error::Conflict`] if the namespace, or a restricted document that the entry
    /// would replace, has changed since it was read.
    async fn commit(
        &self,
        caller: &Caller,
        namespace: &str,
        batch: WriteBatch,
    ) -> Result<Committed, Error>;

    /// Up to `limit` of the selected versions whose ids sort after `after`, in that order.
    async fn versions(
        &self,
        namespace: &NamespaceId,
        selection: Selection,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Version>, Error>;

    /// The text of each row, or none where it has been deleted since.
    async fn texts(
        &self,
        namespace: &NamespaceId,
        rows: Vec<u64>,
    ) -> Result<Vec<Option<Vec<u8>>>, Error>;

    /// Hides for good a page of the selected documents whose ids sort after `after`, with all their
    /// versions, and erases whatever rests on them.
    async fn hide(
        &self,
        namespace: &NamespaceId,
        selection: Selection,
        after: &str,
    ) -> Result<Hidden, Error>;

    /// Removes from the disk what has been hidden. An absent namespace is no failure.
    async fn purge(&self, namespace: &NamespaceId) -> Result<(), Error>;

    /// Hides a whole namespace at once, and then purges it. Does nothing and returns false if it
    /// holds a scoped document that has none of these facets.
    async fn delete_namespace(
        &self,
        namespace: &NamespaceId,
        scopes: Option<Vec<String>>,
    ) -> Result<bool, Error>;

    /// Asks the indexes, among the selected documents only.
    async fn search(
        &self,
        namespace: &NamespaceId,
        selection: Selection,
        probe: Probe,
    ) -> Result<Findings, Error>;

    /// Those of the chunks that still exist and are selected, in no order.
    async fn excerpts(
        &self,
        namespace: &NamespaceId,
        selection: Selection,
        chunks: Vec<u64>,
    ) -> Result<Vec<Excerpt>, Error>;

    /// Up to `limit` chunks that have no vector in a space.
    async fn stale(
        &self,
        namespace: &NamespaceId,
        space: Space,
        limit: u32,
    ) -> Result<StaleChunks, Error>;

    /// Up to `limit` chunks that have no vector at all, the oldest first.
    async fn unembedded(&self, namespace: &NamespaceId, limit: u32) -> Result<StaleChunks, Error>;

    /// Some namespaces in a language that have chunks with no vector. Each tenant's smallest comes
    /// first, and the tenants are in random order.
    async fn with_unembedded(&self, language: &str, limit: u32) -> Result<Vec<NamespaceId>, Error>;

    /// Up to `limit` of those chunks of a version that have a vector, by their ids after `after`.
    async fn embedded(
        &self,
        namespace: &NamespaceId,
        row: u64,
        after: u64,
        limit: u32,
    ) -> Result<Vec<EmbeddedChunk>, Error>;

    /// Replaces the vectors of those chunks that still exist.
    async fn embed(
        &self,
        namespace: &NamespaceId,
        space: Space,
        vectors: Vec<ChunkVector>,
    ) -> Result<(), Error>;

    /// Makes the namespace if it is absent. A language that it had before becomes a former one.
    async fn set_language(
        &self,
        namespace: &NamespaceId,
        language: &str,
        is_given: bool,
    ) -> Result<(), Error>;

    /// Up to `limit` chunks whose terms are of a former language, or of an earlier release. If
    /// there is none, the namespace has no former languages afterwards.
    async fn outdated(&self, namespace: &NamespaceId, limit: u32) -> Result<StaleChunks, Error>;

    /// Replaces the terms of those chunks that still exist.
    async fn replace_terms(
        &self,
        namespace: &NamespaceId,
        language: &str,
        terms: Vec<ChunkTerms>,
    ) -> Result<(), Error>;
}

/// Tells whether work that was admitted earlier may still go on.
#[async_trait(?Send)]
pub trait Authority {
    /// The caller under its tenant's present settings. Fails if its authority has ended.
    async fn renew(&self, caller: Caller) -> Result<Caller, Error>;
}

/// Derives keys from the operator's data key.
#[async_trait(?Send)]
pub trait Keys {
    /// The key to one tenant's sensitive documents. Fails if there is no data key.
    async fn document_key(&self, tenant: &str) -> Result<String, Error>;
}
