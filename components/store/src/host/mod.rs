//! The host's four stores.

pub mod keyvalue;
pub mod postgres;
pub mod redis;
pub mod sqlite;

/// The label of the embedded stores in the manifest.
const LABEL: &str = "default";
