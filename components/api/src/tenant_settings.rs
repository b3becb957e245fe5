//! What the operator sets for a tenant. It is stored as this JSON, so a field is never renamed.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use whorl_types::Error;
use whorl_types::common::Limits;
use whorl_types::settings::Settings;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct TenantSettings {
    /// Replaces the configuration's `[limits]` as a whole.
    pub limits: Option<OwnLimits>,
    pub cache: Caching,
    pub disabled: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Caching {
    pub exact: bool,
    pub semantic: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OwnLimits {
    #[serde(skip_serializing_if = "Option::is_none")]
    daily_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    monthly_tokens: Option<u64>,
}

impl TenantSettings {
    /// Fails on a field from a later release, which could be a cap that this one would not enforce.
    pub fn from_stored(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json)
            .map_err(|error| Error::Storage(format!("a tenant's settings cannot be read: {error}")))
    }

    /// The JSON to store, unless a setting could have no effect.
    pub fn checked(&self, operator: &Settings) -> Result<String, Error> {
        if self.cache.semantic && operator.embedding_model.is_none() {
            return Err(Error::InvalidRequest(
                "`cache.semantic` needs an `embedding_model` in the configuration".into(),
            ));
        }
        Ok(self.to_json().to_string())
    }

    pub fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn limits_or(&self, default: Limits) -> Limits {
        self.limits
            .as_ref()
            .map_or(default, |own| Limits { daily_tokens: own.daily_tokens, monthly_tokens: own.monthly_tokens })
    }
}
