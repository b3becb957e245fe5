//! Checks a definition against the configuration and the registry, so that all that can be refused
//! without a call is refused before the first.

use serde_json::json;
use whorl_definitions::agent::{Agent, ClientTool, MEMORY_SEARCH, MEMORY_STORE, Tool};
use whorl_definitions::registry::Kind;
use whorl_definitions::workflow::{Action, Step, Workflow};
use whorl_definitions::{Invalid, require};
use whorl_protocol::neutral::{Format, Request};
use whorl_types::{EXTRACTIVE, Result};

use crate::catalog;
use crate::owner::Owner;
use crate::ports::Ports;
use crate::schema::Schema;

/// The agent over the stored one that it names, if it names one.
pub async fn resolve(ports: &Ports, asker: Owner<'_>, agent: Agent) -> Result<Agent> {
    let Some(name) = &agent.agent else {
        return Ok(agent);
    };
    let (stored, _) = catalog::find(ports, asker, Kind::Agent, name).await?;
    Ok(agent.over(stored))
}

/// Fails unless the model is listed, or is the built-in one that quotes the evidence.
pub fn check_answering_model(ports: &Ports, model: Option<&str>) -> Result<()> {
    match model {
        None | Some(EXTRACTIVE) => Ok(()),
        Some(name) => ports.settings.model(name).map(drop),
    }
}

/// Fails unless an agent's model, prompt, tools and schemas can all be used.
pub async fn check_agent(ports: &Ports, asker: Owner<'_>, agent: &Agent) -> Result<()> {
    if let Some(model) = &agent.model {
        ports.settings.model(model)?;
    }
    if let Some(checker) = agent.checker {
        ports.settings.checking_model(checker)?;
    }
    if let Some(reference) = agent.reference() {
        catalog::owner_of(ports, asker, Kind::Prompt, &reference.name).await?;
    }

    for tool in agent.tools() {
        match tool {
            Tool::Named(name) if name == MEMORY_SEARCH || name == MEMORY_STORE => {}
            Tool::Named(name) => {
                let server = name.split('.').next().unwrap_or_default();
                ports.settings.tool_server(server, asker.tenant())?;
            }
            Tool::Client(ClientTool {
                name,
                parameters: Some(schema),
                ..
            }) => {
                Schema::lenient(&format!("`parameters` of `{name}`"), &schema.value())?;
            }
            Tool::Client(_) => {}
        }
    }

    let request = Request::from_chat(json!({"response_format": agent.response_format}))?;
    if let Some(Format::Schema { schema, .. }) = request.format {
        Schema::lenient("`response_format`", &schema)?;
    }
    Ok(())
}

/// Fails unless a workflow is sound in itself, and each of its steps can run.
pub async fn check_workflow(ports: &Ports, asker: Owner<'_>, workflow: &Workflow) -> Result<()> {
    workflow.check()?;
    for Step { id, action, .. } in &workflow.steps {
        let checked = check_action(ports, asker, action).await;
        checked.map_err(|error| Invalid(format!("step `{id}`: {error}")))?;
    }
    Ok(())
}

async fn check_action(ports: &Ports, asker: Owner<'_>, action: &Action) -> Result<()> {
    match action {
        Action::Ai(agent) | Action::Agent(agent) => {
            let agent = resolve(ports, asker, agent.clone()).await?;
            agent.check_settings()?;
            require!(
                agent.client_tools().count() == 0,
                "a workflow cannot wait for a client's tools"
            );
            check_agent(ports, asker, &agent).await
        }
        Action::Generate(step) => check_answering_model(ports, step.model.as_deref()),
        Action::Memory(_) => Ok(()),
    }
}
