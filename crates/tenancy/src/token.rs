//! A browser token: `wht_{claims}.{signature}`. Nothing is stored, and it ends with the key that
//! minted it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use subtle::ConstantTimeEq;
use whorl_types::access::{Permit, TokenClaims};
use whorl_types::common::{Instant, Scope};
use whorl_types::{Limits, Result};

use crate::name::Name;
use crate::presets::{Presets, Setting};

const PREFIX: &str = "wht_";

/// What a token allows its holder.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    /// The key that minted it.
    pub key_id: String,
    /// The end user that it acts for.
    pub user: String,
    /// The only namespaces that it may search.
    pub namespaces: Vec<Name>,
    /// The scopes of documents that it may read.
    pub scopes: Vec<String>,
    /// The only routes that it may call.
    pub allow: Vec<Permit>,
    /// Limits on its end user, beside those of the tenant.
    pub limits: Limits,
    /// No later than its key's expiry.
    pub expires_at: Instant,
    /// The settings that the minting server has decided.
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
    /// The token as its holder sends it. `sign` gives the HMAC of its claims.
    pub async fn encode(
        &self,
        sign: impl AsyncFnOnce(String) -> Result<Vec<u8>>,
    ) -> Result<String> {
        let claims = BASE64.encode(serde_json::to_vec(self).unwrap_or_default());
        Ok(format!(
            "{PREFIX}{claims}.{}",
            BASE64.encode(sign(claims.clone()).await?)
        ))
    }

    /// The token in a text, if it is one that was signed here. Nothing of the claims is read before
    /// the signature is checked.
    pub async fn decode(
        text: &str,
        sign: impl AsyncFnOnce(String) -> Result<Vec<u8>>,
    ) -> Option<Self> {
        let (claims, signature) = text.strip_prefix(PREFIX)?.split_once('.')?;
        let expected = BASE64.encode(sign(claims.to_owned()).await.ok()?);
        if !bool::from(expected.as_bytes().ct_eq(signature.as_bytes())) {
            return None;
        }
        serde_json::from_slice(&BASE64.decode(claims).ok()?).ok()
    }

    /// The part of it that decides whether a request is let in.
    pub fn claims(&self) -> TokenClaims {
        TokenClaims {
            key_id: self.key_id.clone(),
            user: self.user.clone(),
            scopes: self.scopes.clone(),
            allow: self.allow.clone(),
            pace: self.limits.pace(),
            caps: self.limits.caps(Scope::User),
            quotas: self.limits.quotas_over(Scope::User, &[]),
            expires_at: self.expires_at,
        }
    }
}
