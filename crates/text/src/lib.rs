//! Terms, sentences and offsets, the same for search and for checking claims.

mod offsets;
mod sentences;
mod terms;

pub use offsets::{Piece, pieces};
pub use sentences::sentences;
pub use terms::{is_negation, is_stop_word, stem, terms, words};
