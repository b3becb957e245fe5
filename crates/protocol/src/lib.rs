//! The wire formats of model APIs, and the neutral model between them.

pub mod anthropic;
pub mod failure;
pub mod neutral;
pub mod openai;
pub mod sse;
mod stream;

pub use stream::StreamDecoder;
