//! Agents, the prompt registry and workflows.

mod checked;
mod command;
mod definitions;
mod mcp;
mod prompts;
mod runs;
mod tools;
mod workflows;

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block, merged};
use whorl_e2e::provider::{Received, Step};
use whorl_e2e::{App, Client, Provider, Reply, Script, scripts};

use crate::gateway::*;
use crate::support::*;

const RUN: &str = "/v1/agents/run";

fn call(id: &'static str, name: &str, arguments: Value) -> Block {
    Block::Call {
        id,
        name: name.into(),
        arguments,
    }
}

fn text(text: &str) -> Vec<Block> {
    vec![Block::Text(text.into())]
}

/// A model that gives these replies in turn, and the last one from then on.
async fn playing(turns: Vec<Vec<Block>>) -> Provider {
    Provider::start(move |number, request| {
        actor::reply(request, &turns[number.min(turns.len() - 1)])
    })
    .await
}

/// The model `small`, and the HTTP tool `weather`. Further keys of its table may follow.
fn config(model: &Provider, tool: &Provider) -> String {
    format!(
        "breaker.failures = 1000\n{}[tools.weather]\nurl = \"{}/weather\"\ndescription = \"The weather in a city\"\n\
         secret = \"openai_api_key\"\n\
         parameters = {{ type = \"object\", properties = {{ city = {{ type = \"string\" }} }}, additionalProperties = false }}\n",
        model.config("openai_compat"),
        tool.url
    )
}

async fn sunny() -> Provider {
    Provider::always(Script::json(200, json!({"sky": "sunny"}))).await
}

async fn app_with(model: &Provider, tool: &Provider) -> (App, Client) {
    let app = App::start(&config(model, tool)).await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    (app, client)
}

fn task(more: Value) -> Value {
    merged(
        &json!({"instructions": "Help.", "input": "How is it?", "tools": ["weather"]}),
        more,
    )
}

async fn run(client: &Client, more: Value) -> Reply {
    client.post(RUN, task(more)).await
}

/// What the model was last told by tools.
fn results(model: &Provider) -> Vec<String> {
    let turns = last_sent(model)["messages"].as_array().unwrap().clone();
    turns
        .iter()
        .filter(|turn| turn["role"] == "tool")
        .map(|turn| turn["content"].as_str().unwrap().to_owned())
        .collect()
}

/// A stream that fails after its first words.
fn breaking_off() -> Script {
    Script::stream([
        scripts::openai_chunk(json!({"content": "Half a"}), None),
        scripts::overloaded(),
    ])
}
