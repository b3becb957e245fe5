//! The settings of a call that the minting server decides for a browser token.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A field that decides what a model is told, which one answers, how much it may do, or how its
/// answer is checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    /// What the model is told of tone and form.
    Instructions,
    /// A prompt of the registry.
    Prompt,
    /// The model that answers.
    Model,
    /// The limit on its output.
    MaxTokens,
    /// What happens to an answer that is not all supported.
    Policy,
    /// What decides a claim.
    Checker,
    /// Whether only doubtful claims go to a model.
    Cascade,
    /// The most tokens of evidence.
    Budget,
    /// Whether hits are reranked.
    Rerank,
    /// Guardrails beside the tenant's own.
    Guardrails,
}

impl Setting {
    /// Every setting.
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

    /// Its field in `/v1/generate` and `/v1/tokens`.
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
