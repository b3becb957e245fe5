//! OpenAI's chat completions, and the servers that imitate them.

pub mod carried;
pub(crate) mod read_reply;
pub(crate) mod read_request;
mod repair;
pub(crate) mod write_reply;
pub(crate) mod write_request;

pub(crate) const DONE: &str = "[DONE]";
