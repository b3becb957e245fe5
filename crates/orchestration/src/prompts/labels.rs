//! Labels such as `production`: where each points, where it has pointed, and what it takes to move
//! it.

use serde::{Deserialize, Serialize};
use whorl_definitions::label::{
    Label, LabelAction, LabelChange, LabelEvent, Requirement, RequirementChange,
};
use whorl_definitions::{check_name, require};
use whorl_keyspace::decode;
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::{Error, Result, rfc3339};

use crate::catalog;
use crate::owner::{Author, Owner};
use crate::ports::{DefinitionKind, Ports};
use crate::prompts::trials::{self, Proof};
use crate::prompts::versions;

const MOST_LABELS: u32 = 64;
const LONGEST_HISTORY: usize = 500;
const LONGEST_REASON: usize = 1024;

#[derive(Default, Deserialize, Serialize)]
struct StoredLabel {
    requires: Option<Requirement>,
    /// The moves that a rollback can return through. The last is the current one.
    trail: Vec<Move>,
    history: Vec<LabelEvent>,
}

#[derive(Deserialize, Serialize)]
struct Move {
    version: u32,
    proof: Option<Proof>,
}

fn key(name: &str, label: &str) -> String {
    format!("{name}/{label}")
}

impl StoredLabel {
    fn version(&self) -> Option<u32> {
        Some(self.trail.last()?.version)
    }

    fn proof(&self) -> Option<&Proof> {
        self.trail.last()?.proof.as_ref()
    }

    /// Adds a change that has just been made to the history.
    fn log(
        &mut self,
        ports: &Ports,
        author: Author<'_>,
        action: LabelAction,
        reason: Option<String>,
    ) {
        self.history.push(LabelEvent {
            at: rfc3339(ports.system.now()),
            action,
            version: self.version(),
            by: author.key_id(),
            suite: self
                .requires
                .as_ref()
                .map(|requirement| requirement.suite.clone()),
            run: self.proof().map(|proof| proof.run.clone()),
            reason,
        });
        self.history
            .drain(..self.history.len().saturating_sub(LONGEST_HISTORY));
        self.trail
            .drain(..self.trail.len().saturating_sub(LONGEST_HISTORY));
    }

    async fn show(self, ports: &Ports, owner: Owner<'_>, name: &str) -> Result<Label> {
        let drift = match (&self.requires, self.trail.last()) {
            (
                Some(requirement),
                Some(Move {
                    version,
                    proof: Some(proof),
                }),
            ) => proof.drift(
                ports,
                &versions::get(ports, owner, name, *version).await?,
                requirement,
            ),
            _ => Vec::new(),
        };
        Ok(Label {
            version: self.version(),
            run: self.proof().map(|proof| proof.run.clone()),
            requires: self.requires,
            drift,
            history: self.history,
        })
    }
}

async fn scan(ports: &Ports, owner: Owner<'_>, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let range = Range::under(&key(name, ""), MOST_LABELS);
    ports
        .definitions
        .scan(owner, DefinitionKind::Labels, range)
        .await
}

/// A prompt's labels, sorted by name.
pub async fn all(ports: &Ports, owner: Owner<'_>, name: &str) -> Result<Vec<(String, Label)>> {
    let mut labels = Vec::new();
    for (key, stored) in scan(ports, owner, name).await? {
        let (_, label) = key.split_once('/').unwrap_or_default();
        let stored: StoredLabel = decode(&stored)?;
        labels.push((label.to_owned(), stored.show(ports, owner, name).await?));
    }
    Ok(labels)
}

pub async fn version_of(ports: &Ports, owner: Owner<'_>, name: &str, label: &str) -> Result<u32> {
    let found: Option<StoredLabel> =
        catalog::read(ports, owner, DefinitionKind::Labels, &key(name, label)).await?;
    found
        .and_then(|stored| stored.version())
        .ok_or_else(|| points_nowhere(name, label))
}

fn points_nowhere(name: &str, label: &str) -> Error {
    Error::NotFound(format!("prompt `{name}` has no version labelled `{label}`"))
}

