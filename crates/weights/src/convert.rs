//! From the files that a model is published as to Whorl's own, which has a quarter of their size.

use std::collections::HashMap;
use std::io::{self, Write};

use safetensors::{SafeTensorError, SafeTensors};
use serde::Deserialize;

use crate::catalogue::{Family, Model};
use crate::layout::Part;
use crate::matrix::{Matrix, Weight, quantize};
use crate::tensors::floats;

/// Why a model could not be converted.
#[derive(Debug, thiserror::Error)]
pub enum ConvertError {
    /// Its tensors are not those of the model.
    #[error(transparent)]
    Tensors(#[from] SafeTensorError),
    /// Its `tokenizer.json` is not one.
    #[error(transparent)]
    Tokenizer(#[from] serde_json::Error),
    /// A part is not as long as the catalogue says.
    #[error("{0:?} has another size than the model's")]
    Shape(Part),
    /// The result could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

type Result<T> = std::result::Result<T, ConvertError>;

/// Writes the model's file, given the bytes of its two sources.
pub fn convert(
    model: &Model,
    tensors: &[u8],
    tokenizer: &[u8],
    mut file: impl Write,
) -> Result<()> {
    let published = Published {
        model,
        tensors: SafeTensors::deserialize(tensors)?,
    };
    let words = published.of_encoder("embeddings.word_embeddings.weight")?;
    let mut words = words.chunks(model.width);

    for part in model.parts() {
        let bytes = match part {
            Part::Vocabulary => vocabulary(tokenizer)?,
            Part::Embeddings => published.embeddings()?,
            Part::Layer(index) => published.layer(index)?,
            Part::Classifier => published.classifier()?,
            Part::Token(_) => token(words.next().unwrap_or_default()),
        };
        if bytes.len() != model.length(part) {
            return Err(ConvertError::Shape(part));
        }
        file.write_all(&bytes)?;
        file.write_all(&model.checksum(part, &bytes))?;
    }
    Ok(file.flush()?)
}

struct Published<'a> {
    model: &'a Model,
    tensors: SafeTensors<'a>,
}

impl Published<'_> {
    fn embeddings(&self) -> Result<Vec<u8>> {
        let Model {
            width,
            most_tokens,
            family,
            ..
        } = *self.model;
        // RoBERTa's first two positions are for padding.
        let first = if family == Family::Bert { 0 } else { 2 };
        let positions = self.of_encoder("embeddings.position_embeddings.weight")?;
        // Every token is of the first type, so that is added here once.
        let types = self.of_encoder("embeddings.token_type_embeddings.weight")?;

        let rows = positions.chunks(width).skip(first).take(most_tokens);
        let sums = Vec::from_iter(rows.flat_map(|row| row.iter().zip(&types).map(|(a, b)| a + b)));
        Ok([bytes(&sums), self.norm("embeddings.LayerNorm")?].concat())
    }

    fn layer(&self, index: usize) -> Result<Vec<u8>> {
        let name = |rest| format!("encoder.layer.{index}.{rest}");
        let linear = |rest| self.linear(&self.in_encoder(&name(rest)));
        let tensors = [
            linear("attention.self.query")?,
            linear("attention.self.key")?,
            linear("attention.self.value")?,
            linear("attention.output.dense")?,
            self.norm(&name("attention.output.LayerNorm"))?,
            linear("intermediate.dense")?,
            linear("output.dense")?,
            self.norm(&name("output.LayerNorm"))?,
        ];
        Ok(tensors.concat())
    }

    fn classifier(&self) -> Result<Vec<u8>> {
        Ok(match self.model.family {
            Family::Bert => Vec::new(),
            Family::RobertaClassifier => [
                self.linear("classifier.dense")?,
                self.linear("classifier.out_proj")?,
            ]
            .concat(),
        })
    }

    fn linear(&self, name: &str) -> Result<Vec<u8>> {
        let mut weights = self.tensor(&format!("{name}.weight"))?;
        let mut biases = self.tensor(&format!("{name}.bias"))?;
        let inputs = weights.len() / biases.len();
        let input_scales = balance(&mut weights, inputs);
        let Matrix { steps, scales } = Matrix::<i8>::new(&weights, inputs);
        biases.resize(scales.len(), 0.0);

        let steps = bytemuck::cast_slice(&steps).to_vec();
        Ok([bytes(&input_scales), steps, bytes(&scales), bytes(&biases)].concat())
    }

    fn norm(&self, name: &str) -> Result<Vec<u8>> {
        let gains = self.of_encoder(&format!("{name}.weight"))?;
        Ok(bytes(
            &[gains, self.of_encoder(&format!("{name}.bias"))?].concat(),
        ))
    }

    fn in_encoder(&self, name: &str) -> String {
        match self.model.family {
            Family::Bert => name.to_owned(),
            Family::RobertaClassifier => format!("roberta.{name}"),
        }
    }

    fn of_encoder(&self, name: &str) -> Result<Vec<f32>> {
        self.tensor(&self.in_encoder(name))
    }

    fn tensor(&self, name: &str) -> Result<Vec<f32>> {
        Ok(floats(self.tensors.tensor(name)?.data()))
    }
}

/// Divides each input's weights by the root of their largest, and returns those roots.
///
/// A few inputs have far larger weights than the rest, which would leave the rest too few bits.
fn balance(rows: &mut [f32], inputs: usize) -> Vec<f32> {
    let mut roots = vec![f32::MIN_POSITIVE; inputs];
    for row in rows.chunks(inputs) {
        for (root, weight) in roots.iter_mut().zip(row) {
            *root = root.max(weight.abs().sqrt());
        }
    }
    for row in rows.chunks_mut(inputs) {
        row.iter_mut()
            .zip(&roots)
            .for_each(|(weight, root)| *weight /= root);
    }
    roots
}

fn vocabulary(tokenizer: &[u8]) -> Result<Vec<u8>> {
    #[derive(Deserialize)]
    struct Tokenizer {
        model: Pieces,
    }
    #[derive(Deserialize)]
    struct Pieces {
        vocab: HashMap<String, u32>,
        #[serde(default)]
        merges: Vec<String>,
    }

    let Tokenizer {
        model: Pieces { vocab, merges },
    } = serde_json::from_slice(tokenizer)?;
    let mut tokens = Vec::from_iter(vocab);
    tokens.sort_by_key(|(_, id)| *id);
    let tokens = Vec::from_iter(tokens.into_iter().map(|(token, _)| token));
    Ok(format!("{}\n\n{}", tokens.join("\n"), merges.join("\n")).into_bytes())
}

fn token(vector: &[f32]) -> Vec<u8> {
    let mut integers = vec![0; vector.len()];
    let scale = quantize(vector, i8::LARGEST, &mut integers);
    let narrow = integers
        .into_iter()
        .map(|it| i8::narrow(it).cast_unsigned());
    scale.to_le_bytes().into_iter().chain(narrow).collect()
}

fn bytes(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|x| x.to_le_bytes()).collect()
}
