//! Terms, sentences and offsets, the same for search and for checking claims.

mod language;
mod offsets;
mod sentences;
mod terms;

pub use language::Language;
pub use offsets::{Piece, pieces};
pub use sentences::sentences;
pub use terms::{is_negation, is_stop_word, is_unspaced, stem, terms, words};
