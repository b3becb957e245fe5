//! From a definition to the first request.

use serde_json::{Value, json};
use whorl_definitions::agent::Agent;
use whorl_definitions::json::Json;
use whorl_definitions::prompt::Role;
use whorl_definitions::registry::Rendered;
use whorl_definitions::{Invalid, require};
use whorl_protocol::neutral::{Part, Request};
use whorl_types::{EXTRACTIVE, Result};

use crate::agent::check::Grounds;
use crate::agent::progress::Progress;
use crate::owner::Owner;
use crate::ports::Ports;
use crate::{preflight, prompts};

/// A run that has made no call yet. `agent` names no stored agent any more.
pub async fn begin(ports: &Ports, tenant: &str, mut agent: Agent) -> Result<Progress> {
    let asker = Owner::Tenant(tenant);
    preflight::check_agent(ports, asker, &agent).await?;
    let prompt = match agent.reference() {
        Some(reference) => Some(prompts::render(ports, asker, &reference).await?),
        None => None,
    };
    let conversation = take_conversation(&mut agent, prompt.as_ref())?;

    let prompts_model = prompt.as_ref().and_then(|prompt| prompt.model.as_ref());
    let model = agent
        .model
        .as_ref()
        .or(prompts_model)
        .unwrap_or(&ports.settings.default_model);
    require!(
        model != EXTRACTIVE,
        "an agent needs a model that writes: list one in the configuration"
    );

    Ok(Progress {
        model: ports.settings.model(model)?.name.clone(),
        prompt: prompt.as_ref().map(Rendered::tag),
        to_ground: last_text(&conversation).filter(|_| agent.is_grounded()),
        grounds: agent
            .is_checked()
            .then(|| Grounds::new(last_text(&conversation).unwrap_or_default())),
        verification: None,
        agent,
        conversation,
        steps: Vec::new(),
        has_open_calls: false,
        answer: None,
        spent: 0,
        is_private: false,
    })
}

/// Moves the agent's texts into a request, so that a checkpoint holds them once.
fn take_conversation(agent: &mut Agent, prompt: Option<&Rendered>) -> Result<Request> {
    let text_as = |role| {
        prompt
            .filter(|it| it.role == role)
            .map(|it| it.text.clone())
    };
    let system = agent.instructions.take().or_else(|| text_as(Role::System));
    let history = agent.history.take().unwrap_or_default();
    let input = agent.input.take().as_ref().map(Json::value);
    let inputs: Vec<Value> = text_as(Role::User)
        .map(Value::from)
        .into_iter()
        .chain(input)
        .collect();
    check_inputs(&inputs)?;

    let mut messages = Vec::new();
    messages.extend(system.map(|text| json!({"role": "system", "content": text})));
    messages.extend(history.iter().map(Json::value));
    messages.extend(
        inputs
            .iter()
            .map(|input| json!({"role": "user", "content": input})),
    );

    let request = Request::from_chat(json!({
        "messages": messages,
        "response_format": agent.response_format,
        "temperature": agent.temperature.or(prompt.and_then(|it| it.temperature)),
        "max_tokens": agent.max_tokens.or(prompt.and_then(|it| it.max_tokens)),
        "stream": true,
    }));
    Ok(request
        .map_err(|refusal| Invalid(refusal.0).within("`input` or `history`, as `messages`"))?)
}

fn check_inputs(inputs: &[Value]) -> Result<()> {
    require!(!inputs.is_empty(), "`input` is missing or empty");
    for input in inputs {
        let is_empty = match input {
            Value::String(text) => text.trim().is_empty(),
            Value::Array(parts) => parts.is_empty(),
            _ => return Err(Invalid("`input` is a text, or a list of parts".into()).into()),
        };
        require!(!is_empty, "`input` is missing or empty");
    }
    Ok(())
}

/// The text of the last message, unless that has only media.
fn last_text(conversation: &Request) -> Option<String> {
    let texts = conversation
        .messages
        .last()?
        .parts
        .iter()
        .filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        });
    let texts: Vec<_> = texts.collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}
