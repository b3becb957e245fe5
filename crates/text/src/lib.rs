//! Terms, sentences and offsets, the same for search and for checking claims.

#![warn(missing_docs)]

mod language;
mod offsets;
mod sentences;
mod words;

pub use language::{Language, stem, terms};
pub use offsets::{Piece, code_points, pieces};
pub use sentences::sentences;
pub use words::{is_negation, is_stop_word, is_unspaced, words};
