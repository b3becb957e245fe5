//! What a caller's authority allows, and how long a check of it holds.

use crate::access::{KeyRights, Permit};
use crate::common::{Grant, Instant};

/// A check and the act that it allows are never closer than this anyway.
const FRESH_MS: i64 = 2;

impl Grant {
    /// Whether it was checked so recently that another check would tell nothing new.
    pub fn is_fresh(&self, now: Instant) -> bool {
        (self.checked_at..self.checked_at + FRESH_MS).contains(&now)
    }
}

impl KeyRights {
    /// Whether the key may call a group of routes.
    pub fn allows(&self, permit: Permit) -> bool {
        self.allow
            .as_ref()
            .is_none_or(|allow| allow.contains(&permit))
    }
}
