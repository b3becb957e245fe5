//! What a run tells its client while it works.

use serde::Serialize;

use crate::json::Json;
use crate::state::ToolOutcome;

/// One event. It writes as the data of a server-sent event, whose name is [`EventKind::name`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    /// What has happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// The step of a workflow in which it has happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_step: Option<String>,
}

/// What can happen in a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum EventKind {
    /// The model has written more of its answer.
    Text(Delta),
    /// The model has shown more of its reasoning.
    Reasoning(Delta),
    /// The model has written more of a call's arguments.
    ToolArguments(ArgumentsDelta),
    /// The model has asked for a tool.
    ToolCall(CallBegun),
    /// A call of a tool has ended.
    ToolResult(CallEnded),
    /// What the model has sent in this step is void, and it is asked again.
    Retry(Retry),
    /// A step of a workflow has begun.
    StepStarted,
    /// A step of a workflow is done.
    StepFinished(StepOutput),
}

impl EventKind {
    /// The name of the server-sent event.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Text(_) => "text",
            Self::Reasoning(_) => "reasoning",
            Self::ToolArguments(_) => "tool_arguments",
            Self::ToolCall(_) => "tool_call",
            Self::ToolResult(_) => "tool_result",
            Self::Retry(_) => "retry",
            Self::StepStarted => "step_started",
            Self::StepFinished(_) => "step_finished",
        }
    }
}

/// A piece of a model's text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Delta {
    /// The model call, counted from 1.
    pub step: u32,
    /// The piece.
    pub text: String,
}

/// A piece of the arguments of a call.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ArgumentsDelta {
    /// The model call, counted from 1.
    pub step: u32,
    /// The id of the tool's call, if the provider has given it yet.
    pub id: Option<String>,
    /// The tool's name, if the provider has given it yet.
    pub name: Option<String>,
    /// The piece, which is not JSON by itself.
    pub text: String,
}

/// A whole request for a tool.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CallBegun {
    /// The model call, counted from 1.
    pub step: u32,
    /// The id of the tool's call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// A string if the model's text was not JSON.
    pub arguments: Json,
}

/// The end of a call of a tool.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CallEnded {
    /// The model call that asked for it, counted from 1.
    pub step: u32,
    /// The id of the tool's call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// How it ended.
    pub outcome: ToolOutcome,
    /// What the guardrails let the client see of the result or the failure.
    pub output: String,
}

/// Why a model is asked again.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Retry {
    /// The model call, counted from 1.
    pub step: u32,
    /// What was wrong with it.
    pub reason: String,
}

/// What a step of a workflow has given.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepOutput {
    /// What the guardrails let the client see of it.
    pub output: Json,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_events_data_is_one_flat_object() {
        let started = Event {
            kind: EventKind::StepStarted,
            workflow_step: Some("a".into()),
        };
        assert_eq!(json!(started), json!({"workflow_step": "a"}));

        let kind = EventKind::Text(Delta {
            step: 1,
            text: "Hi".into(),
        });
        assert_eq!(
            json!(Event {
                kind,
                workflow_step: None
            }),
            json!({"step": 1, "text": "Hi"})
        );
    }
}
