//! Values as the store keeps them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use whorl_types::Error;

/// The bytes to store for a value.
pub fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    serde_json::to_vec(value).map_err(|error| Error::Storage(format!("a record cannot be written: {error}")))
}

/// The value that was stored as these bytes.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| Error::Storage(format!("a stored record cannot be read: {error}")))
}
