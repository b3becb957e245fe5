//! Requests that start or resume a run.

use serde::Deserialize;

use crate::agent::Agent;
use crate::json::{Json, Values};
use crate::workflow::WorkflowChoice;

/// What to run.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// An agent, with its input.
    Agent(Agent),
    /// A workflow, with its inputs.
    Workflow(WorkflowOrder),
    /// The rest of a stored run.
    Resume(Resumption),
}

/// A request to run a workflow.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkflowOrder {
    /// Which workflow.
    pub workflow: WorkflowChoice,
    /// The values of its inputs.
    #[serde(default)]
    pub inputs: Values,
    /// An id of the client's choice, with which the same request resumes the run.
    pub run_id: Option<String>,
}

/// A request to go on with a stored run.
#[derive(Clone, Debug, PartialEq)]
pub struct Resumption {
    /// Which run.
    pub run_id: String,
    /// One for each call of a client's tool that the run waits for.
    pub results: Vec<ClientResult>,
}

/// What a client's own tool has returned.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientResult {
    /// The id of the call.
    pub id: String,
    /// What the model is told.
    pub output: Json,
    /// Whether the tool has failed.
    #[serde(default)]
    pub is_error: bool,
}
