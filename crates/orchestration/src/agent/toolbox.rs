//! The tools of one run, by the names that the model calls them by.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_definitions::agent::{self, Agent, MEMORY_SEARCH, MEMORY_STORE, MOST_TOOLS};
use whorl_definitions::json::Json;
use whorl_definitions::state::ToolOutcome;
use whorl_definitions::{Invalid, from_value, require};
use whorl_protocol::neutral::Tool;
use whorl_protocol::tool_names;
use whorl_types::common::Caller;
use whorl_types::documents::Hit;
use whorl_types::routing::{Connection, Offer};
use whorl_types::{Error, Result};

use crate::context::Context;
use crate::memory::{self, Recalled};
use crate::schema::Schema;

pub struct Toolbox<'a> {
    context: Context<'a>,
    /// Where notes are kept.
    namespace: String,
    searched: Vec<String>,
    tools: Vec<(Tool, Runner)>,
    /// By server. A call may replace one.
    connections: RefCell<BTreeMap<String, Connection>>,
}

/// Who runs a tool.
enum Runner {
    MemorySearch,
    MemoryStore,
    Client,
    Server { server: String, offer: Offer },
}

/// How a call of a tool has ended.
pub struct ToolResult {
    pub outcome: ToolOutcome,
    /// What the model is told.
    pub output: String,
    /// The passages that `output` shows.
    pub hits: Vec<Hit>,
    /// In picodollars.
    pub cost: u64,
}

impl ToolResult {
    pub fn free(outcome: ToolOutcome, output: String) -> Self {
        Self {
            outcome,
            output,
            hits: Vec::new(),
            cost: 0,
        }
    }
}

#[derive(Deserialize)]
struct SearchArguments {
    query: String,
    /// JSON Schema takes `5.0` for an integer.
    limit: Option<f64>,
}

#[derive(Deserialize)]
struct StoreArguments {
    text: String,
}

impl<'a> Toolbox<'a> {
    /// Connects to the servers that the agent names. The caller must [`Toolbox::close`] it.
    pub async fn open(context: Context<'a>, agent: &Agent) -> Result<Self> {
        let namespace = agent.namespace.clone().unwrap_or_default();
        let mut toolbox = Self {
            context,
            namespace,
            searched: agent.searched(),
            tools: Vec::new(),
            connections: RefCell::default(),
        };
        match toolbox.fill(agent).await {
            Ok(()) => Ok(toolbox),
            Err(error) => {
                toolbox.close().await;
                Err(error)
            }
        }
    }

    pub async fn close(self) {
        let Context { ports, caller, .. } = self.context;
        join_all(
            self.connections
                .into_inner()
                .into_values()
                .map(|it| ports.tools.disconnect(caller.clone(), it)),
        )
        .await;
    }

    async fn fill(&mut self, agent: &Agent) -> Result<()> {
        let mut from_servers = Vec::new();
        for listed in agent.tools() {
            match listed {
                agent::Tool::Client(own) => {
                    let schema = own.parameters.as_ref().map(Json::value);
                    self.add(
                        tool(&own.name, own.description.clone(), schema),
                        Runner::Client,
                    )?;
                }
                agent::Tool::Named(name) => match name.as_str() {
                    MEMORY_SEARCH => self.add(memory_search(), Runner::MemorySearch)?,
                    MEMORY_STORE => self.add(memory_store(), Runner::MemoryStore)?,
                    name => from_servers.push(name),
                },
            }
        }
        self.connect(&from_servers).await
    }

    /// Each of `wanted` is `server`, for all its tools, or `server.tool`.
    async fn connect(&mut self, wanted: &[&str]) -> Result<()> {
        let Context { ports, caller, .. } = self.context;
        let servers: BTreeSet<_> = wanted
            .iter()
            .filter_map(|name| name.split('.').next())
            .collect();
        let listings = join_all(
            servers
                .iter()
                .map(|server| ports.tools.connect(caller.clone(), server)),
        )
        .await;
        // Before anything can fail, so that those that did connect are closed.
        let connected = listings
            .iter()
            .flatten()
            .map(|(it, _)| (it.server.clone(), it.clone()));
        self.connections.get_mut().extend(connected);

        let mut unmet: Vec<_> = wanted.iter().filter(|name| name.contains('.')).collect();
        let mut offered = Vec::new();
        for listing in listings {
            let (connection, offers) = listing?;
            for offer in offers {
                let full_name = format!("{}.{}", connection.server, offer.name);
                unmet.retain(|name| **name != full_name);
                if wanted.contains(&connection.server.as_str())
                    || wanted.contains(&full_name.as_str())
                {
                    offered.push((connection.server.clone(), offer));
                }
            }
        }

        // Of two that would have one name, that which is spelled so keeps it.
        offered.sort_by_key(|(_, offer)| !tool_names::is_portable(&offer.name));
        for (server, offer) in offered {
            self.add_offer(server, offer)?;
        }

        match unmet.first() {
            Some(name) => Err(Error::InvalidRequest(format!(
                "there is no tool `{name:.200}`"
            ))),
            None => Ok(()),
        }
    }

