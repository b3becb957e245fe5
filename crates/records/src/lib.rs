//! Stored records as JSON, for the components that keep some.

mod lease;

mod bindings {
    whorl_types::bindings!("whorl:store/record-keeper", { "whorl:types/common@0.1.0": common });
}

pub use lease::{LEASE_MS, Lease};
use serde::Serialize;
use serde::de::DeserializeOwned;
use whorl_types::common::Caller;

pub use crate::bindings::whorl::store::records::*;

impl Drawer {
    pub const fn operators(kind: Kind) -> Self {
        Self { tenant: None, kind }
    }

    pub fn of(tenant: &str, kind: Kind) -> Self {
        Self { tenant: Some(tenant.to_owned()), kind }
    }

    pub async fn bytes(self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(get(self, vec![key.to_owned()]).await?.pop().flatten())
    }

    pub async fn read<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, Error> {
        self.bytes(key).await?.map(|bytes| decode(&bytes)).transpose()
    }

    pub async fn list<T: DeserializeOwned>(self, range: Range) -> Result<Vec<T>, Error> {
        scan(self, range).await?.iter().map(|(_, bytes)| decode(bytes)).collect()
    }
}

impl Entry {
    /// It has no subject, and never expires.
    pub fn json(key: &str, value: &impl Serialize) -> Self {
        let value = serde_json::to_vec(value).unwrap_or_default();
        Self { key: key.to_owned(), value, subject: None, expires_at: None, writer: None }
    }

    /// As a caller writes it: resting on the caller's sources, and within its tenant's storage limit.
    #[must_use]
    pub fn by(self, caller: &Caller) -> Self {
        Self { writer: Some(Writer { most_bytes: caller.clearance.room.bytes, ..Writer::of(caller) }), ..self }
    }

    /// As `by`, for a write that a full tenant must still be able to make.
    #[must_use]
    pub fn past_limit_by(self, caller: &Caller) -> Self {
        Self { writer: Some(Writer::of(caller)), ..self }
    }
}

impl Writer {
    fn of(caller: &Caller) -> Self {
        Self { since: caller.grant.since, sources: caller.sources.clone(), most_bytes: None }
    }
}

impl Range {
    /// The keys that start with `prefix`.
    pub fn under(prefix: &str, limit: u32) -> Self {
        Self { before: Some(format!("{prefix}~")), ..Self::after(prefix, limit) }
    }

    pub fn after(key: &str, limit: u32) -> Self {
        Self { after: key.to_owned(), before: None, subject: None, descending: false, limit }
    }
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| Error::Storage(format!("a stored record cannot be read: {error}")))
}
