//! What both models do: from the ids of tokens to their numbers after the last layer.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use whorl_ports::TimeSlice;
use whorl_weights::{Embeddings, FileError, Layer, Model, ModelFile};

use crate::{layer, math};

/// What becomes of a layer once it has been read.
pub enum Layers {
    Held,
    /// For a model that is too large to hold.
    Dropped,
}

pub struct Encoder {
    model: &'static Model,
    pub file: ModelFile,
    embeddings: Embeddings,
    /// Empty if none is held.
    held: Vec<OnceCell<Layer>>,
}

impl Encoder {
    pub fn open(model: &'static Model, folder: &Path, layers: Layers) -> Result<Self, FileError> {
        let file = ModelFile::open(model, folder)?;
        let held = match layers {
            Layers::Held => Vec::from_iter((0..model.layers).map(|_| OnceCell::new())),
            Layers::Dropped => Vec::new(),
        };
        Ok(Self {
            model,
            embeddings: file.embeddings()?,
            file,
            held,
        })
    }

    /// For each text, a row for each of its tokens. All pass one layer before the next is read.
    pub async fn encode(
        &self,
        texts: &[Vec<u32>],
        slice: &mut TimeSlice,
    ) -> Result<Vec<Vec<f32>>, FileError> {
        let mut encoded = Vec::new();
        for ids in texts {
            encoded.push(self.look_up(ids, slice).await?);
        }

        for index in 0..self.model.layers {
            let read;
            let layer = match self.held.get(index) {
                Some(cell) => match cell.get() {
                    Some(layer) => layer,
                    None => self.file.layer(index).map(|it| cell.get_or_init(|| it))?,
                },
                None => {
                    read = self.file.layer(index)?;
                    &read
                }
            };
            for tokens in &mut encoded {
                slice.yield_if_spent().await;
                layer::run(self.model, layer, tokens, slice).await;
            }
        }
        Ok(encoded)
    }

    async fn look_up(&self, ids: &[u32], slice: &mut TimeSlice) -> Result<Vec<f32>, FileError> {
        let (mut tokens, mut seen) = (Vec::new(), BTreeMap::<_, Vec<f32>>::new());
        for id in ids {
            tokens.extend_from_slice(match seen.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.file.token(*id)?),
            });
            slice.yield_if_spent().await;
        }
        math::add(&mut tokens, &self.embeddings.positions);
        math::normalize(&mut tokens, &self.embeddings.norm, self.model.epsilon);
        Ok(tokens)
    }
}
