//! The configuration as the operator writes it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;
use whorl_guardrails::Guardrail;
use whorl_types::Limits;
use whorl_types::settings::{Feature, Level};

use crate::answers::Answers;
use crate::endpoint::Address;
use crate::error::{ADVICE, ConfigError};
use crate::inference::Inference;
use crate::memory::Memory;
use crate::names::{FieldName, SecretName};
use crate::otlp::Otlp;
use crate::price::Price;
use crate::storage::{BudgetStore, Fleet};
use crate::tools::Tool;

pub(crate) fn parse(text: &str) -> Result<File, ConfigError> {
    toml::from_str(text).map_err(|error| {
        // Only the message: the error's `Display` would quote the line, whatever it holds.
        let problem = error.message().trim_end();
        let problem = match credential_field(problem) {
            Some(field) => format!("`{field}` would hold a credential: {ADVICE}"),
            None => whorl_types::in_plain_words(problem),
        };
        ConfigError::at_byte(text, error.span().map_or(0, |span| span.start), problem)
    })
}

/// The unknown field that the parser names, if it sounds like a place for a credential. Serde tells
/// the field only in its message, and this decides nothing but the wording.
fn credential_field(problem: &str) -> Option<&str> {
    let (field, _) = problem.strip_prefix("unknown field `")?.split_once('`')?;
    ["key", "token", "password"]
        .iter()
        .any(|end| field.ends_with(end))
        .then_some(field)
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
    pub drop_params: bool,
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
    pub inference: Inference,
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
    pub response_retention_days: Option<u16>,
    pub conversation_retention_days: Option<NonZeroU32>,
    pub audit_retention_days: Option<NonZeroU32>,
    pub webhook: Option<Webhook>,
    pub otlp: Option<Otlp>,
    pub without_redis: Option<Fleet>,
    pub budgets_in: Option<BudgetStore>,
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
    pub region: Option<String>,
    pub project: Option<String>,
    pub max_batch: Option<NonZeroU32>,
    pub prompt_caching: Option<bool>,
    pub allow_urls: Option<bool>,
    #[serde(default)]
    pub allow_fields: Vec<FieldName>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    pub provider: Option<String>,
    #[serde(default)]
    pub deployments: Vec<Deployment>,
    pub upstream: Option<String>,
    pub drop_params: Option<bool>,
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

/// What it leaves out is as its model has it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Deployment {
    pub provider: String,
    pub upstream: Option<String>,
    pub weight: Option<u32>,
    pub price: Option<Price>,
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

/// An entry of `lacks`.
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
    TemperatureWithTopP,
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
