//! A tenant's settings for its own answers.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use whorl_types::common::{AnswerDefaults, Checker, Policy};
use whorl_types::settings::Settings;
use whorl_types::{EXTRACTIVE, Error};

/// In bytes. These travel with each of the tenant's calls.
const LONGEST_INSTRUCTIONS: usize = 8 << 10;
const LONGEST_NOT_FOUND: usize = 500;
const MOST_LANGUAGES: usize = 40;

/// Each field is what `/v1/generate` takes under that name, but for `not_found`.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Answers {
    model: Option<String>,
    instructions: Option<String>,
    budget: Option<NonZeroU32>,
    max_tokens: Option<NonZeroU32>,
    checker: Option<Checker>,
    cascade: Option<bool>,
    policy: Option<Policy>,
    /// Its text for no answer, under each language tag or `default`.
    not_found: BTreeMap<String, String>,
}

impl Answers {
    /// Refuses what would make each of the tenant's answers fail.
    pub fn check(&self, operator: &Settings) -> Result<(), Error> {
        if let Some(name) = self.model.as_ref().filter(|name| *name != EXTRACTIVE) {
            operator.model(name)?;
        }
        if let Some(checker) = self.checker {
            operator.checking_model(checker)?;
        }
        if let Some(text) = &self.instructions {
            check_text("instructions", text, LONGEST_INSTRUCTIONS)?;
        }
        if self.budget.is_some_and(|tokens| tokens.get() > 1_000_000) {
            return refuse("`answers.budget` must be from 1 to 1000000".into());
        }

        if self.not_found.len() > MOST_LANGUAGES {
            return refuse(format!(
                "`answers.not_found` has more than {MOST_LANGUAGES} languages"
            ));
        }
        for (tag, text) in &self.not_found {
            if tag != "default" && !is_language_tag(tag) {
                return refuse(format!(
                    "`answers.not_found`: `{tag:.40}` is neither `default` nor a language tag such as `de` or `pt-BR`"
                ));
            }
            check_text(&format!("not_found.{tag}"), text, LONGEST_NOT_FOUND)?;
        }
        Ok(())
    }

    pub(crate) fn defaults(&self) -> AnswerDefaults {
        AnswerDefaults {
            model: self.model.clone(),
            instructions: self.instructions.clone(),
            evidence_tokens: self.budget.map(NonZeroU32::get),
            max_tokens: self.max_tokens.map(NonZeroU32::get),
            checker: self.checker,
            cascade: self.cascade,
            policy: self.policy,
            not_found: self.not_found.clone().into_iter().collect(),
        }
    }
}

fn is_language_tag(tag: &str) -> bool {
    let (language, region) = tag.split_once('-').unwrap_or((tag, ""));
    language.len() == 2
        && language.bytes().all(|it| it.is_ascii_lowercase())
        && region.len() <= 8
        && region.bytes().all(|it| it.is_ascii_alphanumeric())
}

fn check_text(field: &str, text: &str, longest: usize) -> Result<(), Error> {
    if text.trim().is_empty() || text.len() > longest {
        return refuse(format!(
            "`answers.{field}` is a text of 1 to {longest} bytes"
        ));
    }
    Ok(())
}

fn refuse(problem: String) -> Result<(), Error> {
    Err(Error::InvalidRequest(problem))
}
