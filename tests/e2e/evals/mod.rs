//! Evals, through the `whorl` command.

mod answers;
mod files;
mod gate;
mod history;
mod promotion;
mod scorers;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::actor::{self, Block, merged};
use whorl_e2e::provider::Received;
use whorl_e2e::{App, Client, Provider, Script, scripts};

use crate::gateway::*;
use crate::support::*;

/// A tenant, and a folder to run `whorl` in.
struct Desk {
    app: App,
    client: Client,
    dir: TempDir,
}

impl Desk {
    async fn new(provider: &Provider, settings: Value) -> Self {
        let (app, client) = app_for(provider, settings).await;
        Self {
            app,
            client,
            dir: TempDir::new().unwrap(),
        }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.dir.path().join(name), contents).unwrap();
    }

    /// Writes `s.yaml`: a chat suite of these cases, with further fields.
    fn suite(&self, cases: Value, more: Value) {
        self.write(
            "s.yaml",
            merged(
                &json!({"name": "s", "target": {"kind": "chat"}, "cases": cases}),
                more,
            )
            .to_string(),
        );
    }

    async fn expect(&self, line: &str, code: i32, part: &str) -> String {
        let (ended, printed) = command(&self.client, self.dir.path(), line).await;
        assert!(
            ended == code && printed.contains(part),
            "{line}: {ended}: {printed}"
        );
        printed
    }

    async fn report(&self, more: &str, code: i32) -> Value {
        let printed = self
            .expect(format!("eval run s.yaml --json {more}").trim(), code, "")
            .await;
        serde_json::from_str(printed.lines().next().unwrap()).unwrap()
    }
}

fn last_turn(request: &Received) -> &str {
    let turns = request
        .body
        .get("messages")
        .unwrap_or(&request.body["input"]);
    let content = &turns.as_array().unwrap().last().unwrap()["content"];
    content.as_str().or(content[0]["text"].as_str()).unwrap()
}

/// A model that repeats what it is told.
async fn parrot() -> Provider {
    Provider::start(|_, request| match request.path.ends_with("embeddings") {
        true => actor::embeddings(request, |text| {
            vec![1.0, if text.contains("cat") { 1.0 } else { 0.0 }]
        }),
        false => actor::reply(request, &[Block::Text(last_turn(request).into())]),
    })
    .await
}

fn case(id: &str, input: &str, expect: Value) -> Value {
    json!({"id": id, "input": input, "expect": expect})
}

fn verdicts(report: &Value) -> Value {
    report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["attempts"][0]["verdict"].clone())
        .collect()
}
