//! The vendors' routes, from every client protocol to every provider protocol.

mod allow_list;
mod blame;
mod caches;
mod charges;
pub mod clients;
mod embeddings;
mod failures;
mod fitting;
mod passthrough;
mod pools;
mod recordings;
mod rerank;
mod resilience;
mod sdk_types;
mod stored_responses;
mod translation;
mod vendors;

use serde_json::{Value, json};
use whorl_e2e::actor::{self, merged};
use whorl_e2e::{App, Client, Provider, Reply};

/// Also the names of the models in [`actor::config`].
pub const PROTOCOLS: [&str; 3] = ["chat", "responses", "messages"];

/// Every client protocol with every provider protocol, whole and streamed.
pub fn directions() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    PROTOCOLS.into_iter().flat_map(|client| {
        PROTOCOLS
            .into_iter()
            .flat_map(move |model| [(client, model, false), (client, model, true)])
    })
}

pub fn route(protocol: &str) -> String {
    format!(
        "/v1/{}",
        if protocol == "chat" {
            "chat/completions"
        } else {
            protocol
        }
    )
}

pub fn request(protocol: &str, text: &str, more: Value) -> Value {
    let mut body = match protocol {
        "responses" => json!({"input": text}),
        _ => json!({"messages": [{"role": "user", "content": text}], "max_tokens": 100}),
    };
    if protocol == "chat" && more["stream"] == true {
        body["stream_options"] = json!({"include_usage": true});
    }
    merged(&body, more)
}

pub async fn say(client: &Client, protocol: &str, text: &str, more: Value) -> Reply {
    client
        .post(&route(protocol), request(protocol, text, more))
        .await
}

pub fn weather_tools(protocol: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    json!([match protocol {
        "chat" =>
            json!({"type": "function", "function": {"name": "weather", "parameters": schema}}),
        "responses" => json!({"type": "function", "name": "weather", "parameters": schema}),
        _ => json!({"name": "weather", "input_schema": schema}),
    }])
}

/// An app with a model for each protocol on this provider, and a tenant.
pub async fn app_for(provider: &Provider, settings: Value) -> (App, Client) {
    let app = App::start(&format!(
        "breaker.failures = 1000\n{}",
        actor::config(provider)
    ))
    .await;
    let client = app.tenant("acme", settings).await;
    (app, client)
}

pub async fn acting() -> Provider {
    Provider::start(|_, request| actor::act(request)).await
}

pub fn last_sent(provider: &Provider) -> Value {
    provider.received().pop().unwrap().body
}
