//! The vectors that a group of documents is stored with. None is made twice: a chunk that an update
//! leaves as it was keeps the one that it has.

use std::collections::{BTreeMap, BTreeSet};

use whorl_ports::TimeSlice;
use whorl_types::common::{Caller, Report};
use whorl_types::index::{EmbeddedChunk, Selection, Space};
use whorl_types::{Embedder, Error};

use super::draft::Draft;
use crate::collection::Collection;
use crate::content;
use crate::embed::{self, ListedEmbedder, built_in};

/// How many stored vectors are read at once.
const READ_AT_ONCE: u32 = 256;

/// Vectors of one space, by the texts that they were made from.
#[derive(Default)]
pub struct Vectors {
    pub space: Option<Space>,
    by_input: BTreeMap<String, Vec<f32>>,
}

impl Vectors {
    /// Gives each chunk its vector. The built-in model makes none here, so its new chunks get none.
    pub async fn give(
        &mut self,
        caller: &Caller,
        collection: &Collection,
        drafts: &mut [Draft],
        report: &mut Report,
    ) -> Result<(), Error> {
        match collection.memory.settings.embedder() {
            Some(Embedder::Listed(model)) => {
                let embedder = ListedEmbedder::new(collection.memory, caller, model);
                self.recall(collection, drafts, |size| embedder.space(size))
                    .await?;
                self.make_missing(&embedder, drafts, report).await?;
                // If the model's size has changed, those that were recalled are missing again.
                self.make_missing(&embedder, drafts, report).await?;
            }
            Some(Embedder::BuiltIn) => {
                self.recall(collection, drafts, |_| built_in::space())
                    .await?
            }
            None => {}
        }

        for Draft { entry, inputs } in drafts {
            for (chunk, input) in entry.chunks.iter_mut().zip(inputs) {
                chunk.vector = self.by_input.get(input).cloned().unwrap_or_default();
            }
        }
        Ok(())
    }

    /// Takes what can be used of the versions that are replaced. `space` is the current model's for
    /// a size of vector.
    async fn recall(
        &mut self,
        collection: &Collection,
        drafts: &[Draft],
        space: impl Fn(usize) -> Space,
    ) -> Result<(), Error> {
        let Collection { memory, id, .. } = collection;
        let mut slice = TimeSlice::start(memory.system);
        for Draft { entry, inputs } in drafts {
            let Some(row) = entry.replaces else { continue };
            let selection = Selection {
                rows: Some(vec![row]),
                ..Selection::ALL
            };
            let version = match memory.store.versions(id, selection, "", 1).await {
                Ok(mut versions) => versions.pop(),
                Err(Error::NotFound(_)) => None,
                Err(error) => return Err(error),
            };
            // The commit finds out whether it matters that the version is gone.
            let Some(version) = version else { continue };
            let title = collection.attributes(&version).await?.title;
            let seal = collection.seal_if(version.is_sealed).await?;

            let (wanted, mut after) = (BTreeSet::from_iter(inputs), Some(0));
            while let Some(last) = after {
                let page = memory.store.embedded(id, row, last, READ_AT_ONCE).await?;
                after = page.get(READ_AT_ONCE as usize - 1).map(|it| it.chunk);
                for EmbeddedChunk {
                    text,
                    stamp,
                    vector,
                    ..
                } in page
                {
                    let (context, text) = content::open_excerpt(text, seal)?;
                    let table_head = context.table_head.as_deref();
                    let input =
                        embed::input(title.as_deref(), &context.headings, table_head, &text);
                    let own = space(vector.len());
                    if own.stamp == stamp
                        && wanted.contains(&input)
                        && *self.space.get_or_insert(own.clone()) == own
                    {
                        self.by_input.insert(input, vector);
                    }
                    slice.yield_if_spent().await;
                }
            }
        }
        Ok(())
    }

    async fn make_missing(
        &mut self,
        embedder: &ListedEmbedder<'_>,
        drafts: &[Draft],
        report: &mut Report,
    ) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        let inputs = drafts.iter().flat_map(|draft| &draft.inputs);
        let missing =
            inputs.filter(|input| !self.by_input.contains_key(*input) && seen.insert(*input));
        let missing = Vec::from_iter(missing.cloned());
        if missing.is_empty() {
            return Ok(());
        }

        let (space, vectors) = embedder.passages(&missing, report).await?;
        if self.space.replace(space.clone()) != Some(space) {
            self.by_input.clear();
        }
        self.by_input.extend(missing.into_iter().zip(vectors));
        Ok(())
    }
}
