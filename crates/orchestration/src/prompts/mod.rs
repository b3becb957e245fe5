//! Prompts: their versions, the labels that point to those, and the trials that let a label move.

pub mod labels;
pub mod trials;
pub mod versions;

use whorl_definitions::reference::{Pin, Reference};
use whorl_definitions::registry::{Kind, PromptSummary, Rendered, Version};
use whorl_types::{Error, Result};

use crate::catalog;
use crate::owner::Owner;
use crate::ports::{DefinitionKind, Ports};

/// Follows a reference to one version, and fills in its variables.
pub async fn render(ports: &Ports, asker: Owner<'_>, reference: &Reference) -> Result<Rendered> {
    let name = &reference.name;
    let (pin, arm) = reference.choose()?;
    let owner = catalog::owner_of(ports, asker, Kind::Prompt, name).await?;

    let Version { number, prompt, .. } = match pin {
        Pin::Latest => versions::latest(ports, owner, name)
            .await?
            .ok_or_else(|| Error::NotFound(format!("there is no prompt `{name}`")))?,
        Pin::Version(number) => versions::get(ports, owner, name, number).await?,
        Pin::Label(label) => {
            let number = labels::version_of(ports, owner, name, &label).await?;
            versions::get(ports, owner, name, number).await?
        }
    };

    let text = prompt.render(&reference.variables);
    Ok(Rendered {
        name: name.clone(),
        version: number,
        arm,
        role: prompt.role,
        text: text.map_err(|invalid| invalid.within(&format!("prompt `{name}@{number}`")))?,
        model: prompt.model,
        temperature: prompt.temperature,
        max_tokens: prompt.max_tokens,
    })
}

pub async fn summary(ports: &Ports, owner: Owner<'_>, name: &str) -> Result<PromptSummary> {
    Ok(PromptSummary {
        latest: versions::latest(ports, owner, name)
            .await?
            .map(|latest| latest.number),
        labels: labels::all(ports, owner, name).await?,
    })
}

/// Removes all of a prompt but its own record, which goes last so that a removal that fails can be
/// asked for again.
pub async fn remove_parts(ports: &Ports, owner: Owner<'_>, name: &str) -> Result<()> {
    let store = ports.definitions;
    store
        .remove_under(owner, DefinitionKind::Labels, &format!("{name}/"))
        .await?;
    store
        .remove_under(owner, DefinitionKind::Trials, &format!("{name}@"))
        .await?;
    store
        .remove_under(owner, DefinitionKind::PromptVersions, &format!("{name}/"))
        .await
}
