//! Runs the built-in models, which are transformer encoders, with 128-bit SIMD on one thread.
//!
//! A text is cut into *tokens*, and each token becomes a row of numbers. Every *layer* then mixes
//! the rows. The [`Embedder`] gives their mean, and the [`Entailer`] classifies the first.
//!
//! Both yield every few milliseconds, and read from their files only what a text needs.

#![warn(missing_docs)]

mod embedder;
mod encoder;
mod entailer;
mod kernel;
mod layer;
mod math;
mod tokenizer;

pub use embedder::Embedder;
pub use entailer::Entailer;
