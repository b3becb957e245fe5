//! All that this library needs of the other components.

use async_trait::async_trait;
use whorl_ports::leases::Leases;
use whorl_ports::models::Stop;
use whorl_ports::{Models, System};
use whorl_types::Result;
use whorl_types::answers::Evidence;
use whorl_types::common::{Caller, Report, Source};
use whorl_types::documents::{Hit, Query, Receipt};
use whorl_types::guardrails::Stage;
use whorl_types::questions::{Ending, Question, Review, Reviewed};
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::routing::{Connection, Offer};
use whorl_types::settings::Settings;

use crate::owner::Owner;

/// One of each port.
#[derive(Clone, Copy)]
pub struct Ports {
    /// The operator's configuration.
    pub settings: &'static Settings,
    /// Clocks and randomness.
    pub system: &'static dyn System,
    /// The models, behind the guardrails and the budget.
    pub models: &'static dyn Models,
    /// Where the registry is kept.
    pub definitions: &'static dyn DefinitionStore,
    /// Where checkpoints are kept.
    pub checkpoints: &'static dyn CheckpointStore,
    /// Which request works on which run.
    pub leases: &'static dyn Leases,
    /// Whether a caller may still act.
    pub authority: &'static dyn Authority,
    /// The operator's tools.
    pub tools: &'static dyn ToolServers,
    /// The guardrails, for texts that pass no model.
    pub screening: &'static dyn Screening,
    /// The tenant's documents.
    pub documents: &'static dyn Documents,
}

/// The kinds of record in the registry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefinitionKind {
    /// An empty record for each prompt, by name.
    Prompts,
    /// By `name/number`.
    PromptVersions,
    /// By `name/label`.
    Labels,
    /// By `name@number/suite`.
    Trials,
    /// By name.
    Agents,
    /// By name.
    Workflows,
}

/// The registry's records, in the order of their keys.
#[async_trait(?Send)]
pub trait DefinitionStore {
    /// The value under a key.
    async fn get(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        key: &str,
    ) -> Result<Option<Vec<u8>>>;

    /// Keys with their values.
    async fn scan(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        range: Range,
    ) -> Result<Vec<(String, Vec<u8>)>>;

    /// Returns false if the condition fails.
    async fn put(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool>;

    /// Returns false if there was no such key.
    async fn remove(&self, owner: Owner<'_>, kind: DefinitionKind, key: &str) -> Result<bool>;

    /// Removes every key that starts with `prefix` and is longer.
    async fn remove_under(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        prefix: &str,
    ) -> Result<()>;
}

/// The kinds of checkpoint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckpointKind {
    /// That of a whole run, by its id.
    Run,
    /// That of one step of a workflow.
    Step,
}

/// A tenant's checkpoints.
#[async_trait(?Send)]
pub trait CheckpointStore {
    /// The value under a key, with what it was last written to rest on.
    async fn get(
        &self,
        tenant: &str,
        kind: CheckpointKind,
        key: &str,
    ) -> Result<Option<(Vec<u8>, Vec<Source>)>>;

    /// Returns false if the condition fails.
    async fn put(
        &self,
        tenant: &str,
        kind: CheckpointKind,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool>;

    /// Removes every step whose key starts with `steps_prefix`, and then the run.
    async fn remove(&self, tenant: &str, run: &str, steps_prefix: &str) -> Result<()>;

    /// The secret that seals this tenant's checkpoints, if the operator has set a data key.
    async fn sealing_key(&self, tenant: &str) -> Option<String>;
}

/// Whether work that was admitted earlier may go on.
#[async_trait(?Send)]
pub trait Authority {
    /// The caller under its tenant's present settings. Fails if its authority has ended.
    async fn renew(&self, caller: Caller) -> Result<Caller>;
}

/// The operator's HTTP tools and MCP servers.
#[async_trait(?Send)]
pub trait ToolServers {
    /// Opens a session, and lists the server's tools.
    async fn connect(&self, caller: Caller, server: &str) -> Result<(Connection, Vec<Offer>)>;

    /// Calls a tool once. Its failure is a text for the model, as its result is. The connection
    /// is another if the server had forgotten the one that was given.
    async fn call(
        &self,
        caller: Caller,
        connection: Connection,
        tool: &Offer,
        arguments: String,
    ) -> (Connection, Result<String, String>);

    /// Lets the server forget the session.
    async fn disconnect(&self, caller: Caller, connection: Connection);
}

/// The caller's guardrails.
#[async_trait(?Send)]
pub trait Screening {
    /// The text as it may be passed on. Fails if it may not.
    async fn pass(&self, caller: Caller, stage: Stage, text: String) -> Result<(String, Report)>;
}

/// Searching, adding to and answering from a tenant's documents.
#[async_trait(?Send)]
pub trait Documents {
    /// The best passages first.
    async fn search(&self, caller: Caller, query: Query) -> Result<(Vec<Hit>, Report)>;

    /// Stores a text as a memory of the caller's end user. The report says what was spent, even if
    /// the note itself was refused.
    async fn keep_note(
        &self,
        caller: Caller,
        namespace: &str,
        id: &str,
        text: String,
    ) -> Result<(Result<Receipt>, Report)>;

    /// Writes a checked answer, and hands each part of it to `on_text` as it is released. An error
    /// means that no model has begun to write.
    async fn answer(
        &self,
        caller: Caller,
        question: Question,
        stop: Stop,
        on_text: &mut dyn FnMut(String),
    ) -> Result<(Vec<Evidence>, Ending)>;

    /// Checks an answer that was written elsewhere, and gives what may be shown of it.
    async fn review(&self, caller: Caller, review: Review) -> Result<(Reviewed, Report)>;
}
