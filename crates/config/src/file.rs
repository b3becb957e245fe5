//! The configuration as the operator writes it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;
use whorl_guardrails::Guardrail;
use whorl_types::Limits;
use whorl_types::settings::{Feature, Level};

use crate::ConfigError;
use crate::answers::Answers;
use crate::credentials::{self, ADVICE};
use crate::endpoint::Address;
use crate::memory::Memory;
use crate::price::Price;
use crate::tools::Tool;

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
    pub embedding_model: Option<String>,
    #[serde(default = "info", with = "LevelName")]
    pub log_level: Level,
    pub timeout_seconds: Option<NonZeroU32>,
    pub max_output_tokens: Option<NonZeroU32>,
    #[serde(default)]
    pub providers: BTreeMap<String, Provider>,
    #[serde(default)]
    pub models: BTreeMap<String, Model>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub memory: Memory,
    #[serde(default)]
    pub answers: Answers,
    #[serde(default)]
    pub guardrails: Vec<Guardrail>,
    #[serde(default)]
    pub tools: BTreeMap<String, Tool>,
    #[serde(default)]
    pub mcp: BTreeMap<String, Tool>,
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    #[serde(default)]
    pub breaker: Breaker,
    #[serde(default)]
    pub cache: Cache,
    pub failed_auth_per_minute: Option<NonZeroU32>,
    pub trace_retention_days: Option<NonZeroU32>,
    pub webhook: Option<Webhook>,
    pub without_redis: Option<Fleet>,
    pub budgets_in: Option<BudgetStore>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BudgetStore {
    KeyValue,
    Sqlite,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fleet {
    OneNode,
    SharedKeyValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Webhook {
    pub url: Address,
    pub secret: SecretName,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Provider {
    pub kind: Option<String>,
    pub endpoint: Option<Address>,
    pub allow_http: Option<bool>,
    pub secret: Option<SecretName>,
    pub timeout_seconds: Option<NonZeroU32>,
    pub api_version: Option<String>,
    pub prompt_caching: Option<bool>,
    pub allow_urls: Option<bool>,
    #[serde(default)]
    pub allow_fields: Vec<FieldName>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    pub provider: String,
    pub upstream: Option<String>,
    pub price: Option<Price>,
    pub max_output_tokens: Option<NonZeroU32>,
    pub context_tokens: Option<NonZeroU32>,
    pub image_tokens: Option<NonZeroU32>,
    pub allowance_tokens: Option<NonZeroU32>,
    pub lacks: Option<Vec<Lack>>,
    #[serde(default)]
    pub fallbacks: Vec<String>,
    #[serde(default)]
    pub allow_fields: Vec<FieldName>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Breaker {
    pub failures: Option<NonZeroU32>,
    pub cooldown_seconds: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cache {
    pub ttl_seconds: Option<NonZeroU32>,
    pub max_bytes: Option<NonZeroU32>,
    pub similarity: Option<f32>,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Lack(#[serde(with = "FeatureName")] pub Feature);

#[derive(Deserialize)]
#[serde(remote = "Feature", rename_all = "snake_case")]
enum FeatureName {
    Sampling,
    Stop,
    ForcedToolChoice,
    Prefill,
    JsonSchema,
    SeveralChoices,
    Logprobs,
    ThinkingOff,
    AdaptiveThinking,
    ChatTools,
    Image,
    ImageUrl,
    Audio,
    Pdf,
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
        if matches!(name.as_str(), "admin_token" | "data_key" | "redis_url" | "postgres_url" | "secrets") {
            Err(format!("`{name}` is Whorl's own secret, and is never sent to a provider"))
        } else if credentials::is_secret_name(&name) {
            Ok(Self(name))
        } else {
            Err(format!("`secret` takes a name such as `openai_api_key`, and this looks like a credential: {ADVICE}"))
        }
    }
}

/// An entry of `allow_fields`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FieldName(pub String);

impl TryFrom<String> for FieldName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-/".contains(&b));
        if name.strip_prefix("type:").unwrap_or(&name).split('.').all(is_word) {
            Ok(Self(name))
        } else {
            Err("`allow_fields` takes names as a refusal gives them, such as `reasoning.mode` or `type:file_search`")
        }
    }
}
