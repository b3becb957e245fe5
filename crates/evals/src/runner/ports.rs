//! All that the runner needs of the other components.

use async_trait::async_trait;
use whorl_definitions::agent::Agent;
use whorl_definitions::json::{Json, JsonSchema};
use whorl_definitions::order::Order;
use whorl_definitions::reference::Reference;
use whorl_definitions::registry::Rendered;
use whorl_definitions::state::Ending;
use whorl_definitions::trial::Trial;
use whorl_ports::leases::Leases;
use whorl_ports::{Models, System};
use whorl_types::Result;
use whorl_types::answers::Evidence;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Hit, Query};
use whorl_types::questions::{self, Question};
use whorl_types::records::{Entry, Range};
use whorl_types::settings::Settings;

/// One of each port.
#[derive(Clone, Copy)]
pub struct Ports {
    /// The operator's configuration.
    pub settings: &'static Settings,
    /// Clocks and randomness.
    pub system: &'static dyn System,
    /// The models, behind the guardrails and the budget.
    pub models: &'static dyn Models,
    /// Where runs are kept.
    pub runs: &'static dyn RunStore,
    /// Which request works on which run.
    pub leases: &'static dyn Leases,
    /// Whether a caller may still act.
    pub authority: &'static dyn Authority,
    /// The tenant's documents.
    pub documents: &'static dyn Documents,
    /// The tenant's prompts, agents and workflows.
    pub agents: &'static dyn Agents,
}

/// The kinds of record that a run has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordKind {
    /// Its report without its cases, by its id.
    Report,
    /// Its plan, by its id; and each attempt, by `id/number`.
    Part,
    /// An attempt with its texts, by `id/number`, where those rest on documents or an end user.
    Answer,
}

/// A tenant's runs, in the order of their keys.
#[async_trait(?Send)]
pub trait RunStore {
    /// One result for each key.
    async fn get(
        &self,
        tenant: &str,
        kind: RecordKind,
        keys: Vec<String>,
    ) -> Result<Vec<Option<Vec<u8>>>>;

    /// Keys with their values.
    async fn scan(
        &self,
        tenant: &str,
        kind: RecordKind,
        range: Range,
    ) -> Result<Vec<(String, Vec<u8>)>>;

    /// Replaces what the key holds.
    async fn put(&self, tenant: &str, kind: RecordKind, entry: Entry) -> Result<()>;

    /// Removes every record of a run.
    async fn remove(&self, tenant: &str, run: &str) -> Result<()>;
}

/// Whether work that was admitted earlier may go on.
#[async_trait(?Send)]
pub trait Authority {
    /// The caller under its tenant's present settings. Fails if its authority has ended.
    async fn renew(&self, caller: Caller) -> Result<Caller>;
}

/// An answer from documents, read to its end.
pub struct Answer {
    /// All that was released.
    pub text: String,
    /// What the model was shown.
    pub evidence: Vec<Evidence>,
    /// Its verdicts and its cost.
    pub ending: questions::Ending,
}

/// Searching and answering from a tenant's documents.
#[async_trait(?Send)]
pub trait Documents {
    /// The best passages first.
    async fn search(&self, caller: Caller, query: Query) -> Result<(Vec<Hit>, Report)>;

    /// An error means that no model has begun to write.
    async fn answer(&self, caller: Caller, question: Question) -> Result<Answer>;
}

/// The registry, which this can read and tell of trials, and the runs of what it holds.
#[async_trait(?Send)]
pub trait Agents {
    /// Follows a reference to one version of a prompt, and fills in its variables.
    async fn render(&self, tenant: &str, reference: Reference) -> Result<Rendered>;

    /// The stored agent of this name.
    async fn find_agent(&self, tenant: &str, name: &str) -> Result<Agent>;

    /// Runs an agent or a workflow to its end. An error means that nothing has been called.
    async fn run(&self, caller: Caller, order: Order) -> Result<Ending>;

    /// Tells the registry what a run has shown of a prompt.
    async fn note_trial(&self, caller: Caller, trial: Trial) -> Result<()>;

    /// Why a value does not fit a schema, if it does not. Fails if the schema cannot be used.
    async fn misfit(&self, schema: JsonSchema, value: Json) -> Result<Option<String>>;
}
