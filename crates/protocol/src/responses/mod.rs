//! OpenAI's Responses.

mod namespaces;
pub(crate) mod read_reply;
pub(crate) mod read_request;
pub mod state;
pub(crate) mod write_reply;
pub(crate) mod write_request;

/// What `include` must name for reasoning to come back in a form that can be replayed.
pub(crate) const ENCRYPTED_REASONING: &str = "reasoning.encrypted_content";
