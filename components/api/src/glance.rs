//! The fields of a model call that decide where it goes and who pays.

use serde::Deserialize;
use serde_json::Value;

use crate::error::{ApiError, Result};
use crate::input;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Glance {
    safety_identifier: Value,
    user: Value,
    metadata: Value,
    namespace: Value,
    namespaces: Value,
    whorl: Value,
    /// Present if the body has the field, even as `null`.
    #[serde(deserialize_with = "present")]
    pub guardrails: Option<Value>,
    pub prompt: Option<Value>,
}

fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

impl Glance {
    /// Fails on a field that is given twice, which could mean one thing here and another to a provider.
    /// All else that is wrong with the body is for its handler to say.
    pub fn at(body: &[u8]) -> Result<Self> {
        match serde_json::from_slice(input::without_bom(body)) {
            Err(error) if error.to_string().starts_with("duplicate") => Err(ApiError::invalid(error.to_string())),
            glance => Ok(glance.unwrap_or_default()),
        }
    }

    /// In any vendor's field for one.
    pub fn user(&self) -> Option<String> {
        let named = [Some(&self.safety_identifier), Some(&self.user), self.metadata.get("user_id")];
        let text = |name: &Value| name.as_str().map_or_else(|| name.to_string(), str::to_owned);
        named.into_iter().flatten().filter(|name| !name.is_null()).map(text).find(|name| !name.trim().is_empty())
    }

    pub fn asks_for_documents(&self) -> bool {
        [&self.namespace, &self.namespaces, &self.whorl].iter().any(|field| !field.is_null())
    }
}
