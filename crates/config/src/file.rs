//! The configuration as the operator writes it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::{Deserialize, Deserializer, de};
use whorl_types::Usd;
use whorl_types::common::Limits;
use whorl_types::settings::{Level, ProviderKind};

use crate::ConfigError;
use crate::credentials::{self, ADVICE};
use crate::endpoint::Endpoint;

pub(crate) fn parse(text: &str) -> Result<File, ConfigError> {
    // Only the message: the error's `Display` would quote the line, whatever it holds.
    toml::from_str(text).map_err(|error| {
        let problem = error.message().trim_end();
        let field = problem.strip_prefix("unknown field `").and_then(|rest| rest.split('`').next());
        let at = error.span().map_or(0, |span| span.start);
        match field.filter(|field| ["key", "token", "password"].iter().any(|end| field.ends_with(end))) {
            Some(field) => ConfigError::at_byte(text, at, format_args!("`{field}` would hold a credential: {ADVICE}")),
            None => ConfigError::at_byte(text, at, problem),
        }
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    pub default_model: Option<String>,
    #[serde(default = "info", with = "LevelName")]
    pub log_level: Level,
    pub timeout_seconds: Option<NonZeroU32>,
    pub max_output_tokens: Option<NonZeroU32>,
    #[serde(default)]
    pub providers: BTreeMap<String, Provider>,
    #[serde(default)]
    pub models: BTreeMap<String, Model>,
    #[serde(default = "unlimited", with = "LimitsTable")]
    pub limits: Limits,
    #[serde(default)]
    pub memory: Memory,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Provider {
    #[serde(with = "KindName")]
    pub kind: ProviderKind,
    pub endpoint: Option<Endpoint>,
    pub secret: Option<SecretName>,
    pub timeout_seconds: Option<NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    pub provider: String,
    pub upstream: Option<String>,
    pub price: Option<Price>,
    pub max_output_tokens: Option<NonZeroU32>,
    pub sampling: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: PerToken,
    pub output: Option<PerToken>,
    pub cache_read: Option<PerToken>,
    pub cache_write: Option<PerToken>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Memory {
    pub chunk_size: Option<u32>,
    pub chunk_overlap: Option<u32>,
}

#[derive(Deserialize)]
#[serde(remote = "Limits", deny_unknown_fields)]
struct LimitsTable {
    daily_tokens: Option<u64>,
    monthly_tokens: Option<u64>,
}

fn unlimited() -> Limits {
    Limits { daily_tokens: None, monthly_tokens: None }
}

#[derive(Deserialize)]
#[serde(remote = "ProviderKind", rename_all = "snake_case")]
enum KindName {
    Anthropic,
    Openai,
    OpenaiCompat,
}

#[derive(Deserialize)]
#[serde(remote = "Level", rename_all = "snake_case")]
enum LevelName {
    Error,
    Warn,
    Info,
    Debug,
}

fn info() -> Level {
    Level::Info
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct SecretName(pub String);

impl TryFrom<String> for SecretName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if matches!(name.as_str(), "admin_token" | "data_key" | "secrets") {
            Err(format!("`{name}` is Whorl's own secret, and is never sent to a provider"))
        } else if credentials::is_secret_name(&name) {
            Ok(Self(name))
        } else {
            Err(format!("`secret` takes a name such as `openai_api_key`, and this looks like a credential: {ADVICE}"))
        }
    }
}

/// Picodollars a token, written as USD per million tokens.
#[derive(Clone, Copy)]
pub(crate) struct PerToken(pub u64);

impl<'de> Deserialize<'de> for PerToken {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A float prints as the shortest decimal that reads back the same, which is what was typed.
        let decimal = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Float(number) => number.to_string(),
            _ => String::new(),
        };
        match decimal.parse() {
            Ok(Usd(amount)) if amount % 1_000_000 == 0 => Ok(Self(amount / 1_000_000)),
            _ => Err(de::Error::custom("a price is USD per million tokens: zero or more, with at most 6 decimals")),
        }
    }
}
