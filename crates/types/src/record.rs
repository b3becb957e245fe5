//! Making entries, conditions and ranges of stored records.

use serde::Serialize;

use crate::common::Caller;
use crate::records::{Condition, Entry, Range, Writer};

impl Entry {
    /// A value as JSON. It has no subject, and never expires.
    pub fn json(key: &str, value: &impl Serialize) -> Self {
        let value = serde_json::to_vec(value).unwrap_or_default();
        Self {
            key: key.to_owned(),
            value,
            subject: None,
            expires_at: None,
            writer: None,
        }
    }

    /// As a caller writes it: resting on the caller's sources, and within its tenant's storage
    /// limit.
    #[must_use]
    pub fn by(self, caller: &Caller) -> Self {
        Self {
            writer: Some(Writer {
                most_bytes: caller.clearance.room.bytes,
                ..Writer::of(caller)
            }),
            ..self
        }
    }

    /// As [`Entry::by`], for a write that a full tenant must still be able to make.
    #[must_use]
    pub fn past_limit_by(self, caller: &Caller) -> Self {
        Self {
            writer: Some(Writer::of(caller)),
            ..self
        }
    }
}

impl Writer {
    fn of(caller: &Caller) -> Self {
        Self {
            since: caller.grant.since,
            sources: caller.sources.clone(),
            most_bytes: None,
        }
    }
}

impl Range {
    /// The keys that start with `prefix`.
    pub fn under(prefix: &str, limit: u32) -> Self {
        Self {
            before: Some(format!("{prefix}~")),
            ..Self::after(prefix, limit)
        }
    }

    /// The keys above `key`.
    pub fn after(key: &str, limit: u32) -> Self {
        Self {
            after: key.to_owned(),
            before: None,
            subject: None,
            descending: false,
            limit,
        }
    }
}

impl Condition {
    /// That a key still holds what was read from it.
    pub fn unchanged(read: Option<Vec<u8>>) -> Self {
        read.map_or(Self::Absent, Self::Equals)
    }

    /// Whether a key that holds `stored` meets it.
    pub fn holds_for(&self, stored: Option<Vec<u8>>) -> bool {
        *self == Self::Always || *self == Self::unchanged(stored)
    }
}
