//! How long a check of a caller's authority holds.

use crate::common::{Grant, Instant};

/// A check and the act that it allows are never closer than this anyway.
const FRESH_MS: i64 = 2;

impl Grant {
    /// Whether it was checked so recently that another check would tell nothing new.
    pub fn is_fresh(&self, now: Instant) -> bool {
        (self.checked_at..self.checked_at + FRESH_MS).contains(&now)
    }
}
