//! Every text in a request or a reply, in any protocol, for guardrails to read and to change.
//!
//! Each string counts as text unless its place in the protocol is known to hold something else. So
//! a field that a vendor adds tomorrow is covered. Images, sounds and PDFs are not read.

mod answer;
mod blocks;
mod deltas;
mod lanes;
mod location;
mod media;
mod place;
mod readable;
#[cfg(test)]
mod tests;
mod walk;

pub use lanes::Rewriter;
pub use location::Lanes;
pub use place::Kind;
pub use readable::{require_readable_input, require_readable_output};
pub use walk::{Visitor, visit_reply, visit_request};
