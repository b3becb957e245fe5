//! `whorl demo`.

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Client, Connection};
use crate::namespace::finish_indexing;

static HELP_CENTRE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../fixtures/help-centre");

const TENANT: &str = "demo";
const NAMESPACE: &str = "help";
const DAILY_TOKENS: u64 = 200_000;
const QUESTION: &str = "How long does a refund take?";

#[derive(clap::Args)]
#[command(after_help = crate::client::ADMIN_HELP)]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
}

pub fn run(Arguments { connection }: Arguments) -> Result<()> {
    let admin = Client::admin(&connection)?;
    let tenant = ["v1", "admin", "tenants", TENANT];
    // An existing demo tenant keeps whatever the operator has set for it.
    let existing = admin.send(Method::GET, &tenant, None)?;
    match existing.status {
        404 => admin
            .send(
                Method::PUT,
                &tenant,
                Some(&json!({"limits": {"daily_tokens": DAILY_TOKENS}})),
            )?
            .success()?,
        _ => existing.success()?,
    };
    let documents = documents()?;
    let route = ["v1", "memory", NAMESPACE, "documents"];
    let as_tenant = admin.for_tenant(Some(TENANT));
    let stored = as_tenant
        .send(Method::POST, &route, Some(&json!({"documents": documents})))?
        .success()?;
    // So that the first question is already searched by its meaning.
    if stored.get("pending").is_some_and(|chunks| chunks != 0) {
        finish_indexing(&as_tenant, NAMESPACE)?;
    }
    let created = admin
        .send(
            Method::POST,
            &["v1", "admin", "tenants", TENANT, "keys"],
            Some(&json!({"name": "demo"})),
        )?
        .success()?;
    let key = created
        .get("key")
        .and_then(Value::as_str)
        .context("the reply holds no key")?;

    let request = json!({"namespace": NAMESPACE, "query": QUESTION, "stream": true});
    let url = admin
        .url(&["v1", "generate"])?
        .as_str()
        .replace('\'', "%27");
    let curl = format!("curl -N '{url}' -H 'Authorization: Bearer {key}' -d '{request}'");
    if connection.json {
        println!(
            "{}",
            json!({"tenant": TENANT, "key": key, "namespace": NAMESPACE, "curl": curl})
        );
    } else {
        println!(
            "\nTenant `{TENANT}` has {} help pages in namespace `{NAMESPACE}`. Ask it something:\n\n{curl}\n",
            documents.len()
        );
    }
    Ok(())
}

/// As plain documents, so that a first start need not wait for the reader to be compiled.
fn documents() -> Result<Vec<Value>> {
    let read = |file: &include_dir::File| {
        let text = whorl_files::text::decode(file.contents())?;
        let title = text.lines().find_map(|line| line.strip_prefix("# "));
        Ok(json!({"id": file.path().to_string_lossy(), "title": title, "text": text}))
    };
    HELP_CENTRE.files().map(read).collect()
}
