//! Building the entries and ranges that `agents` and `eval` hand to the store.

use crate::common::Caller;
use crate::entries::{Entry, KeyRange, Precondition, Writer};

impl Entry {
    /// An entry of the operator's, which never expires.
    pub fn new(key: impl Into<String>, value: Vec<u8>) -> Self {
        Self { key: key.into(), value, user: None, expires_at: None, writer: None }
    }

    /// The entry as a caller writes it: resting on the caller's sources, and within its tenant's
    /// storage limit.
    #[must_use]
    pub fn by(self, caller: &Caller) -> Self {
        self.written(caller, caller.clearance.room.bytes)
    }

    /// As [`Entry::by`], for a write that a full tenant must still be able to make.
    #[must_use]
    pub fn past_limit_by(self, caller: &Caller) -> Self {
        self.written(caller, None)
    }

    fn written(self, caller: &Caller, most_bytes: Option<u64>) -> Self {
        let writer = Writer { since: caller.grant.since, sources: caller.sources.clone(), most_bytes };
        Self { writer: Some(writer), ..self }
    }
}

impl Precondition {
    /// That a key still holds what was read from it.
    pub fn unchanged(read: Option<Vec<u8>>) -> Self {
        read.map_or(Self::Absent, Self::Equals)
    }
}

impl KeyRange {
    /// The first keys above `key`.
    pub fn after(key: &str, limit: u32) -> Self {
        Self { after: key.to_owned(), before: None, descending: false, limit }
    }

    /// The first keys that start with `prefix`.
    pub fn under(prefix: &str, limit: u32) -> Self {
        Self { before: Some(format!("{prefix}~")), ..Self::after(prefix, limit) }
    }
}
