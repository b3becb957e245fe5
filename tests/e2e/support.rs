//! The small corpus and the helpers that several test files use.

use serde_json::{Value, json};
use whorl_e2e::{App, Client, Provider, Reply, Script, eventually, scripts};

pub const REFUNDS: &str = "The café 🙂 pays back. Refunds take 30 days.";
pub const GENERATE: &str = "/v1/generate";

pub async fn store(client: &Client, namespace: &str, documents: Value) -> Value {
    client
        .post(
            &format!("/v1/memory/{namespace}/documents"),
            json!({"documents": documents}),
        )
        .await
        .ok()["results"]
        .take()
}

/// A tenant with two pages in the namespace `help`.
pub async fn tenant_with_help(app: &App, id: &str, settings: Value) -> Client {
    let client = app.tenant(id, settings).await;
    let refunds = json!({"id": "refunds", "title": "Refunds", "url": "https://shop.example/refunds", "text": REFUNDS});
    store(
        &client,
        "help",
        json!([refunds, {"id": "shipping", "text": "Parcels ship on weekdays."}]),
    )
    .await;
    client
}

/// An app on a provider, and a tenant without limits.
pub async fn app_on(provider: &Provider, kind: &str) -> (App, Client) {
    let app = App::start(&provider.config(kind)).await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    (app, client)
}

/// A right answer that uses 40 tokens in and 7 out.
pub fn right_answer(frames: scripts::Frames) -> Script {
    Script::stream(frames(&["Refunds take ", "30 days [S1]."], (40, 7)))
}

/// The question about refunds, with further fields.
pub fn question(more: Value) -> Value {
    whorl_e2e::actor::merged(
        &json!({"namespace": "help", "query": "How long do refunds take?"}),
        more,
    )
}

/// Messages of the user and the assistant in turn.
pub fn history(messages: &[&str]) -> Value {
    let turns = ["user", "assistant"].iter().cycle().zip(messages);
    turns
        .map(|(role, content)| json!({"role": role, "content": content}))
        .collect()
}

pub async fn ask(client: &Client, more: Value) -> Reply {
    client.post(GENERATE, question(more)).await
}

pub fn streamed_text(events: &[(String, Value)]) -> String {
    events
        .iter()
        .filter(|(name, _)| name == "chunk")
        .map(|(_, data)| data["text"].as_str().unwrap())
        .collect()
}

/// The names of the events, with repeats folded.
pub fn event_names(events: &[(String, Value)]) -> Vec<&str> {
    let mut names: Vec<&str> = events.iter().map(|(name, _)| name.as_str()).collect();
    names.dedup();
    names
}

/// The part of `text` that an object's `start` and `end` name, in code points.
pub fn span_of(text: &str, object: &Value) -> String {
    let at = |name: &str| object[name].as_u64().unwrap() as usize;
    text.chars().take(at("end")).skip(at("start")).collect()
}

/// One field of each object in a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[derive(Debug, PartialEq)]
pub struct UsageRow {
    pub outcome: String,
    pub input: u64,
    pub output: u64,
    pub estimated: bool,
}

pub async fn usage_rows(app: &App) -> Vec<UsageRow> {
    let row = |event: &Value| UsageRow {
        outcome: event["outcome"].as_str().unwrap().to_owned(),
        input: event["input_tokens"].as_u64().unwrap(),
        output: event["output_tokens"].as_u64().unwrap(),
        estimated: event["estimated"] == true,
    };
    app.admin
        .get("/v1/admin/usage/events?limit=1000")
        .await
        .ok()["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

/// A client with a browser token that `server` has minted.
pub async fn token(server: &Client, claims: Value) -> Client {
    Client::new(
        &server.url,
        server.post("/v1/tokens", claims).await.ok()["token"].as_str(),
    )
}

/// Every byte of both databases and their logs.
pub fn stored_bytes(app: &App) -> String {
    let files = std::fs::read_dir(app.state_dir())
        .into_iter()
        .flatten()
        .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    files
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .collect()
}

/// The exit code of `whorl` with these words and this client's key, and its standard output and
/// error.
pub async fn command(client: &Client, dir: &std::path::Path, line: &str) -> (i32, String) {
    let mut whorl = whorl_e2e::app::whorl(dir);
    whorl
        .args(line.split(' '))
        .args(["--url", &client.url, "--key", client.key.as_ref().unwrap()]);
    let output = tokio::process::Command::from(whorl)
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// Runs `request` until the provider has had `calls` calls and holds the last, then `meanwhile`,
/// and then lets it go on.
pub async fn interrupted<T>(
    provider: &Provider,
    calls: usize,
    request: impl Future<Output = T>,
    meanwhile: impl Future<Output = ()>,
) -> T {
    let interruption = async {
        eventually("the provider is called", async || {
            (provider.calls() >= calls).then_some(())
        })
        .await;
        meanwhile.await;
        provider.release();
    };
    tokio::join!(request, interruption).0
}

/// The route of a client's own key, which belongs to the tenant `acme`.
pub fn key_route(client: &Client) -> String {
    format!(
        "/v1/admin/tenants/acme/keys/{}",
        client.key.as_ref().unwrap().split('_').nth(1).unwrap()
    )
}

/// `PATH`, with this folder first.
pub fn path_with(folder: &std::path::Path) -> std::ffi::OsString {
    let usual = std::env::var_os("PATH").unwrap();
    let folders = [folder.to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&usual));
    std::env::join_paths(folders).unwrap()
}
