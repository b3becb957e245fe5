//! Where each block of a model's file lies.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::catalogue::{Family, Model};
use crate::matrix::PANEL;

pub const CHECKSUM_BYTES: usize = size_of::<u64>();
const FLOAT_BYTES: usize = size_of::<f32>();

/// Contradiction, entailment and neither.
pub const CLASSES: usize = 3;

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// The tokens, one to a line, then an empty line and any merges.
    Vocabulary,
    /// The vector of each position, and their norm.
    Embeddings,
    /// The layer of this index.
    Layer(usize),
    /// The head. It is empty in a model that has none.
    Classifier,
    /// The vector of the token with this id. A text needs only a few of them.
    Token(usize),
}

impl Model {
    /// All parts, in the order of the file.
    pub fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        self.leading_parts()
            .chain((0..self.tokens).map(Part::Token))
    }

    /// The length of its converted file.
    pub fn file_bytes(&self) -> u64 {
        self.offset(Part::Token(self.tokens))
    }

    fn leading_parts(&self) -> impl Iterator<Item = Part> + use<> {
        [Part::Vocabulary, Part::Embeddings]
            .into_iter()
            .chain((0..self.layers).map(Part::Layer))
            .chain([Part::Classifier])
    }

    pub(crate) fn offset(&self, part: Part) -> u64 {
        let block = |part| (self.length(part) + CHECKSUM_BYTES) as u64;
        let leading = self.leading_parts().take_while(|it| *it != part);
        let among_tokens = match part {
            Part::Token(id) => id as u64 * block(part),
            _ => 0,
        };
        leading.map(block).sum::<u64>() + among_tokens
    }

    /// Without the checksum.
    pub(crate) fn length(&self, part: Part) -> usize {
        let Self {
            width, inner_width, ..
        } = *self;
        let norm = 2 * width * FLOAT_BYTES;
        let linear = |inputs: usize, outputs: usize| {
            inputs * FLOAT_BYTES + outputs.next_multiple_of(PANEL) * (inputs + 2 * FLOAT_BYTES)
        };
        match part {
            Part::Vocabulary => self.vocabulary_bytes,
            Part::Embeddings => self.most_tokens * width * FLOAT_BYTES + norm,
            Part::Layer(_) => {
                let attention = 4 * linear(width, width) + norm;
                attention + linear(width, inner_width) + linear(inner_width, width) + norm
            }
            Part::Classifier if self.family == Family::Bert => 0,
            Part::Classifier => linear(width, width) + linear(width, CLASSES),
            Part::Token(_) => FLOAT_BYTES + width,
        }
    }

    /// It also stands for the model and the place, so no block passes for another.
    pub(crate) fn checksum(&self, part: Part, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let seed = xxh3_64(self.tensors.sha256.as_bytes()) ^ self.offset(part);
        xxh3_64_with_seed(bytes, seed).to_le_bytes()
    }
}
