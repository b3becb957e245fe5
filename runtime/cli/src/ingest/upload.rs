//! Sends documents in batches, and keeps the result of each.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::Value;

use super::read::Record;
use crate::client::error_message;
use crate::namespace::Namespace;

/// Small enough that a batch never holds the database's write lock for long.
const BATCH_DOCUMENTS: usize = 200;
const BATCH_BYTES: usize = 1 << 20;

/// A request may have 32 MiB.
const LARGEST_DOCUMENT: usize = 31 << 20;

#[derive(Default, Serialize)]
pub struct Report {
    pub created: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub failed: Vec<Failure>,
    pub skipped: Vec<String>,
    pub warnings: Vec<Note>,
    pub pruned: Vec<String>,
    /// How many chunks of the namespace still wait for their vectors.
    pub pending: u64,
    /// Where each id was first seen. A second use would replace the first in silence.
    #[serde(skip)]
    pub origins: HashMap<String, String>,
    #[serde(skip)]
    pub unchanged_ids: HashSet<String>,
}

#[derive(Serialize)]
pub struct Failure {
    #[serde(skip)]
    pub file: String,
    pub source: String,
    pub error: String,
}

/// What there is to say of a file that has not failed.
#[derive(Serialize)]
pub struct Note {
    pub source: String,
    pub message: String,
}

impl Note {
    pub fn new(file: &str, message: String) -> Self {
        Self {
            source: file.to_owned(),
            message,
        }
    }
}

#[derive(Default)]
struct Batch {
    /// The file of each document, and its place in it.
    sources: Vec<(String, String)>,
    documents: Vec<Value>,
    bytes: usize,
    progress: u64,
}

pub struct Upload<'a> {
    namespace: &'a Namespace<'a>,
    /// The fields that each request has besides its documents.
    options: Value,
    progress: &'a ProgressBar,
    batch: Batch,
    report: Report,
}

impl<'a> Upload<'a> {
    pub fn new(namespace: &'a Namespace, options: Value, progress: &'a ProgressBar) -> Self {
        Self {
            namespace,
            options,
            progress,
            batch: Batch::default(),
            report: Report::default(),
        }
    }

    /// A bad record goes into the report. Only a failure of the whole request is an error.
    pub fn add(
        &mut self,
        file: &str,
        Record { source, document }: Record,
        progress: u64,
    ) -> Result<()> {
        match document.and_then(|document| Ok((self.admit(&source, &document)?, document))) {
            Ok((bytes, document)) => {
                if self.batch.documents.len() == BATCH_DOCUMENTS
                    || self.batch.bytes + bytes > BATCH_BYTES
                {
                    self.send()?;
                }
                self.batch.sources.push((file.to_owned(), source));
                self.batch.documents.push(document);
                self.batch.bytes += bytes;
            }
            Err(error) => self.fail(file, source, &error),
        }
        self.batch.progress += progress;
        Ok(())
    }

    /// For a record that is known to be stored as it is.
    pub fn add_unchanged(
        &mut self,
        file: &str,
        Record { source, document }: Record,
        progress: u64,
    ) {
        match document.and_then(|document| self.admit(&source, &document)) {
            Ok(_) => self.report.unchanged += 1,
            Err(error) => self.fail(file, source, &error),
        }
        self.batch.progress += progress;
    }

    fn fail(&mut self, file: &str, source: String, error: &anyhow::Error) {
        self.report.failed.push(Failure {
            file: file.to_owned(),
            source,
            error: format!("{error:#}"),
        });
    }

    pub fn finish(mut self) -> Result<Report> {
        self.send()?;
        Ok(self.report)
    }

    /// The document's size on the wire.
    fn admit(&mut self, source: &str, document: &Value) -> Result<usize> {
        let id = document
            .get("id")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let origin = self
            .report
            .origins
            .entry(id.to_owned())
            .or_insert_with(|| source.to_owned());
        ensure!(origin == source, "its id `{id}` is also the id of {origin}");
        let bytes = document.to_string().len();
        ensure!(
            bytes <= LARGEST_DOCUMENT,
            "it is too large for one document, whose text may have 16 MiB: split it"
        );
        Ok(bytes)
    }

    fn send(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        if batch.documents.is_empty() {
            return Ok(());
        }
        let mut body = self.options.clone();
        if let Some(fields) = body.as_object_mut() {
            fields.insert("documents".into(), batch.documents.into());
        }
        let reply = self.namespace.post("documents", &body)?;
        // A batch in which every document is bad is refused, with the same list inside the error.
        // Any other refusal, such as a spent budget, would meet every later batch too.
        let holder = match reply
            .body
            .get("error")
            .filter(|error| error.get("results").is_some() && matches!(reply.status, 400 | 403))
        {
            Some(error) => error.clone(),
            None => reply.success()?,
        };
        if let Some(pending) = holder.get("pending").and_then(Value::as_u64) {
            self.report.pending = pending;
        }
        let warnings = holder
            .get("warnings")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        for warning in warnings.filter_map(Value::as_str) {
            if !self
                .report
                .warnings
                .iter()
                .any(|note| note.message == warning)
            {
                self.report
                    .warnings
                    .push(Note::new(self.namespace.name, warning.into()));
            }
        }
        let results = holder
            .get("results")
            .and_then(Value::as_array)
            .context("the reply holds no results")?;
        for ((file, source), result) in batch.sources.into_iter().zip(results) {
            match result.get("status").and_then(Value::as_str) {
                Some("created") => self.report.created += 1,
                Some("updated") => self.report.updated += 1,
                Some("unchanged") => {
                    self.report.unchanged += 1;
                    self.report
                        .unchanged_ids
                        .extend(result.get("id").and_then(Value::as_str).map(str::to_owned));
                }
                _ => self.report.failed.push(Failure {
                    file,
                    source,
                    error: error_message(result).to_owned(),
                }),
            }
        }
        self.progress.inc(batch.progress);
        Ok(())
    }
}
