//! The built-in models, which are the real ones. Every other test runs without them.

mod answers;
mod assistant;
mod embeddings;
mod files;
mod guide;
mod pending;

use serde_json::{Value, json};
use whorl_e2e::{App, Client, Launch, root};

use crate::support::store;

const EMBEDDINGS: &str = "/v1/embeddings";

const MONEY_BACK: &str = "When will I get my money back?";

async fn app(config: &str) -> (App, Client) {
    let app = Launch::new(config).with_models().start().await;
    let client = app.tenant("acme", json!({})).await;
    (app, client)
}

/// Stores the demo's pages in the namespace `help`.
async fn store_help_centre(client: &Client) {
    let pages = std::fs::read_dir(root().join("fixtures/help-centre")).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        json!({"id": path.file_stem().unwrap().to_str(), "text": std::fs::read_to_string(&path).unwrap()})
    });
    store(client, "help", pages.collect()).await;
}

async fn query(client: &Client, text: &str) -> Value {
    client
        .post("/v1/memory/help/query", json!({"query": text}))
        .await
        .ok()
}

fn warns(reply: &Value, part: &str) -> bool {
    reply["warnings"].to_string().contains(part)
}
