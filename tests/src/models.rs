//! Real models and public data, for the benchmarks.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{App, root};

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

pub fn json_lines(path: impl AsRef<Path>) -> Vec<Value> {
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
