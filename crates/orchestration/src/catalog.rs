//! Finding a definition by name. A tenant inherits each of the operator's that it has none of its
//! own for.

use serde::de::{DeserializeOwned, IgnoredAny};
use whorl_definitions::registry::Kind;
use whorl_keyspace::decode;
use whorl_types::{Error, Result};

use crate::owner::Owner;
use crate::ports::{DefinitionKind, Ports};

/// The record that stands for a definition of this kind.
pub fn stored_as(kind: Kind) -> DefinitionKind {
    match kind {
        Kind::Prompt => DefinitionKind::Prompts,
        Kind::Agent => DefinitionKind::Agents,
        Kind::Workflow => DefinitionKind::Workflows,
    }
}

/// One record of one owner.
pub async fn read<T: DeserializeOwned>(
    ports: &Ports,
    owner: Owner<'_>,
    kind: DefinitionKind,
    key: &str,
) -> Result<Option<T>> {
    let stored = ports.definitions.get(owner, kind, key).await?;
    stored.as_deref().map(decode).transpose()
}

/// The definition that `asker` knows by this name, and whose it is.
pub async fn find<'a, T: DeserializeOwned>(
    ports: &Ports,
    asker: Owner<'a>,
    kind: Kind,
    name: &str,
) -> Result<(T, Owner<'a>)> {
    for owner in asker.search_order() {
        if let Some(found) = read(ports, owner, stored_as(kind), name).await? {
            return Ok((found, owner));
        }
    }

    let noun = match kind {
        Kind::Prompt => "prompt",
        Kind::Agent => "agent",
        Kind::Workflow => "workflow",
    };
    Err(Error::NotFound(format!("there is no {noun} `{name:.100}`")))
}

/// Whose definition `asker` knows by this name.
pub async fn owner_of<'a>(
    ports: &Ports,
    asker: Owner<'a>,
    kind: Kind,
    name: &str,
) -> Result<Owner<'a>> {
    let (IgnoredAny, owner) = find(ports, asker, kind, name).await?;
    Ok(owner)
}

/// Fails unless the definition is the asker's own, and so the asker's to change.
pub async fn require_own(ports: &Ports, asker: Owner<'_>, kind: Kind, name: &str) -> Result<()> {
    if owner_of(ports, asker, kind, name).await? == asker {
        return Ok(());
    }
    let refusal = format!("`{name}` is inherited, and only the operator can change it");
    Err(Error::Forbidden(refusal))
}
