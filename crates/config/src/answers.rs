//! The table `[answers]`.

use std::num::NonZeroU32;

use serde::Deserialize;
use whorl_types::common::{Checker, Policy};
use whorl_types::settings;

use crate::error::ConfigError;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answers {
    checker: Option<Checker>,
    cascade: Option<bool>,
    policy: Option<Policy>,
    pub nli_model: Option<String>,
    pub judge_model: Option<String>,
    lexical_threshold: Option<f64>,
    evidence_tokens: Option<NonZeroU32>,
    min_similarity: Option<f64>,
}

impl Answers {
    pub fn resolve(&self) -> Result<settings::Answers, ConfigError> {
        let share = |key: &str, value: f64| match value {
            0.0..=1.0 => Ok(value),
            _ => Err(ConfigError::at_key(
                &format!("answers.{key}"),
                "it must be from 0 to 1",
            )),
        };
        let answers = settings::Answers {
            checker: self.checker,
            cascade: self.cascade.unwrap_or(false),
            policy: self.policy.unwrap_or(Policy::Annotate),
            nli_model: self.nli_model.clone(),
            judge_model: self.judge_model.clone(),
            lexical_threshold: share("lexical_threshold", self.lexical_threshold.unwrap_or(0.5))?,
            evidence_tokens: self.evidence_tokens.map_or(4000, NonZeroU32::get),
            min_similarity: share("min_similarity", self.min_similarity.unwrap_or(0.3))?,
        };
        match answers.checker {
            Some(Checker::Nli) if answers.nli_model.is_none() => Err(ConfigError::at_key(
                "answers.checker",
                "it needs `nli_model`",
            )),
            Some(Checker::Judge) if answers.judge_model.is_none() => Err(ConfigError::at_key(
                "answers.checker",
                "it needs `judge_model`",
            )),
            _ => Ok(answers),
        }
    }
}
