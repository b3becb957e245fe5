//! Prompts, agents and workflows by name. A tenant inherits each of the operator's that it has none of its own for.

mod labels;
pub mod prompts;
mod trials;

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use whorl_definitions::agent::Agent;
use whorl_definitions::reference::Reference;
use whorl_definitions::workflow::Workflow;
use whorl_definitions::{from_json, require};
use whorl_records::{self as records, Condition, Drawer, Entry, Range};
use whorl_types::Error;
use whorl_types::common::Caller;

use crate::bindings::exports::whorl::agents::registry::{self, Kind, Rendered};
use crate::{Agents, Result, agent, workflow};

/// A tenant, or else the operator.
pub type Owner<'a> = Option<&'a str>;

/// Who makes a change: a tenant's caller, or else the operator.
#[derive(Clone, Copy)]
pub struct Author<'a>(Option<&'a Caller>);

impl<'a> Author<'a> {
    fn owner(self) -> Owner<'a> {
        self.0.map(|caller| caller.tenant.as_str())
    }

    /// Nothing for the admin token.
    fn key_id(self) -> Option<String> {
        self.0?.key_id.clone()
    }

    fn entry(self, key: &str, value: &impl Serialize) -> Entry {
        self.0.into_iter().fold(Entry::json(key, value), Entry::by)
    }

    /// For what a tenant must be able to do even when its storage is full.
    fn entry_past_limit(self, key: &str, value: &impl Serialize) -> Entry {
        self.0.into_iter().fold(Entry::json(key, value), Entry::past_limit_by)
    }
}

fn drawer(owner: Owner, kind: records::Kind) -> Drawer {
    Drawer { tenant: owner.map(str::to_owned), kind }
}

impl Kind {
    fn stored_as(self) -> (records::Kind, &'static str) {
        match self {
            Self::Prompt => (records::Kind::Prompts, "prompt"),
            Self::Agent => (records::Kind::Agents, "agent"),
            Self::Workflow => (records::Kind::Workflows, "workflow"),
        }
    }
}

/// With whose it is.
pub async fn find<'a, T: DeserializeOwned>(asker: Owner<'a>, kind: Kind, name: &str) -> Result<(T, Owner<'a>)> {
    let (stored_as, noun) = kind.stored_as();
    for owner in asker.map(Some).into_iter().chain([None]) {
        if let Some(found) = drawer(owner, stored_as).read(name).await? {
            return Ok((found, owner));
        }
    }
    Err(Error::NotFound(format!("there is no {noun} `{name:.100}`")))
}

async fn show(asker: Owner<'_>, owner: Owner<'_>, kind: Kind, name: &str, stored: Value) -> Result<String> {
    let mut shown = if kind == Kind::Prompt { prompts::summary(owner, name).await? } else { without_nulls(stored) };
    let own = [("id", json!(name)), ("name", json!(name)), ("inherited", json!(asker != owner))];
    shown.as_object_mut().into_iter().for_each(|fields| fields.extend(own.clone().map(|(key, it)| (key.into(), it))));
    Ok(shown.to_string())
}

fn without_nulls(mut definition: Value) -> Value {
    if let Some(fields) = definition.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    definition
}

impl registry::Guest for Agents {
    async fn save(caller: Option<Caller>, kind: Kind, name: String, definition: String) -> Result<String> {
        let author = Author(caller.as_ref());
        let (owner, json) = (author.owner(), from_json::<Value>(&definition)?);
        require!(
            json.get("name").is_none_or(|own| own.is_null() || *own == *name),
            "`name` differs from the one in the path"
        );
        match kind {
            Kind::Prompt => return Ok(prompts::add(author, &name, from_json(&definition)?).await?.to_string()),
            Kind::Agent => {
                let agent: Agent = from_json(&definition)?;
                agent.check_definition()?;
                agent::check(&agent, owner).await?;
            }
            Kind::Workflow => workflow::check(&from_json::<Workflow>(&definition)?, owner).await?,
        }
        records::put(drawer(owner, kind.stored_as().0), author.entry(&name, &json), Condition::Always).await?;
        show(owner, owner, kind, &name, json).await
    }

    async fn get(asker: Option<String>, kind: Kind, name: String) -> Result<String> {
        let (stored, owner) = find(asker.as_deref(), kind, &name).await?;
        show(asker.as_deref(), owner, kind, &name, stored).await
    }

    async fn browse(asker: Option<String>, kind: Kind, after: String, limit: u32) -> Result<Vec<String>> {
        let (asker, mut all, mut shown) = (asker.as_deref(), BTreeMap::new(), Vec::new());
        for owner in [None].into_iter().chain(asker.map(Some)) {
            let page = records::scan(drawer(owner, kind.stored_as().0), Range::after(&after, limit)).await?;
            all.extend(page.into_iter().map(|(name, stored)| (name, (owner, stored))));
        }
        for (name, (owner, stored)) in all.into_iter().take(limit as usize) {
            shown.push(show(asker, owner, kind, &name, records::decode(&stored)?).await?);
        }
        Ok(shown)
    }

    async fn remove(asker: Option<String>, kind: Kind, name: String) -> Result<()> {
        let owner = own(asker.as_deref(), kind, &name).await?;
        if kind == Kind::Prompt {
            prompts::remove_parts(owner, &name).await?;
        }
        records::remove(drawer(owner, kind.stored_as().0), name).await.map(drop)
    }

    async fn versions(asker: Option<String>, name: String, after: u32, limit: u32) -> Result<Vec<String>> {
        let (_, owner) = find::<Value>(asker.as_deref(), Kind::Prompt, &name).await?;
        Ok(prompts::versions(owner, &name, after, limit).await?.iter().map(|it| it.show().to_string()).collect())
    }

    async fn set_label(caller: Option<Caller>, name: String, label: String, change: String) -> Result<String> {
        let author = Author(caller.as_ref());
        own(author.owner(), Kind::Prompt, &name).await?;
        Ok(labels::set(author, &name, &label, from_json(&change)?).await?.to_string())
    }

    async fn roll_back(caller: Option<Caller>, name: String, label: String) -> Result<String> {
        let author = Author(caller.as_ref());
        own(author.owner(), Kind::Prompt, &name).await?;
        Ok(labels::roll_back(author, &name, &label).await?.to_string())
    }

    async fn remove_label(asker: Option<String>, name: String, label: String) -> Result<()> {
        labels::remove(own(asker.as_deref(), Kind::Prompt, &name).await?, &name, &label).await
    }

    async fn render(asker: Option<String>, reference: String) -> Result<Rendered> {
        let reference = Reference::read(from_json(&reference)?).map_err(|invalid| invalid.within("`prompt`"))?;
        prompts::render(asker.as_deref(), &reference).await
    }
}

/// Fails unless it is the asker's own.
async fn own<'a>(asker: Owner<'a>, kind: Kind, name: &str) -> Result<Owner<'a>> {
    match find::<Value>(asker, kind, name).await? {
        (_, owner) if owner == asker => Ok(owner),
        _ => Err(Error::Forbidden(format!("`{name}` is inherited, and only the operator can change it"))),
    }
}
