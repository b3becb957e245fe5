//! What an eval run has shown of a prompt, and under which configuration.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use whorl_types::common::Instant;
use whorl_types::settings::{Fusion, Reranker, Settings};

use crate::json::Values;

/// A finished run of a suite on one version of a prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The prompt's name.
    pub prompt: String,
    /// The version's number.
    pub version: u32,
    /// The suite's name.
    pub suite: String,
    /// The run's id.
    pub run: String,
    /// When the run began. A version that was stored later has only taken over the number of a
    /// deleted one.
    pub began_at: Instant,
    /// Whether the run passed its gate.
    pub has_passed: bool,
    /// The configuration that it ran under.
    pub setup: Setup,
}

/// All that the configuration adds to a prompt: the resolved model, and the settings of retrieval.
/// A trial says nothing of another setup.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Setup {
    /// Open-ended, because it is stored: a part that a later release adds is not compared in older
    /// setups.
    pub parts: Values,
}

impl Setup {
    /// The setup of a call to `model`, or else to the default model.
    pub fn of(settings: &Settings, model: Option<&str>) -> Self {
        let Settings {
            memory, answers, ..
        } = settings;
        let resolved = |name: &str| match settings.model(name) {
            Ok(model) => json!([model.provider.name, model.upstream]),
            Err(_) => json!(name),
        };
        let fusion = match memory.fusion {
            Fusion::Ranks(k) => json!(k),
            Fusion::Scores => Value::Null,
        };
        let reranker = match &memory.reranker {
            Some(Reranker::Endpoint(name) | Reranker::Chat(name)) => resolved(name),
            None => Value::Null,
        };

        let parts = [
            ("model", resolved(model.unwrap_or(&settings.default_model))),
            (
                "embedding_model",
                json!(settings.embedder().map(|it| resolved(it.name()))),
            ),
            (
                "chunking",
                json!([memory.chunking.size, memory.chunking.overlap]),
            ),
            ("fusion", fusion),
            ("reranker", reranker),
            (
                "prefixes",
                json!([memory.query_prefix, memory.document_prefix]),
            ),
            ("evidence_tokens", json!(answers.evidence_tokens)),
            ("min_similarity", json!(answers.min_similarity)),
        ];
        Self {
            parts: Map::from_iter(parts.map(|(name, value)| (name.into(), value))).into(),
        }
    }

    /// The names of the parts of this setup that are different in `now`.
    pub fn drift(&self, now: &Self) -> Vec<String> {
        let changed = self
            .parts
            .entries
            .iter()
            .filter(|part| !now.parts.entries.contains(part));
        changed.map(|(name, _)| name.clone()).collect()
    }
}