pub async fn set(
    ports: &Ports,
    author: Author<'_>,
    name: &str,
    label: &str,
    change: LabelChange,
) -> Result<Label> {
    check_change(label, &change)?;
    let (owner, key) = (author.owner(), key(name, label));
    let read = ports
        .definitions
        .get(owner, DefinitionKind::Labels, &key)
        .await?;
    let mut stored = match &read {
        Some(bytes) => decode(bytes)?,
        None => {
            let count = scan(ports, owner, name).await?.len();
            require!(
                count < MOST_LABELS as usize,
                "a prompt has up to {MOST_LABELS} labels"
            );
            StoredLabel::default()
        }
    };

    let requires = match change.requires {
        RequirementChange::Keep => stored.requires.clone(),
        RequirementChange::Lift => None,
        RequirementChange::Set(requirement) => Some(requirement),
    };
    if requires != stored.requires {
        stored.requires = requires;
        stored.log(ports, author, LabelAction::Require, None);
    }

    if let Some(number) = change.version {
        let version = versions::get(ports, owner, name, number).await?;
        let proved = match &stored.requires {
            Some(requirement) => trials::prove(ports, owner, name, &version, requirement)
                .await
                .map(Some),
            None => Ok(None),
        };
        let (action, proof, reason) = match (proved, change.reason) {
            (Ok(proof), _) => (LabelAction::Move, proof, None),
            (Err(Error::Conflict(_)), Some(reason)) => (LabelAction::Override, None, Some(reason)),
            (Err(error), _) => return Err(error),
        };

        // Else a repeated call would make the next rollback a move to the same version.
        stored.trail.pop_if(|current| current.version == number);
        stored.trail.push(Move {
            version: number,
            proof,
        });
        stored.log(ports, author, action, reason);
    }

    replace(ports, owner, read, author.sign(Entry::json(&key, &stored))).await?;
    stored.show(ports, owner, name).await
}

fn check_change(label: &str, change: &LabelChange) -> Result<()> {
    require!(
        label != "latest" && label.parse::<u32>().is_err(),
        "a label is neither `latest` nor a number"
    );
    require!(
        change.version.is_some() || change.requires != RequirementChange::Keep,
        "give a `version`, a `requires`, or both"
    );
    if let Some(reason) = &change.reason {
        require!(
            change.version.is_some() && !reason.trim().is_empty() && reason.len() <= LONGEST_REASON,
            "`override` is the reason for a move, in up to {LONGEST_REASON} bytes"
        );
    }
    if let RequirementChange::Set(requirement) = &change.requires {
        check_name("a suite's name", &requirement.suite)?;
    }
    Ok(())
}

/// Needs no trial and no room, so that nothing stands between a bad prompt and its removal.
pub async fn roll_back(
    ports: &Ports,
    author: Author<'_>,
    name: &str,
    label: &str,
    current: Option<u32>,
) -> Result<Label> {
    let (owner, key) = (author.owner(), key(name, label));
    let read = ports
        .definitions
        .get(owner, DefinitionKind::Labels, &key)
        .await?;
    let mut stored: StoredLabel = read.as_deref().map(decode).transpose()?.unwrap_or_default();

    let Move { version, .. } = stored
        .trail
        .pop()
        .ok_or_else(|| points_nowhere(name, label))?;
    if let Some(expected) = current.filter(|expected| *expected != version) {
        return Err(Error::Conflict(format!(
            "the label `{label}` has moved meanwhile: it is at version {version}, and not {expected}"
        )));
    }
    if stored.trail.is_empty() {
        let refusal = format!("the label `{label}` has no earlier version to return to");
        return Err(Error::Conflict(refusal));
    }
    stored.log(ports, author, LabelAction::Rollback, None);

    replace(
        ports,
        owner,
        read,
        author.sign_past_limit(Entry::json(&key, &stored)),
    )
    .await?;
    stored.show(ports, owner, name).await
}

/// Writes a label only if it still is as it was read.
async fn replace(
    ports: &Ports,
    owner: Owner<'_>,
    read: Option<Vec<u8>>,
    entry: Entry,
) -> Result<()> {
    if ports
        .definitions
        .put(
            owner,
            DefinitionKind::Labels,
            entry,
            Condition::unchanged(read),
        )
        .await?
    {
        return Ok(());
    }
    Err(Error::Conflict(
        "another request has changed this label meanwhile".into(),
    ))
}

pub async fn remove(ports: &Ports, owner: Owner<'_>, name: &str, label: &str) -> Result<()> {
    if ports
        .definitions
        .remove(owner, DefinitionKind::Labels, &key(name, label))
        .await?
    {
        return Ok(());
    }
    Err(Error::NotFound(format!(
        "prompt `{name}` has no label `{label}`"
    )))
}
