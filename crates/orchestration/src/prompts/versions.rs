//! The versions of a prompt. None ever changes.

use serde_json::json;
use whorl_definitions::prompt::Prompt;
use whorl_definitions::registry::Version;
use whorl_keyspace::decode;
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::{Error, Result};

use crate::catalog;
use crate::owner::{Author, Owner};
use crate::ports::{DefinitionKind, Ports};

/// How often the next number is tried, when other requests keep taking it.
const TRIES: usize = 16;

fn key(name: &str, number: u32) -> String {
    format!("{name}/{number:010}")
}

/// A prompt without a number becomes the next version, unless the latest says the same.
pub async fn add(ports: &Ports, author: Author<'_>, name: &str, prompt: Prompt) -> Result<Version> {
    if let Some(number) = prompt.version {
        let exists = format!("version {number} of `{name}` exists, and never changes");
        return insert(ports, author, name, number, &prompt)
            .await?
            .ok_or(Error::Conflict(exists));
    }

    for _ in 0..TRIES {
        let number = match latest(ports, author.owner(), name).await? {
            Some(same) if same.prompt.is_like(&prompt) => {
                register(ports, author, name).await?;
                return Ok(same);
            }
            Some(latest) => latest.number + 1,
            None => 1,
        };
        if let Some(version) = insert(ports, author, name, number, &prompt).await? {
            return Ok(version);
        }
    }
    Err(Error::Busy(
        "other requests kept adding versions to this prompt".into(),
    ))
}

/// Returns nothing if the number is taken.
async fn insert(
    ports: &Ports,
    author: Author<'_>,
    name: &str,
    number: u32,
    prompt: &Prompt,
) -> Result<Option<Version>> {
    let prompt = Prompt {
        name: Some(name.to_owned()),
        version: Some(number),
        ..prompt.clone()
    };
    let version = Version {
        number,
        created_at: ports.system.now(),
        prompt,
    };
    let entry = author.sign(Entry::json(&key(name, number), &version));
    let kind = DefinitionKind::PromptVersions;
    let is_stored = ports
        .definitions
        .put(author.owner(), kind, entry, Condition::Absent)
        .await?;

    register(ports, author, name).await?;
    Ok(is_stored.then_some(version))
}

/// Writes the prompt's own record. That comes after a version, so that a crash between the two
/// cannot hide an inherited prompt behind one without versions; the next request then writes it.
async fn register(ports: &Ports, author: Author<'_>, name: &str) -> Result<()> {
    let entry = author.sign_past_limit(Entry::json(name, &json!({})));
    ports
        .definitions
        .put(
            author.owner(),
            DefinitionKind::Prompts,
            entry,
            Condition::Absent,
        )
        .await?;
    Ok(())
}

pub async fn get(ports: &Ports, owner: Owner<'_>, name: &str, number: u32) -> Result<Version> {
    let found = catalog::read(
        ports,
        owner,
        DefinitionKind::PromptVersions,
        &key(name, number),
    )
    .await?;
    found.ok_or_else(|| Error::NotFound(format!("prompt `{name}` has no version {number}")))
}

pub async fn latest(ports: &Ports, owner: Owner<'_>, name: &str) -> Result<Option<Version>> {
    let range = Range {
        descending: true,
        ..Range::under(&format!("{name}/"), 1)
    };
    Ok(scan(ports, owner, range).await?.pop())
}

/// Up to `limit` versions with numbers above `after`.
pub async fn page(
    ports: &Ports,
    owner: Owner<'_>,
    name: &str,
    after: u32,
    limit: u32,
) -> Result<Vec<Version>> {
    let range = Range {
        after: key(name, after),
        ..Range::under(&format!("{name}/"), limit)
    };
    scan(ports, owner, range).await
}

async fn scan(ports: &Ports, owner: Owner<'_>, range: Range) -> Result<Vec<Version>> {
    let found = ports
        .definitions
        .scan(owner, DefinitionKind::PromptVersions, range)
        .await?;
    found.iter().map(|(_, stored)| decode(stored)).collect()
}
