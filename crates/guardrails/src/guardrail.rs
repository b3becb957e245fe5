//! A guardrail as an operator writes it. Tenants' settings store this form.

use serde::{Deserialize, Serialize};

use crate::Pii;

/// In the operator's list, and again in a request's.
pub const MOST_GUARDRAILS: usize = 16;
const MOST_TERMS: usize = 10_000;
const LONGEST_TERM: usize = 256;
const LONGEST_PATTERN: usize = 4096;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Guardrail {
    #[serde(flatten)]
    pub check: Check,
    /// Tells it apart in errors, traces and metrics.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stages: Option<Vec<Stage>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    Blocklist {
        terms: Vec<String>,
        #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
        matching: Option<Matching>,
    },
    Regex {
        pattern: String,
    },
    Pii {
        #[serde(skip_serializing_if = "Option::is_none")]
        types: Option<Vec<Pii>>,
        /// Values that may pass. One that starts with `@` stands for every address at that domain.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        allow: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        ner_model: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        language: Option<String>,
    },
    Moderation {
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        chat_model: Option<String>,
    },
    Injection {
        #[serde(skip_serializing_if = "Option::is_none")]
        classifier_model: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        threshold: Option<f64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Matching {
    Word,
    Substring,
}

/// From the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Flag,
    Mask,
    Redact,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// On the way to a model.
    Input,
    /// On the way to the client.
    Output,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flag => "flag",
            Self::Mask => "mask",
            Self::Redact => "redact",
            Self::Block => "block",
        }
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Output => "output",
        }
    }
}

impl Guardrail {
    pub fn kind(&self) -> &'static str {
        match self.check {
            Check::Blocklist { .. } => "blocklist",
            Check::Regex { .. } => "regex",
            Check::Pii { .. } => "pii",
            Check::Moderation { .. } => "moderation",
            Check::Injection { .. } => "injection",
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.kind())
    }

    pub fn action(&self) -> Action {
        self.action.unwrap_or(if matches!(self.check, Check::Pii { .. }) { Action::Redact } else { Action::Block })
    }

    pub fn runs_at(&self, stage: Stage) -> bool {
        let is_for_input_alone = self.action() == Action::Mask || matches!(self.check, Check::Injection { .. });
        self.stages.as_ref().map_or(stage == Stage::Input || !is_for_input_alone, |stages| stages.contains(&stage))
    }

    /// If it keeps personal data from models, a guardrail that finds the same and only redacts it.
    pub fn as_redaction(&self) -> Option<Self> {
        let is_pii = matches!(self.check, Check::Pii { .. }) && self.action() != Action::Flag;
        (is_pii || self.action() == Action::Mask).then(|| Self { action: Some(Action::Redact), ..self.clone() })
    }

    /// The listed model that it calls, if any.
    pub fn model(&self) -> Option<&str> {
        match &self.check {
            Check::Blocklist { .. } | Check::Regex { .. } => None,
            Check::Pii { ner_model: model, .. } | Check::Injection { classifier_model: model, .. } => model.as_deref(),
            Check::Moderation { model, chat_model } => model.as_deref().or(chat_model.as_deref()),
        }
    }

    /// What is wrong with it, short of compiling its pattern.
    pub fn problem(&self) -> Option<String> {
        let is_name = |name: &str| {
            (1..=32).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
        };
        let judges_whole_texts = matches!(self.check, Check::Moderation { .. } | Check::Injection { .. });
        if !is_name(self.name()) {
            Some("`name` is 1 to 32 ASCII letters, digits, `_` or `-`".into())
        } else if self.stages.as_ref().is_some_and(Vec::is_empty) {
            Some("`stages` is empty".into())
        } else if judges_whole_texts && matches!(self.action(), Action::Mask | Action::Redact) {
            Some(format!("the `action` of `{}` is `block` or `flag`", self.kind()))
        } else if self.action() == Action::Mask && matches!(self.check, Check::Blocklist { .. }) {
            Some("the `action` of `blocklist` is `block`, `redact` or `flag`".into())
        } else if self.action() == Action::Mask && self.runs_at(Stage::Output) {
            Some("`mask` hides the input, and is undone in the output: leave out `stages`".into())
        } else {
            self.check.problem()
        }
    }
}

impl Check {
    fn problem(&self) -> Option<String> {
        Some(match self {
            Self::Blocklist { terms, .. }
                if !(1..=MOST_TERMS).contains(&terms.len()) || terms.iter().any(|term| term.len() > LONGEST_TERM) =>
            {
                format!("`terms` lists 1 to {MOST_TERMS} terms of up to {LONGEST_TERM} bytes")
            }
            Self::Regex { pattern } if pattern.len() > LONGEST_PATTERN => {
                format!("`pattern` is longer than {LONGEST_PATTERN} bytes")
            }
            Self::Pii { types: Some(types), .. } if types.is_empty() => "`types` is empty".into(),
            Self::Pii { allow, .. }
                if allow.len() > MOST_TERMS
                    || allow.iter().any(|value| value.trim().is_empty() || value.len() > LONGEST_TERM) =>
            {
                format!("`allow` lists up to {MOST_TERMS} values of 1 to {LONGEST_TERM} bytes")
            }
            Self::Pii { allow, .. } if allow.iter().any(|value| value.contains('*')) => {
                "`allow` takes no wildcards: write `@example.com` for every address at a domain".into()
            }
            Self::Pii { types, ner_model: None, language, .. }
                if language.is_some() || types.iter().flatten().any(|kind| kind.needs_ner()) =>
            {
                "`language`, and the types `person` and `location`, need a `ner_model`".into()
            }
            Self::Pii { types: Some(types), ner_model: Some(_), .. } if !types.iter().any(|kind| kind.needs_ner()) => {
                "`ner_model` finds `person` and `location`, and `types` has neither".into()
            }
            Self::Moderation { model, chat_model } if model.is_some() == chat_model.is_some() => {
                "give either `model`, for a moderation endpoint, or `chat_model`".into()
            }
            Self::Injection { classifier_model, threshold: Some(threshold) }
                if classifier_model.is_none() || !(0.0..=1.0).contains(threshold) =>
            {
                "`threshold` is from 0 to 1, and needs a `classifier_model`".into()
            }
            _ => return None,
        })
    }
}
