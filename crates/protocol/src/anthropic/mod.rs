//! Anthropic's Messages API.

pub mod request;
pub(crate) mod stream;
