//! Prompts, agents and workflows by name.

use std::collections::BTreeMap;

use whorl_definitions::agent::Agent;
use whorl_definitions::json::Json;
use whorl_definitions::label::{Label, LabelChange};
use whorl_definitions::prompt::Prompt;
use whorl_definitions::reference::Reference;
use whorl_definitions::registry::{Content, Definition, Kind, Listing, Rendered, Version};
use whorl_definitions::require;
use whorl_definitions::trial::Trial;
use whorl_keyspace::decode;
use whorl_types::Result;
use whorl_types::common::Caller;
use whorl_types::records::{Condition, Entry, Range};

use crate::catalog::{self, stored_as};
use crate::owner::{Author, Owner};
use crate::ports::Ports;
use crate::preflight;
use crate::prompts::{self, labels, trials, versions};

/// Prompts, agents and workflows by name. A tenant inherits each of the operator's that it has none
/// of its own for, and cannot change those.
pub struct Registry(Ports);

impl Registry {
    /// The registry that these ports reach.
    pub fn new(ports: Ports) -> Self {
        Self(ports)
    }

    /// Checks an agent or a workflow, and replaces any of the same name. What is stored is
    /// `as_written`, the document that it was read from, so that its author gets it back unchanged.
    pub async fn save(
        &self,
        author: Author<'_>,
        name: &str,
        definition: &Definition,
        as_written: Json,
    ) -> Result<Listing> {
        let owner = author.owner();
        let kind = match definition {
            Definition::Agent(agent) => {
                require_name(agent.name.as_deref(), name)?;
                agent.check_definition()?;
                preflight::check_agent(&self.0, owner, agent).await?;
                Kind::Agent
            }
            Definition::Workflow(workflow) => {
                require_name(workflow.name.as_deref(), name)?;
                preflight::check_workflow(&self.0, owner, workflow).await?;
                Kind::Workflow
            }
        };

        let entry = author.sign(Entry::json(name, &as_written));
        self.0
            .definitions
            .put(owner, stored_as(kind), entry, Condition::Always)
            .await?;
        Ok(Listing {
            name: name.to_owned(),
            is_inherited: false,
            content: Content::AsWritten(as_written),
        })
    }

    /// What `asker` knows by this name.
    pub async fn get(&self, asker: Owner<'_>, kind: Kind, name: &str) -> Result<Listing> {
        let (stored, owner) = catalog::find(&self.0, asker, kind, name).await?;
        self.listing(asker, owner, kind, name.to_owned(), stored)
            .await
    }

    /// Up to `limit` of those that `asker` sees, with names above `after`.
    pub async fn browse(
        &self,
        asker: Owner<'_>,
        kind: Kind,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Listing>> {
        let mut visible = BTreeMap::new();
        for owner in asker.search_order() {
            let range = Range::after(after, limit);
            for (name, stored) in self
                .0
                .definitions
                .scan(owner, stored_as(kind), range)
                .await?
            {
                visible.entry(name).or_insert((owner, stored));
            }
        }

        let mut page = Vec::new();
        for (name, (owner, stored)) in visible.into_iter().take(limit as usize) {
            page.push(
                self.listing(asker, owner, kind, name, decode(&stored)?)
                    .await?,
            );
        }
        Ok(page)
    }

    async fn listing(
        &self,
        asker: Owner<'_>,
        owner: Owner<'_>,
        kind: Kind,
        name: String,
        stored: Json,
    ) -> Result<Listing> {
        let content = match kind {
            Kind::Prompt => Content::Prompt(prompts::summary(&self.0, owner, &name).await?),
            Kind::Agent | Kind::Workflow => Content::AsWritten(stored),
        };
        Ok(Listing {
            name,
            is_inherited: asker != owner,
            content,
        })
    }

    /// Removes a definition. A prompt goes with its versions, labels and trials.
    pub async fn remove(&self, owner: Owner<'_>, kind: Kind, name: &str) -> Result<()> {
        catalog::require_own(&self.0, owner, kind, name).await?;
        if kind == Kind::Prompt {
            prompts::remove_parts(&self.0, owner, name).await?;
        }
        self.0
            .definitions
            .remove(owner, stored_as(kind), name)
            .await?;
        Ok(())
    }

    /// Adds a version to a prompt. Without a number it becomes the next, unless the latest says the
    /// same.
    pub async fn add_version(
        &self,
        author: Author<'_>,
        name: &str,
        prompt: Prompt,
    ) -> Result<Version> {
        require_name(prompt.name.as_deref(), name)?;
        prompt.check()?;
        preflight::check_answering_model(&self.0, prompt.model.as_deref())?;
        versions::add(&self.0, author, name, prompt).await
    }

    /// Up to `limit` versions of a prompt, with numbers above `after`.
    pub async fn versions(
        &self,
        asker: Owner<'_>,
        name: &str,
        after: u32,
        limit: u32,
    ) -> Result<Vec<Version>> {
        let owner = catalog::owner_of(&self.0, asker, Kind::Prompt, name).await?;
        versions::page(&self.0, owner, name, after, limit).await
    }

    /// Sets a label's version, its requirement, or both.
    pub async fn set_label(
        &self,
        author: Author<'_>,
        name: &str,
        label: &str,
        change: LabelChange,
    ) -> Result<Label> {
        catalog::require_own(&self.0, author.owner(), Kind::Prompt, name).await?;
        labels::set(&self.0, author, name, label, change).await
    }

    /// Returns a label to the version that it had before its current one. Fails with `conflict` if
    /// that is not `current`.
    pub async fn roll_back(
        &self,
        author: Author<'_>,
        name: &str,
        label: &str,
        current: Option<u32>,
    ) -> Result<Label> {
        catalog::require_own(&self.0, author.owner(), Kind::Prompt, name).await?;
        labels::roll_back(&self.0, author, name, label, current).await
    }

    /// Removes a label with its history.
    pub async fn remove_label(&self, owner: Owner<'_>, name: &str, label: &str) -> Result<()> {
        catalog::require_own(&self.0, owner, Kind::Prompt, name).await?;
        labels::remove(&self.0, owner, name, label).await
    }

    /// Follows a reference to one version of a prompt, and fills in its variables.
    pub async fn render(&self, asker: Owner<'_>, reference: &Reference) -> Result<Rendered> {
        prompts::render(&self.0, asker, reference).await
    }

    /// The stored agent that `asker` knows by this name.
    pub async fn find_agent(&self, asker: Owner<'_>, name: &str) -> Result<Agent> {
        let (agent, _) = catalog::find(&self.0, asker, Kind::Agent, name).await?;
        Ok(agent)
    }

    /// Replaces the last trial of that suite and version. Only the operator's runs count for the
    /// operator's prompts.
    pub async fn note_trial(&self, caller: &Caller, trial: Trial) -> Result<()> {
        trials::note(&self.0, caller, trial).await
    }
}

fn require_name(own: Option<&str>, name: &str) -> Result<()> {
    require!(
        own.is_none_or(|own| own == name),
        "`name` differs from the one in the path"
    );
    Ok(())
}
