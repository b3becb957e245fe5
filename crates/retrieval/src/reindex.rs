//! Giving chunks the vectors of the current model.
//!
//! The stamps on the vectors are all the state there is, so any step may be the last.

use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::Reindexed;
use whorl_types::index::{ChunkVector, Selection};

use crate::collection::Collection;
use crate::embed::{self, Embedder};
use crate::memory::Memory;

impl Memory {
    /// Embeds some of the chunks that lack a vector of the current model.
    pub async fn reindex(
        &self,
        caller: &Caller,
        namespace: &str,
    ) -> Result<(Reindexed, Report), Error> {
        let collection = Collection::writable(*self, caller, namespace)?;
        let embedder = Embedder::required(*self, caller)?;
        let mut report = Report::default();
        // So that nothing is paid for if there is no such namespace.
        self.store.describe(&collection.id).await?;

        // The size of its vectors is part of a model's stamp, and only a call shows it.
        let space = embedder.query("size", &mut report).await?.space;
        let stale = self
            .store
            .stale(&collection.id, space, embedder.round_size() as u32)
            .await?;

        let (mut chunks, mut inputs) = (Vec::new(), Vec::new());
        for excerpt in self
            .store
            .excerpts(&collection.id, Selection::ALL, stale.chunks)
            .await?
        {
            chunks.push(excerpt.chunk);
            let passage = collection.passage(excerpt).await?;
            inputs.push(embed::titled(&passage.attributes, &passage.text));
        }

        if !inputs.is_empty() {
            let (space, vectors) = embedder.passages(&inputs, &mut report).await?;
            let vectors = chunks
                .into_iter()
                .zip(vectors)
                .map(|(chunk, vector)| ChunkVector { chunk, vector });
            self.store
                .embed(&collection.id, space, vectors.collect())
                .await?;
        }
        Ok((
            Reindexed {
                embedded: inputs.len() as u32,
                remaining: stale.remaining,
            },
            report,
        ))
    }
}
