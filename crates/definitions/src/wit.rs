//! The types of the WIT interfaces `whorl:types/definitions` and `whorl:types/runs`.
//!
//! A component's bindings are pointed here in place of generated types, so a value crosses with no
//! conversion. That is why the fields of these types are public, and why a map is a list of pairs.

pub use crate::agent::{Agent, ClientTool, Tool};
pub use crate::event::{
    ArgumentsDelta, CallBegun, CallEnded, Delta, Event, EventKind, Retry, StepOutput,
};
pub use crate::json::{ChatJson, Json, JsonSchema, Values};
pub use crate::label::{
    Label, LabelAction, LabelChange, LabelEvent, Requirement, RequirementChange,
};
pub use crate::order::{ClientResult, Order, Resumption, WorkflowOrder};
pub use crate::prompt::{Prompt, Role};
pub use crate::reference::{Arm, Reference, WrittenReference};
pub use crate::registry::{Content, Definition, Kind, Listing, PromptSummary, Rendered, Version};
pub use crate::state::{
    AgentResult, AgentState, AnswerCheck, Ending, GenerateResult, MemoryResult, ModelStep,
    RunState, RunStatus, StepResult, StepState, StepStatus, StepUnderway, ToolCall, ToolOutcome,
    WorkState, WorkflowState,
};
pub use crate::trial::{Setup, Trial};
pub use crate::variables::{Variable, VariableType, Variables};
pub use crate::workflow::{Action, GenerateStep, MemoryStep, Step, Workflow, WorkflowChoice};
