//! Vectors from the built-in model, which knows only English.

use serde_json::json;
use whorl_text::{Language, is_foreign};
use whorl_types::documents::Namespace;
use whorl_types::index::{Embedding, Space};
use whorl_types::inference::Lane;
use whorl_types::{BUILT_IN_EMBEDDER, Error};

use crate::memory::Memory;

const DIMENSIONS: usize = 384;

pub fn space() -> Space {
    super::space(&json!(BUILT_IN_EMBEDDER), DIMENSIONS)
}

pub fn knows(namespace: &Namespace) -> bool {
    namespace.language == Language::USUAL
}

/// What a client is told where `subject` is in another language.
pub fn not_english(subject: &str) -> String {
    format!(
        "{subject} is not in English, the only language of the built-in model, so keywords alone \
         are used for it: set an `embedding_model` that knows its language"
    )
}

/// The vector to search with.
pub async fn query(memory: Memory, tenant: &str, text: &str) -> Result<Embedding, Error> {
    let mut embedded = memory
        .built_in
        .embed(tenant, Lane::Interactive, vec![text.into()])
        .await?;
    Ok(Embedding {
        space: space(),
        vector: embedded.pop().map(|it| it.vector).unwrap_or_default(),
    })
}

/// One vector to store for each text. That of a text in another language is empty.
pub async fn passages(
    memory: Memory,
    tenant: &str,
    texts: Vec<String>,
) -> Result<Vec<Vec<f32>>, Error> {
    let english = Vec::from_iter(
        texts
            .into_iter()
            .map(|text| Some(text).filter(|it| !is_foreign(it))),
    );
    let known = english.iter().flatten().cloned().collect();
    let mut embedded = memory
        .built_in
        .embed(tenant, Lane::Bulk, known)
        .await?
        .into_iter();

    let vector = |text: Option<_>| text.and_then(|_| embedded.next()).map(|it| it.vector);
    Ok(english
        .into_iter()
        .map(vector)
        .map(Option::unwrap_or_default)
        .collect())
}
