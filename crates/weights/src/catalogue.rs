//! The two models, pinned, and the folder that holds them.

use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Where the app finds the folder of the models.
pub const MOUNT: &str = "/models";

/// Part of each file's name, so that releases with different formats can share a folder.
const FORMAT: u32 = 1;

/// One file of a repository on Hugging Face.
#[derive(Clone, Copy)]
pub struct Source {
    /// Its path in the repository.
    pub name: &'static str,
    /// Its length.
    pub bytes: u64,
    /// In hex digits.
    pub sha256: &'static str,
}

/// The two kinds of encoder differ in their tokenizers, and in the names of their tensors.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// WordPiece tokens, and no head.
    Bert,
    /// Byte-pair tokens, and a head that classifies.
    RobertaClassifier,
}

/// A transformer encoder.
pub struct Model {
    /// Its repository on Hugging Face, as `owner/name`.
    pub repository: &'static str,
    /// The commit of that repository.
    pub revision: &'static str,
    /// Its tensors, in 32-bit floats.
    pub tensors: Source,
    /// Its vocabulary.
    pub tokenizer: Source,
    /// How it is built.
    pub family: Family,
    /// How many tokens it knows.
    pub tokens: usize,
    /// The most tokens that it reads, its own marks included.
    pub most_tokens: usize,
    /// How many numbers stand for a token.
    pub width: usize,
    /// The width within a feed-forward step.
    pub inner_width: usize,
    /// How many heads of attention a layer has.
    pub heads: usize,
    /// How many layers it has.
    pub layers: usize,
    /// What a norm adds to the variance.
    pub epsilon: f32,
    /// The length of its vocabulary once that is converted.
    pub(crate) vocabulary_bytes: usize,
}

/// Turns a text into a vector. It is licensed under Apache-2.0.
pub static EMBEDDING: Model = Model {
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    tensors: Source {
        name: "model.safetensors",
        bytes: 90_868_376,
        sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
    tokenizer: Source {
        name: "tokenizer.json",
        bytes: 466_247,
        sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    family: Family::Bert,
    tokens: 30_522,
    most_tokens: 256,
    width: 384,
    inner_width: 1536,
    heads: 12,
    layers: 6,
    epsilon: 1e-12,
    vocabulary_bytes: 231_509,
};

/// Tells whether one text follows from another. It is licensed under Apache-2.0.
pub static ENTAILMENT: Model = Model {
    repository: "cross-encoder/nli-MiniLM2-L6-H768",
    revision: "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    tensors: Source {
        name: "model.safetensors",
        bytes: 328_499_560,
        sha256: "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
    },
    tokenizer: Source {
        name: "tokenizer.json",
        bytes: 1_356_048,
        sha256: "82139106e603ee4e1d5bc99d056ccbed5a92bc24848b1b5a7137c26e00d0dbf6",
    },
    family: Family::RobertaClassifier,
    tokens: 50_265,
    most_tokens: 512,
    width: 768,
    inner_width: 3072,
    heads: 12,
    layers: 6,
    epsilon: 1e-5,
    vocabulary_bytes: 863_369,
};

/// Both, the more needed first.
pub static MODELS: [&Model; 2] = [&EMBEDDING, &ENTAILMENT];

impl Model {
    /// Without its owner.
    pub fn name(&self) -> &'static str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    /// The name of its converted file.
    pub fn file_name(&self) -> String {
        format!("{}.v{FORMAT}.bin", self.name())
    }
}

/// What `WHORL_MODELS` names, or else `whorl/models` in the user's cache, if the user has a home.
pub fn folder() -> Option<PathBuf> {
    match std::env::var_os("WHORL_MODELS").filter(|named| !named.is_empty()) {
        Some(named) => Some(named.into()),
        None => Some(
            etcetera::choose_base_strategy()
                .ok()?
                .cache_dir()
                .join("whorl/models"),
        ),
    }
}
