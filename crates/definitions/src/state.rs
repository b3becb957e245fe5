//! Where a run stands, as its client is told. Every text here has passed the guardrails.

use serde::{Deserialize, Serialize};
use whorl_types::Error;
use whorl_types::answers::Status;
use whorl_types::common::Report;

use crate::json::Json;

/// How one request's work on a run has ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    /// The run, if it is complete or waits for its client.
    pub result: Result<RunState, Error>,
    /// Whether it has read a sensitive or scoped document.
    pub is_private: bool,
    /// The tag of an agent's prompt.
    pub prompt: Option<String>,
    /// What this request has cost, and what the run rests on.
    pub report: Report,
}

/// A run of an agent or a workflow.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunState {
    /// Whether it can go on.
    pub status: RunStatus,
    /// What it has done.
    #[serde(flatten)]
    pub work: WorkState,
    /// Why it can never go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Whether a run can go on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// It is under way, or was cut off and can be resumed.
    Unfinished,
    /// It waits for the results of its client's tools.
    RequiresAction,
    /// It has its output.
    Completed,
    /// It has failed in a way that resuming would not mend.
    Failed,
}

/// What a run has done so far.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum WorkState {
    /// The work of an agent.
    Agent(AgentState),
    /// The work of a workflow.
    Workflow(WorkflowState),
}

/// The work of an agent.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AgentState {
    /// The model's last text, once it calls no more tools.
    pub answer: Option<String>,
    /// The answer, parsed if a format was asked for. It is null until there is one.
    pub output: Json,
    /// The calls that wait for the client.
    pub tool_calls: Vec<ToolCall>,
    /// One for each model call.
    pub steps: Vec<ModelStep>,
    /// The model that it calls.
    pub model: String,
    /// Present once a checked agent has answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<AnswerCheck>,
}

/// The verdicts on an agent's answer, as `/v1/generate` gives them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct AnswerCheck {
    /// The verdicts, summed up.
    pub status: Status,
    /// Each claim that is shown, with its verdict.
    pub claims: Json,
    /// How many further claims the policy has kept back.
    pub withheld: u32,
    /// The answer with the markers that its verdicts give.
    pub cited_answer: String,
    /// The passages that the agent has found.
    pub evidence: Json,
    /// The id of each document that a supported claim quotes.
    pub sources: Vec<String>,
    /// Why one of its claims has no verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checker_failure: Option<String>,
}

/// One model call of an agent.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct ModelStep {
    /// What the model wrote.
    pub text: String,
    /// Why it stopped, as OpenAI's chat API names it.
    pub finish_reason: String,
    /// The tools that it asked for.
    pub tool_calls: Vec<ToolCall>,
}

/// A model's request for a tool.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct ToolCall {
    /// The provider's id for the call.
    pub id: String,
    /// The tool, as the model named it.
    pub name: String,
    /// A string if the model's text was not JSON.
    pub arguments: Json,
    /// Absent until the call has ended.
    pub outcome: Option<ToolOutcome>,
    /// The result or the failure, once the call has ended.
    pub output: Option<String>,
}

/// How a call of a tool has ended.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolOutcome {
    /// The tool gave a result.
    Ok,
    /// The tool was called, and failed.
    Failed,
    /// The tool was not called, because the call was not valid.
    Refused,
    /// The run was cut off during the call, which may or may not have had its effect.
    Unknown,
}

impl ToolOutcome {
    /// Its name in traces, which is the same as in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
        }
    }
}

/// The work of a workflow.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkflowState {
    /// The workflow's name, if it has one.
    pub workflow: Option<String>,
    /// Absent until every step is done.
    pub output: Option<Json>,
    /// One for each step, in the order of the definition.
    pub steps: Vec<StepState>,
}

/// One step of a workflow.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepState {
    /// How far it has come.
    #[serde(flatten)]
    pub status: StepStatus,
    /// Its id in the definition.
    pub id: String,
}

/// How far a step of a workflow has come.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum StepStatus {
    /// Nothing of it is stored yet.
    Waiting,
    /// Its agent has begun.
    Unfinished(StepUnderway),
    /// It is done, and will not run again.
    Completed(StepResult),
}

/// An agent in a workflow that has not answered yet.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepUnderway {
    /// One for each model call so far.
    pub steps: Vec<ModelStep>,
}

/// What a step of a workflow has given. It is stored without a tag, so the case with the fewest
/// fields must stay last.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum StepResult {
    /// Of an `ai` or `agent` step.
    Agent(AgentResult),
    /// Of a `generate` step.
    Generate(GenerateResult),
    /// Of a `memory` step.
    Memory(MemoryResult),
}

/// What an `ai` or `agent` step has given.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct AgentResult {
    /// The answer, parsed if a format was asked for.
    pub output: Json,
    /// One for each model call.
    pub steps: Vec<ModelStep>,
    /// The tag of its prompt.
    pub prompt: Option<String>,
    /// Present if its answer was checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<AnswerCheck>,
}

/// What a `generate` step has given.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct GenerateResult {
    /// The checked answer.
    pub output: String,
    /// The verdicts on its claims, summed up.
    pub verification: Status,
    /// The id of the document of each passage of evidence.
    pub sources: Vec<String>,
}

/// What a `memory` step has given.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct MemoryResult {
    /// The passages, or the id of the note. It is null if a guardrail has withheld them.
    pub output: Json,
}

impl StepResult {
    /// The step's output, whatever its kind.
    pub fn output(&self) -> Json {
        match self {
            Self::Agent(AgentResult { output, .. }) | Self::Memory(MemoryResult { output }) => {
                output.clone()
            }
            Self::Generate(result) => serde_json::Value::from(result.output.as_str()).into(),
        }
    }
}

impl WorkState {
    /// The run's output, if it has one.
    pub fn output(&self) -> Option<&Json> {
        match self {
            Self::Agent(agent) => Some(&agent.output),
            Self::Workflow(workflow) => workflow.output.as_ref(),
        }
    }

    /// Every model call of the run's agents.
    pub fn model_steps(&self) -> Vec<&ModelStep> {
        match self {
            Self::Agent(agent) => agent.steps.iter().collect(),
            Self::Workflow(workflow) => workflow
                .steps
                .iter()
                .flat_map(|step| step.status.model_steps())
                .collect(),
        }
    }
}

impl StepStatus {
    fn model_steps(&self) -> &[ModelStep] {
        match self {
            Self::Unfinished(underway) => &underway.steps,
            Self::Completed(StepResult::Agent(result)) => &result.steps,
            Self::Waiting | Self::Completed(StepResult::Generate(_) | StepResult::Memory(_)) => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_result_of_each_kind_of_step_is_shown_whole_with_its_id_and_status() {
        let call = json!({"id": "c", "name": "f", "arguments": {}, "outcome": "ok", "output": "x"});
        let step = json!({"text": "", "finish_reason": "tool_calls", "tool_calls": [call]});
        for mut stored in [
            json!({"output": {"a": 1}, "steps": [step], "prompt": null}),
            json!({"output": "Yes.", "verification": "partly_supported", "sources": ["a"]}),
            json!({"output": null}),
        ] {
            let status = StepStatus::Completed(serde_json::from_value(stored.clone()).unwrap());
            stored["id"] = json!("a");
            stored["status"] = json!("completed");
            assert_eq!(
                json!(StepState {
                    status,
                    id: "a".into()
                }),
                stored
            );
        }
    }
}
