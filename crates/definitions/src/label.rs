//! Labels such as `production`, each of which points to one version of a prompt.

use serde::{Deserialize, Serialize};

/// Where a label points, and how it came to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Label {
    /// Absent if the label has only a requirement so far.
    pub version: Option<u32>,
    /// What a move needs.
    pub requires: Option<Requirement>,
    /// The eval run that allowed the current move.
    pub run: Option<String>,
    /// The parts of the configuration that have changed since that run.
    pub drift: Vec<String>,
    /// Its latest changes, the oldest first.
    pub history: Vec<LabelEvent>,
}

/// The eval that a version must have passed before a label moves to it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    /// The suite's name.
    pub suite: String,
    /// The model that live calls name, if it is not the prompt's own or the default.
    pub model: Option<String>,
}

/// A request to move a label, to change its requirement, or both.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct LabelChange {
    /// The version to move it to.
    pub version: Option<u32>,
    /// What becomes of its requirement, before any move.
    pub requires: RequirementChange,
    /// Why it may move even if its requirement is not met.
    #[serde(rename = "override")]
    pub reason: Option<String>,
}

/// What a [`LabelChange`] does to the label's requirement.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Option<Requirement>")]
pub enum RequirementChange {
    /// The field is left out.
    #[default]
    Keep,
    /// The field is `null`.
    Lift,
    /// The field holds the new requirement.
    Set(Requirement),
}

impl From<Option<Requirement>> for RequirementChange {
    fn from(given: Option<Requirement>) -> Self {
        given.map_or(Self::Lift, Self::Set)
    }
}

/// One line of a label's history.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct LabelEvent {
    /// When it happened, in RFC 3339.
    pub at: String,
    /// What happened.
    pub action: LabelAction,
    /// Where the label pointed afterwards.
    pub version: Option<u32>,
    /// The id of the key that did it. Absent for the admin token.
    pub by: Option<String>,
    /// The suite that the label required afterwards.
    pub suite: Option<String>,
    /// The eval run that had allowed that version.
    pub run: Option<String>,
    /// The reason for an override.
    pub reason: Option<String>,
}

/// The ways in which a label changes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelAction {
    /// It moved, and met its requirement if it has one.
    Move,
    /// It moved against its requirement.
    Override,
    /// It returned to its previous version.
    Rollback,
    /// Its requirement changed.
    Require,
}
