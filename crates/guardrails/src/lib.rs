//! The guardrails that need no model. However a text is cut into chunks, they make the same of it.
//!
//! A [`Guardrail`] is compiled into a [`Rule`]. A [`Filter`] takes one text through several rules as it
//! arrives, and a [`Checked`] does so for a text that is whole. The texts of one call share a [`Session`].

mod blocklist;
mod checked;
mod cursor;
mod escape;
mod filter;
mod fold;
mod injection;
mod pattern;
mod pii;
mod reading;
mod rule;
mod session;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;
mod validate;
mod view;

pub use checked::Checked;
pub use filter::{Filter, Finding, Halt};
pub use rule::Rule;
pub use session::Session;
pub use validate::{MOST_GUARDRAILS, validate};
pub use whorl_types::guardrails::{Action, Check, Guardrail, Matching, Pii, Stage};

/// Stands between two blocks that are read as one text. It is a noncharacter, which Unicode keeps for such uses.
///
/// Rules read the blocks both apart and joined. Every break is kept, in order, so the result splits into as many
/// blocks again. What replaces a match goes in the block where the match began.
pub const BLOCK_BREAK: char = '\u{fdd0}';
