//! The built-in models as files: where they come from, how they are converted, and how they are
//! read.
//!
//! A model is one file of *blocks*, each of which ends with a checksum. A reader checks every block
//! that it takes, so a damaged file gives an error and never a wrong number.

#![warn(missing_docs)]

mod catalogue;
mod convert;
mod file;
mod layout;
mod matrix;
mod tensors;

pub use catalogue::{EMBEDDING, ENTAILMENT, Family, MODELS, MOUNT, Model, Source, folder};
pub use convert::{ConvertError, convert};
pub use file::{FileError, ModelFile};
pub use layout::{CLASSES, Part};
pub use matrix::{Matrix, PANEL, Step, Weight, quantize};
pub use tensors::{Classifier, Embeddings, Layer, Linear, Norm, Vocabulary};
