//! A graph of steps, joined by their references to one another.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use whorl_types::common::Policy;

use crate::agent::Agent;
use crate::checks::{check_name, check_sampling};
use crate::invalid::{Invalid, Result, require};
use crate::json::{Json, from_value, name_or_definition};
use crate::splice::{self, LoneReference, Lookup};
use crate::variables::Variables;

const MOST_STEPS: usize = 64;

/// The only fields of a step that may hold references, so that no model's output can choose a
/// model, a tool or a namespace.
const SPLICED_FIELDS: [(&str, LoneReference); 10] = [
    ("/input", LoneReference::Text),
    ("/history", LoneReference::Text),
    ("/instructions", LoneReference::Text),
    ("/query", LoneReference::Text),
    ("/text", LoneReference::Text),
    ("/document_id", LoneReference::Text),
    ("/unit", LoneReference::Text),
    ("/prompt/unit", LoneReference::Text),
    ("/variables", LoneReference::Value),
    ("/prompt/variables", LoneReference::Value),
];

/// A workflow as its author writes it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    /// Its name in the registry.
    pub name: Option<String>,
    /// A note for people.
    pub description: Option<String>,
    /// What a run is given.
    #[serde(default)]
    pub inputs: Variables,
    /// Its steps, whose order matters only for the default of `output`.
    pub steps: Vec<Step>,
    /// The result of a run, with references in its strings. By default the last step's output.
    pub output: Option<Json>,
}

/// The workflow that a request or a suite wants to run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum WorkflowChoice {
    /// The one of this name in the registry.
    Stored(String),
    /// One that is given in place.
    Inline(Workflow),
}

impl<'de> Deserialize<'de> for WorkflowChoice {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        name_or_definition(field, Self::Stored, Self::Inline)
    }
}

/// One node of a workflow.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Step {
    /// What other steps refer to it by.
    pub id: String,
    /// Steps to wait for, besides those that it refers to.
    #[serde(default)]
    pub needs: Vec<String>,
    /// What it does.
    #[serde(flatten)]
    pub action: Action,
}

/// The kinds of step.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// One model call: an agent without tools.
    Ai(Agent),
    /// A whole run of an agent.
    Agent(Agent),
    /// A search of a namespace, or a note kept in it.
    Memory(MemoryStep),
    /// A checked answer from documents.
    Generate(GenerateStep),
}

/// Searches for `query`, or stores `text`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryStep {
    /// Where to search or store.
    pub namespace: String,
    /// What to search for.
    pub query: Option<String>,
    /// How many passages to find.
    pub limit: Option<u32>,
    /// What to store.
    pub text: Option<String>,
    /// What to store it as. By default the id follows from the text and the end user.
    pub document_id: Option<String>,
}

/// Answers a question as `/v1/generate` does.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GenerateStep {
    /// Where the evidence is.
    pub namespace: String,
    /// The question.
    pub query: String,
    /// How many passages to consider.
    pub limit: Option<u32>,
    /// The app's own words on tone and form.
    pub instructions: Option<String>,
    /// The model that writes, by default the configuration's.
    pub model: Option<String>,
    /// The temperature of its call.
    pub temperature: Option<f64>,
    /// The output limit of its call.
    pub max_tokens: Option<u32>,
    /// What happens to an answer that is not all supported.
    pub policy: Option<Policy>,
}

impl Workflow {
    /// Refuses a workflow with an invalid step, a reference to nothing, or a cycle.
    pub fn check(&self) -> Result<()> {
        require!(
            (1..=MOST_STEPS).contains(&self.steps.len()),
            "`steps` lists 1 to {MOST_STEPS} steps"
        );
        self.inputs.check()?;

        let mut ids = BTreeSet::new();
        for Step { id, .. } in &self.steps {
            check_name("a step's `id`", id)?;
            require!(
                !id.contains('.') && id != "inputs",
                "`{id}` cannot be a step's `id`"
            );
            require!(ids.insert(id), "two steps have the `id` `{id}`");
        }

        let mut graph = Vec::new();
        for step in &self.steps {
            let needs = step.action.check().and_then(|()| self.needs_of(step));
            let needs = needs.map_err(|it| it.within(&format!("step `{}`", step.id)))?;
            graph.push((step.id.as_str(), needs));
        }
        let output = self.output(&mut |path| self.step_named_by(path).map(|_| Value::Null));
        output.map_err(|it| it.within("`output`"))?;

        let stuck = stuck_steps(graph);
        require!(
            stuck.is_empty(),
            "a cycle holds up these steps: {}",
            stuck.join(", ")
        );
        Ok(())
    }

