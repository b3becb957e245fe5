//! From a text to a vector.

use std::path::Path;

use whorl_ports::TimeSlice;
use whorl_types::inference::Embedded;
use whorl_weights::{EMBEDDING, FileError};

use crate::encoder::{Encoder, Layers};
use crate::math;
use crate::tokenizer::{Tokens, WordPieces};

/// The embedding model. It holds its layers, which take 11 MB.
pub struct Embedder {
    encoder: Encoder,
    tokenizer: WordPieces,
}

impl Embedder {
    /// From its file in a folder.
    pub fn open(folder: &Path) -> Result<Self, FileError> {
        let encoder = Encoder::open(&EMBEDDING, folder, Layers::Held)?;
        Ok(Self {
            tokenizer: WordPieces(encoder.file.vocabulary()?),
            encoder,
        })
    }

    /// For each text, the mean of the numbers of its first tokens.
    pub async fn embed(
        &self,
        texts: &[String],
        slice: &mut TimeSlice,
    ) -> Result<Vec<Embedded>, FileError> {
        let mut embedded = Vec::new();
        for Tokens { ids, is_cut } in self.tokenizer.encode(texts, EMBEDDING.most_tokens - 2) {
            let marked = [&[WordPieces::START], ids.as_slice(), &[WordPieces::END]].concat();
            let tokens = self
                .encoder
                .encode(&[marked], slice)
                .await?
                .pop()
                .unwrap_or_default();

            let mut vector = vec![0.0; EMBEDDING.width];
            for token in tokens.chunks(EMBEDDING.width) {
                math::add(&mut vector, token);
            }
            math::to_unit_length(&mut vector);
            embedded.push(Embedded { vector, is_cut });
        }
        Ok(embedded)
    }
}
