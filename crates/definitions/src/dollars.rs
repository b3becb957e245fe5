//! For `#[serde(with)]`: an optional amount in picodollars, written as decimal USD.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use whorl_types::Usd;

/// Writes the amount as a string, so that no reader rounds it.
pub fn serialize<S: Serializer>(amount: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
    amount.map(Usd).serialize(serializer)
}

/// Reads the amount from a string or a number.
pub fn deserialize<'de, D: Deserializer<'de>>(field: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::deserialize(field)?.map(|Usd(amount)| amount))
}
