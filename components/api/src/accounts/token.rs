//! A browser token: `wht_{claims}.{signature}`. Nothing is stored, and it ends with the key that minted it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use subtle::ConstantTimeEq;
use whorl_types::common::Instant;
use whorl_types::documents::Condition;
use whorl_types::{Error, Limits};

use super::presets::{Presets, Setting};
use crate::bindings::whorl::vault::signing;
use crate::error::ApiError;
use crate::handlers::memory::filter::Filter;
use crate::input::{self, Name};

const PREFIX: &str = "wht_";

/// A group of routes that a token or a key may be allowed.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Permit {
    Generate,
    Traces,
    Query,
    Models,
    Usage,
    /// Minting, which no token is allowed.
    Tokens,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub key_id: String,
    pub user: String,
    pub namespaces: Vec<Name>,
    pub scopes: Vec<String>,
    pub allow: Vec<Permit>,
    pub limits: Limits,
    pub expires_at: Instant,
    #[serde(default, skip_serializing_if = "Presets::is_empty")]
    pub presets: Presets,
    /// The settings that the browser may give. A preset of one of these is only its default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_set: Vec<Setting>,
    /// What every document that it finds must meet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<Value>,
}

impl Token {
    pub async fn sign(&self) -> Result<String, Error> {
        let claims = BASE64.encode(serde_json::to_vec(self).unwrap_or_default());
        Ok(format!("{PREFIX}{claims}.{}", BASE64.encode(signing::sign_token(claims.clone()).await?)))
    }

    /// Nothing of the claims is read before the signature is checked.
    pub async fn verify(text: &str) -> Option<Self> {
        let (claims, signature) = text.strip_prefix(PREFIX)?.split_once('.')?;
        let expected = BASE64.encode(signing::sign_token(claims.to_owned()).await.ok()?);
        bool::from(expected.as_bytes().ct_eq(signature.as_bytes())).then_some(())?;
        serde_json::from_slice(&BASE64.decode(claims).ok()?).ok()
    }

    /// Those of its filter. A request's own are added to them, and so can only narrow a search.
    pub fn conditions(&self) -> Result<Vec<Condition>, ApiError> {
        let Some(filter) = self.filter.clone() else { return Ok(Vec::new()) };
        let filter = input::value::<Filter>(filter);
        filter.map_err(|error| ApiError::invalid(format!("`filter`: {}", error.message)))?.conditions()
    }
}
