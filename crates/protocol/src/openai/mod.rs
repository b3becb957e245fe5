//! OpenAI's chat completions, and the servers that imitate them.

pub mod request;
pub(crate) mod stream;
