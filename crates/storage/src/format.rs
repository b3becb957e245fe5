//! The versions of the stored formats, and which migrations a database still needs.

use whorl_types::{Error, Result};

/// What every key in Redis and in the key-value store starts with. `v1` is the version of their
/// layout.
pub const PREFIX: &str = "whorl/v1/";

/// A migration that earlier releases can live with says here which is the oldest. Without that,
/// none can.
pub const OLDEST_READER: &str =
    "SELECT value FROM tallies WHERE sheet = 'format' AND name = 'oldest_reader'";

/// Migration `n` takes a database from format `n - 1` to `n`. A released one never changes.
pub fn pending(
    migrations: &'static [&'static str],
    format: u32,
    oldest_reader: impl FnOnce() -> Option<u32>,
) -> Result<&'static [&'static str]> {
    if let Some(pending) = migrations.get(format as usize..) {
        return Ok(pending);
    }
    let known = migrations.len();
    if oldest_reader().is_some_and(|oldest| oldest as usize <= known) {
        return Ok(&[]);
    }
    Err(Error::Storage(format!(
        "the database has format {format}, and this Whorl knows only {known}: upgrade Whorl"
    )))
}
