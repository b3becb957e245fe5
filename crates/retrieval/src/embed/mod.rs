//! From chunks and queries to vectors.

pub mod built_in;
mod listed;

use serde_json::Value;
use sha2::{Digest, Sha256};
use whorl_types::documents::Passage;
use whorl_types::index::Space;

pub use self::listed::ListedEmbedder;
use crate::terms::language_in;

/// A chunk as a model is shown it: under its title, its headings and the head of its table.
pub fn input(
    title: Option<&str>,
    headings: &[String],
    table_head: Option<&str>,
    text: &str,
) -> String {
    let headings = headings
        .iter()
        .filter(|heading| Some(heading.as_str()) != title)
        .cloned();
    let title = title.map(|title| format!("{title:.200}"));
    let lines = title
        .into_iter()
        .chain(headings)
        .chain(table_head.map(str::to_owned));
    // No provider takes an empty text.
    let words = Some(language_in(text)).filter(|words| !words.trim().is_empty());
    Vec::from_iter(lines.chain([words.as_deref().unwrap_or(text).to_owned()])).join("\n")
}

/// As [`input`], for a chunk that is stored.
pub fn input_of(passage: &Passage) -> String {
    let title = passage.attributes.title.as_deref();
    input(
        title,
        &passage.headings,
        passage.table_head.as_deref(),
        &passage.text,
    )
}

/// The stamp is stored. `identity` is all that decides where a text's vector lies.
fn space(identity: &Value, dimensions: usize) -> Space {
    Space {
        stamp: format!("{:.16}", hex::encode(Sha256::digest(identity.to_string()))),
        dimensions: dimensions as u32,
    }
}
