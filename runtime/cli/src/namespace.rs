//! The namespace that a command works on, and `whorl export` and `whorl reindex`.

use std::io::Write;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Client, Connection, Reply};

const USUAL: &str = "docs";

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The namespace [default: docs]
    #[arg(long, short)]
    namespace: Option<String>,
    /// The tenant to act for, when the key is the admin token
    #[arg(long)]
    tenant: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

impl Arguments {
    /// The namespaces to search: `others`, and this one unless it is only the default.
    pub fn and(&self, others: &[String]) -> Vec<String> {
        let own = self
            .namespace
            .as_deref()
            .or(others.is_empty().then_some(USUAL));
        own.map(str::to_owned)
            .into_iter()
            .chain(others.iter().cloned())
            .collect()
    }

    pub fn name(&self) -> &str {
        self.namespace.as_deref().unwrap_or(USUAL)
    }
}

pub struct Namespace<'a> {
    pub client: Client,
    pub name: &'a str,
}

impl<'a> Namespace<'a> {
    pub fn new(arguments: &'a Arguments) -> Result<Self> {
        Ok(Self {
            client: Client::new(&arguments.connection)?.for_tenant(arguments.tenant.as_deref()),
            name: arguments.name(),
        })
    }

    pub fn post(&self, action: &str, body: &Value) -> Result<Reply> {
        self.client.send(
            Method::POST,
            &["v1", "memory", self.name, action],
            Some(body),
        )
    }

    /// What the app's reader makes of a file. Nothing is stored.
    pub fn preview(&self, file_name: &str, bytes: Vec<u8>) -> Result<Reply> {
        let mut url = self
            .client
            .url(&["v1", "memory", self.name, "files", file_name])?;
        url.set_query(Some("preview=true"));
        self.client.put_bytes(url, bytes)
    }

    pub fn exists(&self) -> Result<bool> {
        let mut url = self.client.url(&["v1", "memory", self.name, "documents"])?;
        url.query_pairs_mut().append_pair("limit", "1");
        let reply = self.client.send_to(Method::GET, url, None)?;
        if reply.status == 404 {
            Ok(false)
        } else {
            reply.success().map(|_| true)
        }
    }

    pub fn each_document(
        &self,
        with_text: bool,
        visit: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let mut url = self.client.url(&["v1", "memory", self.name, "documents"])?;
        url.query_pairs_mut()
            .append_pair("text", &with_text.to_string());
        self.client.each(&url, visit)
    }
}

pub fn export(arguments: &Arguments) -> Result<()> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    Namespace::new(arguments)?.each_document(true, |mut document| {
        if let Some(fields) = document.as_object_mut() {
            fields.retain(|name, value| match name.as_str() {
                "version" | "stored_at" | "source_file" => false,
                // Read back, an empty restriction would lift one that has been set since.
                "scopes" => *value != json!([]),
                "sensitive" => *value == true,
                _ => !value.is_null(),
            });
        }
        Ok(writeln!(out, "{document}")?)
    })?;
    Ok(out.flush()?)
}

/// Returns once nothing remains, with how many chunks it has indexed and how many embedded.
pub fn finish_indexing(client: &Client, namespace: &str) -> Result<(u64, u64)> {
    let progress = ProgressBar::new(0);
    progress.set_style(ProgressStyle::with_template(
        "{wide_bar} {pos}/{len} chunks, {eta} left",
    )?);
    let (mut indexed, mut embedded) = (0, 0);
    loop {
        let slice = client
            .send(
                Method::POST,
                &["v1", "memory", namespace, "reindex"],
                Some(&json!({})),
            )?
            .success()?;
        let count = |field| {
            slice
                .get(field)
                .and_then(Value::as_u64)
                .context("the reply holds no counts")
        };
        indexed += count("indexed")?;
        embedded += count("embedded")?;
        progress.set_position(indexed + embedded);
        progress.set_length(progress.position() + count("remaining")?);
        if count("remaining")? == 0 {
            break;
        }
    }
    progress.finish_and_clear();
    Ok((indexed, embedded))
}

pub fn reindex(arguments: &Arguments) -> Result<()> {
    let (indexed, embedded) =
        finish_indexing(&Namespace::new(arguments)?.client, arguments.name())?;
    if arguments.connection.json {
        println!("{}", json!({"indexed": indexed, "embedded": embedded}));
    } else {
        println!(
            "{}: {indexed} chunks indexed again, {embedded} chunks embedded, none left",
            arguments.name()
        );
    }
    Ok(())
}
