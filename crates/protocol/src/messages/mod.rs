//! Anthropic's Messages.

pub(crate) mod read_reply;
pub(crate) mod read_request;
pub(crate) mod write_reply;
pub(crate) mod write_request;
