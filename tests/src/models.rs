//! Real models and public data, for the benchmarks.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{App, Client, root};

/// With NumPy and Transformers. It keeps the environment, which says where models come from.
pub fn python(script: &str) -> Command {
    let mut python = Command::new(root().join("target/bench-python/bin/python"));
    python.arg(root().join("tests/bench").join(script));
    python
}

/// The server, and a configuration that lists it as the model `real`.
pub async fn serve() -> (App, String) {
    let mut command = python("models.py");
    command.arg(root().join("target/bench-models.db"));
    let server = App::spawn(command, TempDir::new().unwrap()).await;
    let config = format!(
        "[providers.tei]\nendpoint = \"{}\"\ntimeout_seconds = 600\n[models.real]\nprovider = \"tei\"\n",
        server.url
    );
    (server, config)
}

/// Returns once every chunk has its vector.
pub async fn reindex(client: &Client, namespace: &str) {
    let route = format!("/v1/memory/{namespace}/reindex");
    while client.post(&route, json!({})).await.ok()["remaining"] != 0 {}
}

pub fn json_lines(path: impl AsRef<Path>) -> Vec<Value> {
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
