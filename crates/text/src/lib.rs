//! Terms, sentences and offsets, the same for search and for checking claims.

#![warn(missing_docs)]

mod language;
mod offsets;
pub mod outline;
mod sentences;
mod spellings;
mod tags;
mod words;

pub use language::{Language, is_foreign, stem, terms};
pub use offsets::{Piece, code_points, pieces};
pub use sentences::{after_list_mark, last_sentence, sentences};
pub use spellings::Word;
pub use tags::{likeliest_language, primary_language};
pub use words::{is_negation, is_stop_word, is_unspaced, part_figures, words};
