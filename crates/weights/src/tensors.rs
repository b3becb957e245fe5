//! What the blocks hold, read from their bytes. Numbers are little-endian.

use crate::catalogue::Model;
use crate::layout::CLASSES;
use crate::matrix::{Matrix, PANEL};

/// A matrix, and what is added to each of its outputs.
pub struct Linear {
    /// What each input is first multiplied by. Its weights have been divided by that.
    pub input_scales: Vec<f32>,
    /// One row for each output.
    pub matrix: Matrix<i8>,
    /// One for each output.
    pub biases: Vec<f32>,
}

/// What a token's numbers are multiplied by and moved by, once they are standardised.
pub struct Norm {
    /// One for each number.
    pub gains: Vec<f32>,
    /// One for each number.
    pub biases: Vec<f32>,
}

/// What is applied to the vectors of the tokens before the first layer.
pub struct Embeddings {
    /// One row for each position.
    pub positions: Vec<f32>,
    /// Follows the sum of a token's and its position's.
    pub norm: Norm,
}

/// Attention, and then a feed-forward step.
pub struct Layer {
    /// Makes the queries of all heads.
    pub query: Linear,
    /// Makes their keys.
    pub key: Linear,
    /// Makes their values.
    pub value: Linear,
    /// Joins what the heads have found.
    pub join: Linear,
    /// Ends the attention.
    pub attention_norm: Norm,
    /// To the inner width.
    pub expand: Linear,
    /// And back.
    pub contract: Linear,
    /// Ends the layer.
    pub output_norm: Norm,
}

/// Turns the first token's numbers into the logits of contradiction, entailment and neither.
pub struct Classifier {
    /// Is followed by `tanh`.
    pub hidden: Linear,
    /// Gives the logits.
    pub output: Linear,
}

/// What a tokenizer is made from.
pub struct Vocabulary {
    /// One to a line, in the order of their ids.
    pub tokens: String,
    /// One pair to a line, the first to apply first.
    pub merges: String,
}

/// The rest of a block whose checksum is right, and which so has the length that it should.
pub(crate) struct Cursor<'a> {
    pub model: &'a Model,
    pub bytes: &'a [u8],
}

impl Cursor<'_> {
    pub fn vocabulary(self) -> Vocabulary {
        let text = str::from_utf8(self.bytes).unwrap_or_default();
        let (tokens, merges) = text.rsplit_once("\n\n").unwrap_or_default();
        Vocabulary {
            tokens: tokens.into(),
            merges: merges.into(),
        }
    }

    pub fn embeddings(mut self) -> Embeddings {
        Embeddings {
            positions: self.floats(self.model.most_tokens * self.model.width),
            norm: self.norm(),
        }
    }

    pub fn layer(mut self) -> Layer {
        let Model {
            width, inner_width, ..
        } = *self.model;
        Layer {
            query: self.linear(width, width),
            key: self.linear(width, width),
            value: self.linear(width, width),
            join: self.linear(width, width),
            attention_norm: self.norm(),
            expand: self.linear(width, inner_width),
            contract: self.linear(inner_width, width),
            output_norm: self.norm(),
        }
    }

    pub fn classifier(mut self) -> Classifier {
        let width = self.model.width;
        Classifier {
            hidden: self.linear(width, width),
            output: self.linear(width, CLASSES),
        }
    }

    pub fn token(mut self) -> Vec<f32> {
        let scale = self.floats(1).pop().unwrap_or_default();
        self.bytes
            .iter()
            .map(|byte| f32::from(byte.cast_signed()) * scale)
            .collect()
    }

    fn linear(&mut self, inputs: usize, outputs: usize) -> Linear {
        let outputs = outputs.next_multiple_of(PANEL);
        let input_scales = self.floats(inputs);
        let steps = bytemuck::try_cast_slice(self.take(inputs * outputs)).unwrap_or_default();
        Linear {
            input_scales,
            matrix: Matrix {
                steps: steps.to_vec(),
                scales: self.floats(outputs),
            },
            biases: self.floats(outputs),
        }
    }

    fn norm(&mut self) -> Norm {
        Norm {
            gains: self.floats(self.model.width),
            biases: self.floats(self.model.width),
        }
    }

    fn floats(&mut self, count: usize) -> Vec<f32> {
        floats(self.take(count * size_of::<f32>()))
    }

    fn take(&mut self, length: usize) -> &[u8] {
        self.bytes.split_off(..length).unwrap_or_default()
    }
}

pub(crate) fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}
