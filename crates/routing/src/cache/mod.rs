//! The exact and the semantic cache.

pub(crate) mod lookup;
mod paraphrase;
pub mod store;
