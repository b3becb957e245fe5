//! One record, and a range of them.

use serde::de::DeserializeOwned;
use whorl_types::common::{Instant, Source};
use whorl_types::{Error, Result};

use crate::fence::Fence;

/// Sorts after every character of a path.
pub(crate) const END: char = '\x7f';

/// A value that is to be written, with all that the store must know of it.
#[derive(Default)]
pub struct Record {
    /// `{owner}/{kind}/{key}`, in printable ASCII.
    pub path: String,
    /// A second place in a second order, under the same owner.
    pub alias: Option<String>,
    /// From then on it reads as absent.
    pub expires_at: Option<Instant>,
    /// Opaque to the store.
    pub value: Vec<u8>,
    /// Erasing any of them erases the record.
    pub sources: Vec<Source>,
    /// The bytes that it counts toward its owner's storage limit.
    pub size: u64,
    /// What the sizes of its owner's records may add up to, unless this write makes the sum no
    /// larger.
    pub room: Option<u64>,
    /// What must not have been erased since the writer's request began.
    pub fence: Option<Fence>,
}

/// One of the two orders of records.
#[derive(Clone, Copy)]
pub enum Order {
    /// By path.
    Path,
    /// By alias. It leaves out the records that have none.
    Alias,
}

/// Paths or aliases between two, neither included.
pub struct Span {
    /// Which of the two.
    pub order: Order,
    /// The lower bound.
    pub after: String,
    /// The upper bound.
    pub before: String,
}

impl Span {
    /// All that start with `prefix` and are longer.
    pub fn under(order: Order, prefix: &str) -> Self {
        Self {
            order,
            after: prefix.to_owned(),
            before: format!("{prefix}{END}"),
        }
    }
}

/// Reads a value that was stored as JSON.
pub fn decode<T: DeserializeOwned>(value: &[u8]) -> Result<T> {
    serde_json::from_slice(value)
        .map_err(|error| Error::Storage(format!("a stored record cannot be read: {error}")))
}
