//! An agent, and what one run adds to it.

use serde::{Deserialize, Deserializer, Serialize};
use whorl_types::common::{Checker, Policy};

use crate::checks::{check_namespaces, check_sampling};
use crate::invalid::{Result, require};
use crate::json::{ChatJson, JsonSchema, Values, name_or_definition};
use crate::reference::{Reference, WrittenReference};

/// The built-in tool that searches an agent's namespace.
pub const MEMORY_SEARCH: &str = "memory_search";
/// The built-in tool that keeps a note in an agent's namespace.
pub const MEMORY_STORE: &str = "memory_store";
/// How many tools a model may be offered.
pub const MOST_TOOLS: usize = 128;

const MOST_STEPS: u32 = 100;
const MOST_RETRIES: u32 = 10;

/// A model with its instructions and tools. Every field is optional, since a run may give only
/// those in which it differs from a stored agent.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Agent {
    /// Its name in the registry.
    pub name: Option<String>,
    /// A note for people.
    pub description: Option<String>,
    /// The system message.
    pub instructions: Option<String>,
    /// A prompt of the registry, in place of `instructions`.
    pub prompt: Option<WrittenReference>,
    /// The model to call, by default the prompt's or else the configuration's.
    pub model: Option<String>,
    /// What the model may call.
    pub tools: Option<Vec<Tool>>,
    /// Where it searches and keeps notes.
    pub namespace: Option<String>,
    /// Where it searches besides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<Vec<String>>,
    /// See [`Agent::is_grounded`].
    pub grounded: Option<bool>,
    /// See [`Agent::max_steps`].
    pub max_steps: Option<u32>,
    /// See [`Agent::step_retries`].
    pub step_retries: Option<u32>,
    /// The most that a run may cost, in picodollars.
    #[serde(with = "crate::dollars")]
    pub max_usd: Option<u64>,
    /// The temperature of each call, by default the prompt's.
    pub temperature: Option<f64>,
    /// The output limit of each call, by default the prompt's.
    pub max_tokens: Option<u32>,
    /// The form that the answer must have.
    pub response_format: Option<ChatJson>,
    /// What decides the claims of its answer. See [`Agent::is_checked`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checker: Option<Checker>,
    /// What happens to an answer that is not all supported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,

    /// The stored agent whose fields the others override.
    pub agent: Option<String>,
    /// The user's message: a text, or a list of content parts.
    pub input: Option<ChatJson>,
    /// The messages before `input`.
    pub history: Option<Vec<ChatJson>>,
    /// Values for the prompt, which win over those in its reference.
    pub variables: Option<Values>,
    /// The unit of the prompt's experiment, which wins over that in its reference.
    pub unit: Option<String>,
}

/// One item of an agent's `tools`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Tool {
    /// A built-in tool, an HTTP tool, an MCP server, or `server.tool`.
    Named(String),
    /// A tool that the client runs itself, while the run waits.
    Client(ClientTool),
}

/// What a model is told of a client's tool.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ClientTool {
    /// What the model calls it by.
    pub name: String,
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// What its arguments must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<JsonSchema>,
}

impl<'de> Deserialize<'de> for Tool {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        name_or_definition(field, Self::Named, Self::Client)
    }
}

impl Agent {
    /// Checks an agent that is to be stored.
    pub fn check_definition(&self) -> Result<()> {
        require!(
            self.agent.is_none() && self.input.is_none() && self.history.is_none(),
            "`agent`, `input` and `history` belong to a run, and not to a definition"
        );
        self.check()
    }

    /// Checks an agent that is to be run, and so needs instructions from somewhere.
    pub fn check(&self) -> Result<()> {
        let is_guided = match (&self.instructions, &self.prompt) {
            (Some(_), None) | (None, Some(_)) => true,
            (None, None) => self.agent.is_some(),
            (Some(_), Some(_)) => false,
        };
        require!(is_guided, "give exactly one of `instructions` and `prompt`");
        self.check_settings()
    }

    /// Checks the fields that are given. A workflow's `ai` step needs no more than this.
    pub fn check_settings(&self) -> Result<()> {
        if let Some(instructions) = &self.instructions {
            require!(
                self.prompt.is_none(),
                "give either `instructions` or `prompt`"
            );
            require!(!instructions.trim().is_empty(), "`instructions` is empty");
        }
        require!(
            (1..=MOST_STEPS).contains(&self.max_steps()),
            "`max_steps` must be from 1 to {MOST_STEPS}"
        );
        require!(
            self.step_retries() <= MOST_RETRIES,
            "`step_retries` must be from 0 to {MOST_RETRIES}"
        );
        check_sampling(self.temperature, self.max_tokens)?;

        check_namespaces(&self.searched())?;
        if let Some(reference) = self.reference() {
            reference.check()?;
        }
        self.check_tools()?;
        require!(
            !self.is_checked() || self.response_format.is_none(),
            "an answer in a `response_format` has no claims for a `checker` or a `policy`"
        );

        // A stored agent may yet supply what these lack.
        if self.agent.is_none() {
            let needs_memory = self.grounded == Some(true) || self.has_memory_tool();
            require!(
                !needs_memory || !self.searched().is_empty(),
                "memory needs a `namespace`"
            );
            require!(
                !self.is_checked() || self.is_grounded() || self.has_tool(MEMORY_SEARCH),
                "a `checker` or a `policy` needs passages: give a `namespace`, with `grounded` or `{MEMORY_SEARCH}`"
            );
            require!(
                !self.has_tool(MEMORY_STORE) || self.namespace.is_some(),
                "`{MEMORY_STORE}` needs a `namespace` to keep its notes in"
            );
            let has_variables = self
                .variables
                .as_ref()
                .is_some_and(|given| !given.is_empty());
            require!(
                !has_variables || self.prompt.is_some(),
                "`variables` needs a `prompt`"
            );
        }
        Ok(())
    }

