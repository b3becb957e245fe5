//! The namespace that a command works on, and `whorl export` and `whorl reindex`.

use std::io::Write;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Client, Connection, Reply};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The namespace
    #[arg(long, short, default_value = "docs")]
    pub namespace: String,
    /// The tenant to act for, when the key is the admin token
    #[arg(long)]
    tenant: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

pub struct Namespace<'a> {
    pub client: Client,
    name: &'a str,
}

impl<'a> Namespace<'a> {
    pub fn new(arguments: &'a Arguments) -> Result<Self> {
        Ok(Self {
            client: Client::new(&arguments.connection)?.for_tenant(arguments.tenant.as_deref()),
            name: &arguments.namespace,
        })
    }

    pub fn post(&self, action: &str, body: &Value) -> Result<Reply> {
        self.client.send(
            Method::POST,
            &["v1", "memory", self.name, action],
            Some(body),
        )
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

pub fn reindex(arguments: &Arguments) -> Result<()> {
    let (namespace, progress) = (Namespace::new(arguments)?, ProgressBar::new(0));
    loop {
        let slice = namespace.post("reindex", &json!({}))?.success()?;
        let count = |field| {
            slice
                .get(field)
                .and_then(Value::as_u64)
                .context("the reply holds no counts")
        };
        progress.inc(count("embedded")?);
        progress.set_length(progress.position() + count("remaining")?);
        if count("remaining")? == 0 {
            break;
        }
    }
    progress.finish_and_clear();
    if arguments.connection.json {
        println!("{}", json!({"embedded": progress.position()}));
    } else {
        println!(
            "{}: {} chunks embedded, none left",
            arguments.namespace,
            progress.position()
        );
    }
    Ok(())
}
