//! Stored records as JSON, for the components that keep some.

mod lease;

mod bindings {
    whorl_types::bindings!("whorl:store/record-keeper", { "whorl:types/common@0.1.0": common, "whorl:types/records@0.1.0": records });
}

pub use lease::{LEASE_MS, Lease};
use serde::de::DeserializeOwned;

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

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| Error::Storage(format!("a stored record cannot be read: {error}")))
}
