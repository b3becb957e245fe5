//! What the registry is given, and what it gives back.

use serde::{Deserialize, Serialize};
use whorl_types::common::Instant;

use crate::agent::Agent;
use crate::json::Json;
use crate::label::Label;
use crate::prompt::{Prompt, Role};
use crate::workflow::Workflow;

/// What the registry keeps. Each kind has its own names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A [`Prompt`], with all its versions.
    Prompt,
    /// An [`Agent`].
    Agent,
    /// A [`Workflow`].
    Workflow,
}

/// A definition that has no versions, so that saving it replaces the one before.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    /// An agent.
    Agent(Agent),
    /// A workflow.
    Workflow(Workflow),
}

/// What the registry holds under one name.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    /// The name.
    pub name: String,
    /// Whether it is the operator's, and a tenant has asked.
    pub is_inherited: bool,
    /// What is there.
    pub content: Content,
}

/// The body of a [`Listing`].
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// A prompt's versions and labels, in short.
    Prompt(PromptSummary),
    /// The document that an agent or a workflow was saved from.
    AsWritten(Json),
}

/// Which versions of a prompt matter.
#[derive(Clone, Debug, PartialEq)]
pub struct PromptSummary {
    /// The highest number that a version has.
    pub latest: Option<u32>,
    /// Its labels, sorted by name.
    pub labels: Vec<(String, Label)>,
}

/// One stored version of a prompt. It never changes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Version {
    /// Counts from 1, perhaps with gaps.
    pub number: u32,
    /// When it was stored.
    pub created_at: Instant,
    /// The prompt, with its name and number filled in.
    pub prompt: Prompt,
}

/// One version of a prompt, with its variables filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    /// The prompt's name.
    pub name: String,
    /// The version's number.
    pub version: u32,
    /// The arm that chose the version, in an experiment.
    pub arm: Option<String>,
    /// Whose message the text is.
    pub role: Role,
    /// The filled template.
    pub text: String,
    /// The model for a call that names none.
    pub model: Option<String>,
    /// The temperature for a call that sets none.
    pub temperature: Option<f64>,
    /// The output limit for a call that sets none.
    pub max_tokens: Option<u32>,
}

impl Rendered {
    /// How traces and usage rows name it: `name@version`, or `name@version:arm`.
    pub fn tag(&self) -> String {
        let Self { name, version, .. } = self;
        match &self.arm {
            Some(arm) => format!("{name}@{version}:{arm}"),
            None => format!("{name}@{version}"),
        }
    }
}
