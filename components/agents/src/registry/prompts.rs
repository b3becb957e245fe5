//! The versions of a prompt. None ever changes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_definitions::prompt::{Prompt, Role};
use whorl_definitions::reference::{Pin, Reference};
use whorl_records::{self as records, Condition, Kind, Range};
use whorl_types::common::Instant;
use whorl_types::{Error, rfc3339};

use super::{Author, Owner, drawer, labels};
use crate::Result;
use crate::bindings::exports::whorl::agents::registry::{self, Rendered};

/// How often the next number is tried, when other requests keep taking it.
const TRIES: usize = 16;

#[derive(Deserialize, Serialize)]
pub struct Version {
    pub number: u32,
    pub created_at: Instant,
    pub prompt: Prompt,
}

impl Version {
    pub fn show(&self) -> Value {
        let mut shown = json!(self.prompt);
        let own = [("id", self.number.to_string()), ("created_at", rfc3339(self.created_at))];
        shown
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.extend(own.clone().map(|(key, text)| (key.into(), text.into()))));
        shown
    }
}

fn key(name: &str, number: u32) -> String {
    format!("{name}/{number:010}")
}

/// Without a number it becomes the next version, unless the latest says the same.
pub async fn add(author: Author<'_>, name: &str, prompt: Prompt) -> Result<Value> {
    let owner = author.owner();
    prompt.check()?;
    if let Some(model) = prompt.model.as_ref().filter(|model| *model != whorl_types::EXTRACTIVE) {
        crate::settings().await?.model(model)?;
    }
    for _ in 0..TRIES {
        let latest = latest(owner, name).await?;
        let number = prompt.version.unwrap_or(latest.as_ref().map_or(1, |latest| latest.number + 1));
        let named = Prompt { name: Some(name.to_owned()), version: Some(number), ..prompt.clone() };
        let (version, is_stored) = match latest.filter(|it| prompt.version.is_none() && it.prompt.is_like(&prompt)) {
            Some(same) => (same, true),
            None => {
                let version = Version { number, created_at: whorl_guest::now(), prompt: named };
                let entry = author.entry(&key(name, number), &version);
                (version, records::put(drawer(owner, Kind::PromptVersions), entry, Condition::Absent).await?)
            }
        };
        // After the version, so that a crash between them cannot hide an inherited prompt behind none.
        records::put(drawer(owner, Kind::Prompts), author.entry_past_limit(name, &json!({})), Condition::Absent)
            .await?;
        match (is_stored, prompt.version) {
            (true, _) => return Ok(version.show()),
            (false, Some(_)) => {
                return Err(Error::Conflict(format!("version {number} of `{name}` exists, and never changes")));
            }
            (false, None) => {}
        }
    }
    Err(Error::Busy("other requests kept adding versions to this prompt".into()))
}

/// All of a prompt but its own record, which goes last so that a removal that fails can be asked for again.
pub async fn remove_parts(owner: Owner<'_>, name: &str) -> Result<()> {
    for (kind, separator) in [(Kind::Labels, '/'), (Kind::Trials, '@'), (Kind::PromptVersions, '/')] {
        records::remove_under(drawer(owner, kind), format!("{name}{separator}")).await?;
    }
    Ok(())
}

pub async fn versions(owner: Owner<'_>, name: &str, after: u32, limit: u32) -> Result<Vec<Version>> {
    drawer(owner, Kind::PromptVersions)
        .list(Range { after: key(name, after), ..Range::under(&format!("{name}/"), limit) })
        .await
}

async fn latest(owner: Owner<'_>, name: &str) -> Result<Option<Version>> {
    let range = Range { descending: true, ..Range::under(&format!("{name}/"), 1) };
    Ok(drawer(owner, Kind::PromptVersions).list(range).await?.pop())
}

pub async fn version(owner: Owner<'_>, name: &str, number: u32) -> Result<Version> {
    let found = drawer(owner, Kind::PromptVersions).read(&key(name, number)).await?;
    found.ok_or_else(|| Error::NotFound(format!("prompt `{name}` has no version {number}")))
}

pub async fn summary(owner: Owner<'_>, name: &str) -> Result<Value> {
    let latest = latest(owner, name).await?.map(|latest| latest.number);
    Ok(json!({"latest": latest, "labels": labels::all(owner, name).await?}))
}

pub async fn render(asker: Owner<'_>, reference: &Reference) -> Result<Rendered> {
    let (name, (pin, arm)) = (&reference.name, reference.choose()?);
    let (_, owner) = super::find::<Value>(asker, registry::Kind::Prompt, name).await?;
    let Version { number, prompt, .. } = match pin {
        Pin::Latest => {
            latest(owner, name).await?.ok_or_else(|| Error::NotFound(format!("there is no prompt `{name}`")))?
        }
        Pin::Version(number) => version(owner, name, number).await?,
        Pin::Label(label) => version(owner, name, labels::version_of(owner, name, &label).await?).await?,
    };
    Ok(Rendered {
        label: format!("{name}@{number}{}", arm.map(|arm| format!(":{arm}")).unwrap_or_default()),
        text: prompt
            .render(&reference.variables)
            .map_err(|invalid| invalid.within(&format!("prompt `{name}@{number}`")))?,
        is_from_user: prompt.role == Role::User,
        model: prompt.model,
        temperature: prompt.temperature,
        max_tokens: prompt.max_tokens,
    })
}
