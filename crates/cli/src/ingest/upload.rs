//! Sends documents in batches, and keeps the result of each.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::formats::Record;
use crate::client::{Client, error_message};

/// Small enough that a batch never holds the database's write lock for long.
const BATCH_DOCUMENTS: usize = 200;
const BATCH_BYTES: usize = 1 << 20;

/// A request may have 10 MiB.
const LARGEST_DOCUMENT: usize = 9 << 20;

#[derive(Default, Serialize)]
pub struct Report {
    pub created: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub failed: Vec<Failure>,
    pub skipped: Vec<String>,
}

#[derive(Serialize)]
pub struct Failure {
    pub source: String,
    pub error: String,
}

#[derive(Default)]
struct Batch {
    sources: Vec<String>,
    documents: Vec<Value>,
    bytes: usize,
    progress: u64,
}

pub struct Upload<'a> {
    client: &'a Client,
    namespace: &'a str,
    progress: &'a ProgressBar,
    batch: Batch,
    /// Where each id was first seen. A second use would replace the first in silence.
    origins: HashMap<String, String>,
    report: Report,
}

impl<'a> Upload<'a> {
    pub fn new(client: &'a Client, namespace: &'a str, progress: &'a ProgressBar) -> Self {
        Self {
            client,
            namespace,
            progress,
            batch: Batch::default(),
            origins: HashMap::new(),
            report: Report::default(),
        }
    }

    /// A bad record goes into the report. Only a failure of the whole request is an error.
    pub fn add(&mut self, Record { source, document }: Record, progress: u64) -> Result<()> {
        match document.and_then(|document| Ok((self.admit(&source, &document)?, document))) {
            Ok((bytes, document)) => {
                if self.batch.documents.len() == BATCH_DOCUMENTS || self.batch.bytes + bytes > BATCH_BYTES {
                    self.send()?;
                }
                self.batch.sources.push(source);
                self.batch.documents.push(document);
                self.batch.bytes += bytes;
            }
            Err(error) => self.report.failed.push(Failure { source, error: format!("{error:#}") }),
        }
        self.batch.progress += progress;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Report> {
        self.send()?;
        Ok(self.report)
    }

    /// The document's size on the wire.
    fn admit(&mut self, source: &str, document: &Value) -> Result<usize> {
        let id = document.get("id").and_then(Value::as_str).unwrap_or_default();
        let origin = self.origins.entry(id.to_owned()).or_insert_with(|| source.to_owned());
        ensure!(origin == source, "its id `{id}` is also the id of {origin}");
        let bytes = document.to_string().len();
        ensure!(bytes <= LARGEST_DOCUMENT, "it is too large for one document, whose text may have 4 MiB: split it");
        Ok(bytes)
    }

    fn send(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        if batch.documents.is_empty() {
            return Ok(());
        }
        let route = ["v1", "memory", self.namespace, "documents"];
        let reply = self.client.send(Method::POST, &route, Some(&json!({"documents": batch.documents})))?;
        // A batch in which every document is bad is refused, with the same list inside the error.
        let holder = match reply.body.get("error").filter(|error| error.get("results").is_some()) {
            Some(error) => error.clone(),
            None => reply.success()?,
        };
        let results = holder.get("results").and_then(Value::as_array).context("the reply holds no results")?;
        for (source, result) in batch.sources.into_iter().zip(results) {
            match result.get("status").and_then(Value::as_str) {
                Some("created") => self.report.created += 1,
                Some("updated") => self.report.updated += 1,
                Some("unchanged") => self.report.unchanged += 1,
                _ => self.report.failed.push(Failure { source, error: error_message(result).to_owned() }),
            }
        }
        self.progress.inc(batch.progress);
        Ok(())
    }
}
