//! Anthropic's Messages.

pub(crate) mod mend;
pub(crate) mod read_reply;
pub(crate) mod read_request;
mod usage;
pub(crate) mod write_reply;
pub(crate) mod write_request;
