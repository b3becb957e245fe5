//! Carries a provider's signed reasoning through a client that speaks another dialect.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Dialect;

/// Clients keep tokens in their conversations, so a new format needs a new prefix beside this one.
const PREFIX: &str = "whorl1.";

/// What a provider needs back, unaltered, when a turn is replayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    /// Only a provider of this dialect can use it.
    pub origin: Dialect,
    /// The provider's own block, as it came.
    pub data: Value,
}

impl Seal {
    /// Text for a field that the client treats as opaque.
    pub fn token(seal: Option<&Self>) -> String {
        format!(
            "{PREFIX}{}",
            URL_SAFE_NO_PAD.encode(serde_json::to_vec(&seal).unwrap_or_default())
        )
    }

    /// Whether a text has the form of a seal's token.
    pub fn is_token(text: &str) -> bool {
        text.starts_with(PREFIX)
    }

    /// The seal in a token, if it holds one.
    pub fn from_token(token: &str) -> Option<Self> {
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.strip_prefix(PREFIX)?).ok()?).ok()?
    }

    /// The seal of a replayed block, whose opaque field holds either a token or the provider's own.
    pub(crate) fn of_block(origin: Dialect, opaque: Option<&str>, block: &Value) -> Option<Self> {
        match opaque {
            Some(token) if Self::is_token(token) => Self::from_token(token),
            _ => Some(Self {
                origin,
                data: block.clone(),
            }),
        }
    }

    pub(crate) fn data_for(seal: Option<&Self>, dialect: Dialect) -> Option<&Value> {
        seal.filter(|seal| seal.origin == dialect)
            .map(|seal| &seal.data)
    }
}