    fn check_tools(&self) -> Result<()> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        for ClientTool { name, .. } in self.client_tools() {
            require!(
                (1..=64).contains(&name.len()) && name.bytes().all(is_allowed),
                "a tool's name is 1 to 64 ASCII letters, digits, `_` or `-`"
            );
        }
        require!(
            self.tools().len() <= MOST_TOOLS,
            "`tools` lists more than {MOST_TOOLS}"
        );
        Ok(())
    }

    /// The stored agent, with this run's fields in place of its own.
    #[must_use]
    pub fn over(self, mut stored: Self) -> Self {
        // Instructions and a prompt are two ways to say one thing, so either replaces both.
        if self.instructions.is_some() || self.prompt.is_some() {
            stored.instructions = None;
            stored.prompt = None;
        }
        if self.instructions.is_some() {
            stored.variables = None;
            stored.unit = None;
        }

        Self {
            name: self.name.or(stored.name),
            description: self.description.or(stored.description),
            instructions: self.instructions.or(stored.instructions),
            prompt: self.prompt.or(stored.prompt),
            model: self.model.or(stored.model),
            tools: self.tools.or(stored.tools),
            namespace: self.namespace.or(stored.namespace),
            namespaces: self.namespaces.or(stored.namespaces),
            grounded: self.grounded.or(stored.grounded),
            max_steps: self.max_steps.or(stored.max_steps),
            step_retries: self.step_retries.or(stored.step_retries),
            max_usd: self.max_usd.or(stored.max_usd),
            temperature: self.temperature.or(stored.temperature),
            max_tokens: self.max_tokens.or(stored.max_tokens),
            response_format: self.response_format.or(stored.response_format),
            checker: self.checker.or(stored.checker),
            policy: self.policy.or(stored.policy),
            agent: None,
            input: self.input.or(stored.input),
            history: self.history.or(stored.history),
            variables: self.variables.or(stored.variables),
            unit: self.unit.or(stored.unit),
        }
    }

    /// Its prompt, with the agent's own `variables` and `unit` put in.
    pub fn reference(&self) -> Option<Reference> {
        let mut reference = self.prompt.clone()?.expand();
        if let Some(variables) = &self.variables {
            reference.variables.overlay(variables);
        }
        reference.unit = self.unit.clone().or(reference.unit);
        Some(reference)
    }

    /// All that it lists in `tools`.
    pub fn tools(&self) -> &[Tool] {
        self.tools.as_deref().unwrap_or_default()
    }

    /// The tools that its client runs.
    pub fn client_tools(&self) -> impl Iterator<Item = &ClientTool> {
        self.tools().iter().filter_map(|tool| match tool {
            Tool::Client(tool) => Some(tool),
            Tool::Named(_) => None,
        })
    }

    /// All the namespaces that it searches.
    pub fn searched(&self) -> Vec<String> {
        self.namespace
            .iter()
            .chain(self.namespaces.iter().flatten())
            .cloned()
            .collect()
    }

    fn has_memory_tool(&self) -> bool {
        self.has_tool(MEMORY_SEARCH) || self.has_tool(MEMORY_STORE)
    }

    fn has_tool(&self, wanted: &str) -> bool {
        self.tools().iter().any(|tool| match tool {
            Tool::Named(name) => name == wanted,
            Tool::Client(_) => false,
        })
    }

    /// Whether passages for the input are put before the first step. By default they are if it has
    /// a namespace and no tool to use it with.
    pub fn is_grounded(&self) -> bool {
        self.grounded
            .unwrap_or(!self.searched().is_empty() && !self.has_memory_tool())
    }

    /// Whether its answer is checked against the passages that it has found.
    pub fn is_checked(&self) -> bool {
        self.checker.is_some() || self.policy.is_some()
    }

    /// How many model calls a run may make.
    pub fn max_steps(&self) -> u32 {
        self.max_steps.unwrap_or(8)
    }

    /// How often a model call that fails in a transient way is made again.
    pub fn step_retries(&self) -> u32 {
        self.step_retries.unwrap_or(2)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::json::from_value;

    fn agent(written: Value) -> Agent {
        from_value(written).unwrap()
    }

    #[test]
    fn a_runs_instructions_replace_the_stored_prompt_with_its_variables() {
        let stored = agent(json!({"prompt": "reply@2", "variables": {"a": 1}, "max_steps": 3}));
        let run = agent(json!({"agent": "stored", "instructions": "Greet."}));
        assert_eq!(
            run.over(stored),
            agent(json!({"instructions": "Greet.", "max_steps": 3}))
        );
    }

    #[test]
    fn a_prompt_and_tools_are_written_back_in_the_form_that_they_were_given() {
        let tools = json!(["weather", {"name": "ask", "parameters": {"type": "object"}}]);
        for prompt in [
            json!("reply@production"),
            json!({"name": "reply", "variables": {"a": 1}}),
        ] {
            let written = json!(agent(json!({"prompt": prompt, "tools": tools})));
            assert_eq!((&written["prompt"], &written["tools"]), (&prompt, &tools));
        }
    }

    #[test]
    fn a_mistake_inside_a_tool_is_named_with_its_place() {
        let refusal = from_value::<Agent>(json!({"tools": ["a", {"nme": "b"}]}))
            .unwrap_err()
            .0;
        assert!(
            refusal.starts_with("`tools[1]`: `nme`: unknown field"),
            "{refusal}"
        );
    }
}
