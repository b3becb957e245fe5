//! Values as the store keeps them.

use serde::de::DeserializeOwned;
use whorl_types::Error;

/// The value that was stored as these bytes.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| Error::Storage(format!("a stored record cannot be read: {error}")))
}
