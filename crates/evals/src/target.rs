//! What a suite tests.

use serde::{Deserialize, Serialize};
use serde_json::json;
use whorl_definitions::agent::{ClientTool, Tool};
use whorl_definitions::json::{ChatJson, Json};
use whorl_definitions::reference::{Reference, WrittenReference};
use whorl_definitions::workflow::WorkflowChoice;
use whorl_definitions::{Result, check_namespaces, check_sampling, filter, require};
use whorl_types::common::{Checker, Policy};
use whorl_types::documents::{Condition, Strategy};

use crate::schema;

/// The route that a suite's cases are put to, with its settings. Each kind takes only some fields.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// The route.
    pub kind: TargetKind,
    /// The model under test, by default the agent's, the prompt's or the configuration's.
    pub model: Option<String>,
    /// The system message.
    #[serde(alias = "system")]
    pub instructions: Option<String>,
    /// A prompt of the registry, in place of `instructions`.
    pub prompt: Option<WrittenReference>,
    /// The temperature, which wins over the prompt's.
    pub temperature: Option<f64>,
    /// The output limit, which wins over the prompt's.
    pub max_tokens: Option<u32>,
    /// The form that an answer must have.
    pub response_format: Option<ChatJson>,
    /// Where the documents are.
    pub namespace: Option<String>,
    /// Where further ones are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<Vec<String>>,
    /// Which of the documents count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<Json>,
    /// How many passages or documents to find.
    #[serde(alias = "limit")]
    pub k: Option<u32>,
    /// How to find them.
    pub strategy: Option<Strategy>,
    /// Whether to rerank them.
    pub rerank: Option<bool>,
    /// What decides an answer's claims.
    pub checker: Option<Checker>,
    /// What happens to an answer that is not all supported.
    pub policy: Option<Policy>,
    /// The stored agent whose fields the others override.
    pub agent: Option<String>,
    /// The agent's tools, which really run.
    pub tools: Option<Vec<Tool>>,
    /// How many model calls the agent may make.
    pub max_steps: Option<u32>,
    /// The workflow under test.
    pub workflow: Option<WorkflowChoice>,
}

/// The routes that can be tested.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    /// A chat completion.
    Chat,
    /// A chat completion that must name a prompt.
    Prompt,
    /// A checked answer from documents.
    Generate,
    /// A run of an agent.
    Agent,
    /// A run of a workflow.
    Workflow,
    /// A search.
    Retrieval,
}

impl TargetKind {
    fn takes(self, field: &str) -> bool {
        use TargetKind::{Agent, Chat, Generate, Prompt, Retrieval, Workflow};
        match field {
            "kind" => true,
            "model" | "instructions" | "prompt" | "temperature" | "max_tokens" => {
                matches!(self, Chat | Prompt | Generate | Agent)
            }
            "response_format" => matches!(self, Chat | Prompt | Agent),
            "namespace" | "namespaces" => matches!(self, Generate | Agent | Retrieval),
            "filter" | "k" | "strategy" | "rerank" => matches!(self, Generate | Retrieval),
            "checker" | "policy" => matches!(self, Generate | Agent),
            "agent" | "tools" | "max_steps" => self == Agent,
            "workflow" => self == Workflow,
            _ => false,
        }
    }

    fn needs(self, field: &str) -> bool {
        match self {
            Self::Chat | Self::Agent => false,
            Self::Prompt => field == "prompt",
            Self::Generate | Self::Retrieval => field == "namespace",
            Self::Workflow => field == "workflow",
        }
    }
}

impl Target {
    /// Tests another model or prompt than its own. The prompt keeps the variables that it had.
    pub fn replace(&mut self, model: Option<String>, prompt: Option<String>) {
        self.model = model.or(self.model.take());
        if let Some(short) = prompt {
            let own = self.prompt.take().map(|own| own.expand().variables);
            self.instructions = None;
            self.prompt = Some(WrittenReference::Full(Reference {
                variables: own.unwrap_or_default(),
                ..WrittenReference::Short(short).expand()
            }));
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        for (field, value) in json!(self).as_object().into_iter().flatten() {
            if value.is_null() {
                require!(
                    !self.kind.needs(field)
                        || (field == "namespace" && !self.searched().is_empty()),
                    "this `kind` of target needs `{field}`"
                );
            } else {
                require!(
                    self.kind.takes(field),
                    "this `kind` of target takes no `{field}`"
                );
            }
        }
        require!(
            self.instructions.is_none() || self.prompt.is_none(),
            "give either `instructions` or `prompt`"
        );
        require!(
            self.k.is_none_or(|k| (1..=200).contains(&k)),
            "`k` must be from 1 to 200"
        );

        self.conditions()?;
        self.check_schemas()?;
        check_sampling(self.temperature, self.max_tokens)?;
        check_namespaces(&self.searched())
    }

    /// What its `filter` asks of a document.
    pub(crate) fn conditions(&self) -> Result<Vec<Condition>> {
        self.filter
            .as_ref()
            .map_or(Ok(Vec::new()), |it| filter::conditions(it.value()))
    }

    /// All the namespaces that it searches.
    pub(crate) fn searched(&self) -> Vec<String> {
        self.namespace
            .iter()
            .chain(self.namespaces.iter().flatten())
            .cloned()
            .collect()
    }

    fn check_schemas(&self) -> Result<()> {
        if let Some(format) = &self.response_format
            && let Some(schema) = format.value().pointer("/json_schema/schema")
        {
            schema::check(schema).map_err(|why| why.within("`response_format`"))?;
        }
        for tool in self.tools.iter().flatten() {
            if let Tool::Client(ClientTool {
                parameters: Some(schema),
                ..
            }) = tool
            {
                schema::check(&schema.value()).map_err(|why| why.within("`tools`"))?;
            }
        }
        Ok(())
    }
}
