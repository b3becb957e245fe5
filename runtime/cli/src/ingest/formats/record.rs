//! What every format is read into.

use anyhow::Result;
use serde_json::Value;

/// A document, or why there is none, with the file or line that it comes from.
pub struct Record {
    pub source: String,
    pub document: Result<Value>,
}