    /// The ids of the steps that must be done before this one starts.
    pub fn needs_of(&self, step: &Step) -> Result<BTreeSet<String>> {
        let mut needs = BTreeSet::new();
        for id in &step.needs {
            needs.extend(self.step_named_by(&[id, "output"])?);
        }
        step.action.spliced(&mut |path| {
            needs.extend(self.step_named_by(path)?);
            Ok(json!(""))
        })?;
        Ok(needs)
    }

    /// The result of a run, with its references replaced.
    pub fn output(&self, lookup: &mut Lookup) -> Result<Value> {
        let mut output = match &self.output {
            Some(template) => template.value(),
            None => json!(
                self.steps
                    .last()
                    .map(|step| format!("${{{}.output}}", step.id))
            ),
        };
        splice::all(&mut output, LoneReference::Value, lookup)?;
        Ok(output)
    }

    /// The step that a reference names, or nothing for an input.
    fn step_named_by(&self, path: &[&str]) -> Result<Option<String>> {
        let is_step = |id: &str| self.steps.iter().any(|step| step.id == id);
        match path {
            ["inputs", name] if self.inputs.declares(name) => Ok(None),
            [id, "output", ..] if is_step(id) => Ok(Some((*id).to_owned())),
            _ => Err(Invalid(format!(
                "`{:.100}` is neither a step's output nor a declared input",
                path.join(".")
            ))),
        }
    }
}

/// Takes away each step that needs none of those that are left, until only cycles and what waits
/// for them remain.
fn stuck_steps(mut waiting: Vec<(&str, BTreeSet<String>)>) -> Vec<&str> {
    loop {
        let ids: Vec<&str> = waiting.iter().map(|(id, _)| *id).collect();
        waiting.retain(|(_, needs)| ids.iter().any(|id| needs.contains(*id)));
        if waiting.len() == ids.len() {
            return ids;
        }
    }
}

impl Action {
    /// The action with its references replaced.
    pub fn spliced(&self, lookup: &mut Lookup) -> Result<Self> {
        let mut json = json!(self);
        for (pointer, lone) in SPLICED_FIELDS {
            if let Some(field) = json.pointer_mut(pointer) {
                splice::all(field, lone, lookup)?;
            }
        }
        from_value(json)
    }

    fn check(&self) -> Result<()> {
        match self {
            Self::Ai(call) => {
                require!(
                    call.agent.is_none() && call.tools.is_none() && call.max_steps.is_none(),
                    "`agent`, `tools` and `max_steps` need the `kind` `agent`"
                );
                require!(
                    call.input.is_some() || call.prompt.is_some(),
                    "`input` is missing"
                );
                call.check_settings()
            }
            Self::Agent(agent) => {
                require!(
                    agent.client_tools().count() == 0,
                    "a workflow cannot wait for a client's tools"
                );
                agent.check()
            }
            Self::Memory(MemoryStep {
                namespace,
                query,
                limit,
                text,
                document_id,
            }) => {
                let searches = query.is_some() && text.is_none() && document_id.is_none();
                let stores = text.is_some() && query.is_none() && limit.is_none();
                require!(
                    searches || stores,
                    "give either `query` and perhaps `limit`, or `text` and perhaps `document_id`"
                );
                check_search(namespace, *limit)
            }
            Self::Generate(step) => {
                check_sampling(step.temperature, step.max_tokens)?;
                check_search(&step.namespace, step.limit)
            }
        }
    }
}

fn check_search(namespace: &str, limit: Option<u32>) -> Result<()> {
    require!(
        limit.is_none_or(|it| (1..=50).contains(&it)),
        "`limit` must be from 1 to 50"
    );
    check_name("`namespace`", namespace)
}
