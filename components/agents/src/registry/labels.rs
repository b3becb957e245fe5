//! Labels such as `production`: where each points, where it has pointed, and what it takes to move it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use whorl_definitions::{check_name, require};
use whorl_records::{self as records, Condition, Entry, Kind, Range};
use whorl_types::{Error, rfc3339};

use super::trials::{self, Proof, Requirement};
use super::{Author, Owner, drawer, prompts};
use crate::Result;

const MOST_LABELS: u32 = 64;
const LONGEST_HISTORY: usize = 500;
const LONGEST_REASON: usize = 1024;

#[derive(Default, Deserialize, Serialize)]
struct Label {
    requires: Option<Requirement>,
    /// The moves that a rollback can return through. The last is the current one.
    trail: Vec<Move>,
    history: Vec<Event>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Move {
    version: u32,
    proof: Option<Proof>,
}

#[derive(Deserialize, Serialize)]
struct Event {
    at: String,
    /// `move`, `override`, `rollback` or `require`.
    action: String,
    version: Option<u32>,
    /// The id of a key, or nothing for the admin token.
    by: Option<String>,
    suite: Option<String>,
    run: Option<String>,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    version: Option<u32>,
    /// `null` lifts the requirement.
    #[serde(default, deserialize_with = "present")]
    requires: Option<Option<Requirement>>,
    #[serde(rename = "override")]
    reason: Option<String>,
}

fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Option<Requirement>>, D::Error> {
    Option::deserialize(field).map(Some)
}

impl Label {
    fn note(&mut self, action: &str, by: &Option<String>, reason: Option<String>) {
        let current = self.trail.last();
        self.history.push(Event {
            at: rfc3339(whorl_guest::now()),
            action: action.into(),
            version: current.map(|it| it.version),
            by: by.clone(),
            suite: self.requires.as_ref().map(|it| it.suite.clone()),
            run: current.and_then(|it| Some(it.proof.as_ref()?.run.clone())),
            reason,
        });
        self.history.drain(..self.history.len().saturating_sub(LONGEST_HISTORY));
        self.trail.drain(..self.trail.len().saturating_sub(LONGEST_HISTORY));
    }

    async fn show(&self, owner: Owner<'_>, name: &str) -> Result<Value> {
        let drift = match (&self.requires, self.trail.last()) {
            (Some(requirement), Some(Move { version, proof: Some(proof) })) => {
                trials::drift(&prompts::version(owner, name, *version).await?.prompt, requirement, proof).await?
            }
            _ => Vec::new(),
        };
        Ok(json!({
            "version": self.trail.last().map(|it| it.version),
            "requires": self.requires,
            "run": self.trail.last().and_then(|it| Some(&it.proof.as_ref()?.run)),
            "drift": drift,
            "history": self.history,
        }))
    }
}

pub async fn all(owner: Owner<'_>, name: &str) -> Result<Value> {
    let (prefix, mut shown) = (format!("{name}/"), Map::new());
    for (key, stored) in records::scan(drawer(owner, Kind::Labels), Range::under(&prefix, MOST_LABELS)).await? {
        shown.insert(key.replacen(&prefix, "", 1), records::decode::<Label>(&stored)?.show(owner, name).await?);
    }
    Ok(shown.into())
}

pub async fn version_of(owner: Owner<'_>, name: &str, label: &str) -> Result<u32> {
    let found: Option<Label> = drawer(owner, Kind::Labels).read(&format!("{name}/{label}")).await?;
    let version = found.and_then(|it| Some(it.trail.last()?.version));
    version.ok_or_else(|| Error::NotFound(format!("prompt `{name}` has no version labelled `{label}`")))
}

pub async fn set(author: Author<'_>, name: &str, label: &str, change: Change) -> Result<Value> {
    let (owner, by) = (author.owner(), author.key_id());
    let Change { version, requires, reason } = change;
    require!(label != "latest" && label.parse::<u32>().is_err(), "a label is neither `latest` nor a number");
    require!(version.is_some() || requires.is_some(), "give a `version`, a `requires`, or both");
    let is_reason = |text: &String| version.is_some() && !text.trim().is_empty() && text.len() <= LONGEST_REASON;
    require!(
        reason.as_ref().is_none_or(is_reason),
        "`override` is the reason for a move, in up to {LONGEST_REASON} bytes"
    );
    edit(
        owner,
        name,
        label,
        |key, stored| author.entry(key, stored),
        async |stored| {
            if let Some(requires) = requires.filter(|requires| *requires != stored.requires) {
                requires.iter().try_for_each(|it| check_name("a suite's name", &it.suite))?;
                stored.requires = requires;
                stored.note("require", &by, None);
            }
            let Some(version) = version else { return Ok(()) };
            let prompt = prompts::version(owner, name, version).await?.prompt;
            let (proof, reason) = match &stored.requires {
                None => (None, None),
                Some(requirement) => match trials::prove(owner, &prompt, requirement).await {
                    Err(Error::Conflict(_)) if reason.is_some() => (None, reason),
                    proved => (Some(proved?), None),
                },
            };
            // Else a repeated call would make the next rollback a move to the same version.
            stored.trail.pop_if(|current| current.version == version);
            stored.trail.push(Move { version, proof });
            stored.note(if reason.is_some() { "override" } else { "move" }, &by, reason);
            Ok(())
        },
    )
    .await
}

pub async fn roll_back(author: Author<'_>, name: &str, label: &str) -> Result<Value> {
    let (owner, by) = (author.owner(), author.key_id());
    version_of(owner, name, label).await?;
    edit(
        owner,
        name,
        label,
        |key, stored| author.entry_past_limit(key, stored),
        async |stored| {
            if stored.trail.len() < 2 {
                return Err(Error::Conflict(format!("the label `{label}` has no earlier version to return to")));
            }
            stored.trail.pop();
            stored.note("rollback", &by, None);
            Ok(())
        },
    )
    .await
}

pub async fn remove(owner: Owner<'_>, name: &str, label: &str) -> Result<()> {
    if records::remove(drawer(owner, Kind::Labels), format!("{name}/{label}")).await? {
        return Ok(());
    }
    Err(Error::NotFound(format!("prompt `{name}` has no label `{label}`")))
}

async fn edit(
    owner: Owner<'_>,
    name: &str,
    label: &str,
    entry: impl FnOnce(&str, &Label) -> Entry,
    change: impl AsyncFnOnce(&mut Label) -> Result<()>,
) -> Result<Value> {
    let (labels, key) = (drawer(owner, Kind::Labels), format!("{name}/{label}"));
    let read = labels.clone().bytes(&key).await?;
    if read.is_none() {
        let count = records::scan(labels.clone(), Range::under(&format!("{name}/"), MOST_LABELS)).await?.len();
        require!(count < MOST_LABELS as usize, "a prompt has up to {MOST_LABELS} labels");
    }
    let mut stored: Label = read.as_deref().map(records::decode).transpose()?.unwrap_or_default();
    change(&mut stored).await?;
    if !records::put(labels, entry(&key, &stored), read.map_or(Condition::Absent, Condition::Equals)).await? {
        return Err(Error::Conflict("another request has changed this label meanwhile".into()));
    }
    stored.show(owner, name).await
}
