//! The guardrails that need no model. However a text is cut into chunks, they make the same of it.
//!
//! A [`Guardrail`] is compiled into a [`Rule`]. A [`Filter`] takes one text through several rules
//! as it arrives, and a [`Checked`] does so for a text that is whole. The texts of one call share a
//! [`Session`].

#![warn(missing_docs)]

mod block_break;
mod blocklist;
mod checked;
mod cursor;
mod escape;
mod filter;
mod finding;
mod fold;
mod injection;
mod pass;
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

pub use block_break::BLOCK_BREAK;
pub use checked::Checked;
pub use filter::Filter;
pub use finding::{Finding, Halt};
pub use rule::Rule;
pub use session::Session;
pub use validate::{MOST_GUARDRAILS, validate};
pub use whorl_types::guardrails::{Action, Check, Guardrail, Matching, Pii, Stage};
