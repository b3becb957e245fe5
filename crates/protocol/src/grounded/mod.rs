//! An answer from documents in a vendor's own API: the question that a request asks, and a reply
//! with citations.

mod answer;
mod chat;
mod messages;
mod read;
mod responses;
mod writer;

pub use answer::{Citation, End, Sentence};
pub use read::{Asked, read};
pub use writer::Writer;