    fn add_offer(&mut self, server: String, offer: Offer) -> Result<()> {
        let full_name = format!("{server}.{}", offer.name);
        let name = match self.context.ports.settings.tool_server(&server, None)?.http {
            Some(_) => offer.name.clone(),
            None if self.has(&tool_names::nearest(&full_name)) => tool_names::distinct(&full_name),
            None => tool_names::nearest(&full_name),
        };
        let schema = serde_json::from_str(&offer.parameters).map_err(|error| {
            Invalid(format!("the schema of `{name}` is not valid JSON: {error}"))
        })?;
        let described = tool(&name, offer.description.clone(), Some(schema));
        self.add(described, Runner::Server { server, offer })
    }

    fn add(&mut self, tool: Tool, runner: Runner) -> Result<()> {
        require!(!self.has(&tool.name), "two tools are named `{}`", tool.name);
        require!(
            self.tools.len() < MOST_TOOLS,
            "there are more than {MOST_TOOLS} tools: name a server's as `server.tool`"
        );
        self.tools.push((tool, runner));
        Ok(())
    }

    /// The tools as the model is told of them.
    pub fn offers(&self) -> Vec<Tool> {
        self.tools.iter().map(|(tool, _)| tool.clone()).collect()
    }

    fn find(&self, name: &str) -> Option<&(Tool, Runner)> {
        self.tools.iter().find(|(tool, _)| tool.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn is_for_client(&self, name: &str) -> bool {
        matches!(self.find(name), Some((_, Runner::Client)))
    }

    /// Why a call must not be made, in words for the model.
    pub fn refusal(&self, name: &str, arguments: &Value) -> Option<String> {
        let Some((tool, _)) = self.find(name) else {
            return Some(format!("There is no tool named {name:.100}."));
        };
        if !arguments.is_object() {
            let given = arguments.to_string();
            return Some(format!(
                "The arguments must be one JSON object, and were: {given:.500}"
            ));
        }

        // A client's schema was compiled when the run began. A server checks what Whorl cannot.
        let schema = Schema::lenient("the tool's schema", tool.schema.as_ref()?).ok()?;
        let why = schema.misfit(arguments)?;
        Some(format!("The arguments do not fit the schema: {why}"))
    }

    /// Calls a tool once. A failure is for the model to deal with, and does not end the run.
    pub async fn call(&self, caller: Caller, name: &str, arguments: Value) -> ToolResult {
        let recalled = match self.find(name) {
            Some((_, Runner::Server { server, offer })) => {
                return match self.call_server(caller, server, offer, &arguments).await {
                    Ok(output) => ToolResult::free(ToolOutcome::Ok, output),
                    Err(why) => ToolResult::free(ToolOutcome::Failed, why),
                };
            }
            Some((_, Runner::MemorySearch)) => self.search(caller, arguments).await,
            Some((_, Runner::MemoryStore)) => self.store(caller, arguments).await,
            Some((_, Runner::Client)) | None => {
                Err(Error::NotFound("the tool is no longer there".into()))
            }
        };

        match recalled {
            Ok(Recalled { output, hits, cost }) => ToolResult {
                outcome: ToolOutcome::Ok,
                output: output.to_string(),
                hits,
                cost,
            },
            Err(error) => ToolResult::free(ToolOutcome::Failed, error.to_string()),
        }
    }

    async fn call_server(
        &self,
        caller: Caller,
        server: &str,
        offer: &Offer,
        arguments: &Value,
    ) -> Result<String, String> {
        let known = self.connections.borrow().get(server).cloned();
        let known = known.ok_or("its server is not connected")?;
        let tools = self.context.ports.tools;
        let (used, result) = tools
            .call(caller, known.clone(), offer, arguments.to_string())
            .await;
        if used != known {
            self.connections
                .borrow_mut()
                .insert(server.to_owned(), used);
        }
        result
    }

    async fn search(&self, caller: Caller, arguments: Value) -> Result<Recalled> {
        let SearchArguments { query, limit } = from_value(arguments)?;
        let query = memory::query(
            self.searched.clone(),
            &query,
            limit.map(|limit| limit as u32),
        )?;
        memory::search(self.context, caller, query).await
    }

    async fn store(&self, caller: Caller, arguments: Value) -> Result<Recalled> {
        let StoreArguments { text } = from_value(arguments)?;
        memory::store(self.context, caller, &self.namespace, None, text).await
    }
}

fn tool(name: &str, description: Option<String>, schema: Option<Value>) -> Tool {
    Tool {
        name: name.to_owned(),
        description,
        schema,
        strict: false,
    }
}

fn memory_search() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": {
            "query": {"type": "string"},
            "limit": {"type": "integer", "minimum": 1, "maximum": 20},
        },
        "required": ["query"],
    });
    tool(
        MEMORY_SEARCH,
        Some("Finds passages in the documents and notes.".into()),
        Some(schema),
    )
}

fn memory_store() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": {"text": {"type": "string"}},
        "required": ["text"],
    });
    tool(
        MEMORY_STORE,
        Some("Keeps a note for later conversations.".into()),
        Some(schema),
    )
}
