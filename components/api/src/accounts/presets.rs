//! The settings of a call that the minting server decides for a browser token.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_guardrails::Guardrail;
use whorl_types::settings::{Checker, Policy};

use crate::error::{ApiError, Result};
use crate::guards::guardrails;
use crate::input;

/// A token travels in a header, of which many proxies take 8 KiB.
const LARGEST: usize = 4 << 10;

/// A field that decides what a model is told, which one answers, how much it may do, or how its answer is checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    Instructions,
    Prompt,
    Model,
    MaxTokens,
    Policy,
    Checker,
    Cascade,
    Budget,
    Rerank,
    Guardrails,
}

impl Setting {
    pub const ALL: [Self; 10] = [
        Self::Instructions,
        Self::Prompt,
        Self::Model,
        Self::MaxTokens,
        Self::Policy,
        Self::Checker,
        Self::Cascade,
        Self::Budget,
        Self::Rerank,
        Self::Guardrails,
    ];

    /// As `/v1/generate` and `/v1/tokens` have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Prompt => "prompt",
            Self::Model => "model",
            Self::MaxTokens => "max_tokens",
            Self::Policy => "policy",
            Self::Checker => "checker",
            Self::Cascade => "cascade",
            Self::Budget => "budget",
            Self::Rerank => "rerank",
            Self::Guardrails => "guardrails",
        }
    }
}

/// The value of each setting that a token fixes.
pub type Presets = std::collections::BTreeMap<Setting, Value>;

#[derive(Deserialize)]
struct Typed {
    instructions: Option<String>,
    model: Option<String>,
    max_tokens: Option<u32>,
    #[serde(rename = "policy")]
    _policy: Option<Policy>,
    #[serde(rename = "checker")]
    _checker: Option<Checker>,
    #[serde(rename = "cascade")]
    _cascade: Option<bool>,
    budget: Option<u32>,
    #[serde(rename = "rerank")]
    _rerank: Option<bool>,
    guardrails: Option<Vec<Guardrail>>,
}

/// So that the server hears of a bad value, and not its browsers. A model or a prompt is looked up when it is used.
pub async fn check(presets: &Presets, filter: Option<&Value>) -> Result<()> {
    let typed: Typed = input::value(json!(presets))?;
    typed.instructions.map(|text| input::text("instructions", text, LARGEST)).transpose()?;
    typed.model.map(|name| input::text("model", name, 256)).transpose()?;
    typed.budget.map(|tokens| input::within("`budget`", tokens, 1..=1_000_000)).transpose()?;
    whorl_definitions::check_sampling(None, typed.max_tokens)?;
    if let Some(guardrails) = typed.guardrails {
        guardrails::validate(&guardrails).await?;
    }
    if json!([presets, filter]).to_string().len() > LARGEST {
        return Err(ApiError::invalid("a token's settings and `filter` may have 4 KiB: keep long text in a `prompt`"));
    }
    Ok(())
}
