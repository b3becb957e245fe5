//! Stores documents batch by batch, and keeps the result of each.

use std::collections::HashSet;

use serde_json::{Value, json};
use whorl_files::Fields;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Batch, Change, Receipt, Submission};

use super::submission;
use crate::bindings::whorl::memory::collections;
use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::trace::Trace;
use crate::view;

/// Of one batch.
pub const MOST_DOCUMENTS: usize = 1000;

/// What has become of one document.
pub enum Outcome {
    /// It is in the batch that has not been sent yet.
    Waiting,
    Stored(Receipt),
    /// For this reason.
    Skipped(String),
    Failed(ApiError),
}

pub struct Results {
    caller: Caller,
    namespace: String,
    /// With the documents that are waiting.
    batch: Batch,
    /// Each with the fields that name it in the reply.
    pub outcomes: Vec<(Value, Outcome)>,
    pub ids: HashSet<String>,
    pub report: Report,
    /// That of a whole batch, such as a spent budget, which every later one would meet too.
    stopped_by: Option<ApiError>,
}

impl Results {
    pub fn new(
        caller: Caller,
        namespace: String,
        language: Option<String>,
        dry_run: bool,
    ) -> Result<Self> {
        Ok(Self {
            caller,
            namespace,
            batch: Batch {
                documents: Vec::new(),
                language: submission::checked_language(language)?,
                dry_run,
            },
            outcomes: Vec::new(),
            ids: HashSet::new(),
            report: Report::default(),
            stopped_by: None,
        })
    }

    /// Checks a document, and adds it to the batch. `name` stands for it in the reply.
    pub fn add(&mut self, name: Value, fields: Result<Fields>) {
        let outcome = match fields.and_then(|fields| self.admit(fields)) {
            Ok(submission) => {
                self.batch.documents.push(submission);
                Outcome::Waiting
            }
            Err(error) => Outcome::Failed(error),
        };
        self.outcomes.push((name, outcome));
    }

    pub fn is_batch_full(&self) -> bool {
        self.batch.documents.len() == MOST_DOCUMENTS
    }

    fn admit(&mut self, fields: Fields) -> Result<Submission> {
        let submission = submission::check(fields)?;
        if !self.ids.insert(submission.document.id.clone()) {
            return Err(ApiError::invalid(
                "an earlier document in this request has the same `id`",
            ));
        }
        self.stopped_by.clone().map_or(Ok(submission), Err)
    }

    /// Stores those that are waiting. It fails only if nothing of this request has been stored.
    pub async fn flush(&mut self) -> Result<()> {
        let documents = std::mem::take(&mut self.batch.documents);
        let batch = Batch {
            documents,
            ..self.batch.clone()
        };
        let receipts =
            match collections::ingest(self.caller.clone(), self.namespace.clone(), batch).await {
                Ok((receipts, report)) => {
                    self.report.add(report);
                    receipts
                }
                Err(error)
                    if self
                        .outcomes
                        .iter()
                        .any(|(_, it)| matches!(it, Outcome::Stored(_))) =>
                {
                    vec![Err(error); MOST_DOCUMENTS]
                }
                Err(error) => return Err(error.into()),
            };

        let waiting = self
            .outcomes
            .iter_mut()
            .filter(|(_, it)| matches!(it, Outcome::Waiting));
        for ((_, outcome), receipt) in waiting.zip(receipts) {
            *outcome = receipt.map_or_else(|error| Outcome::Failed(error.into()), Outcome::Stored);
            if let Outcome::Failed(error) = outcome
                && error.status >= 429
            {
                self.stopped_by.get_or_insert_with(|| error.clone());
            }
        }
        Ok(())
    }

    pub fn errors(&self) -> impl DoubleEndedIterator<Item = &ApiError> {
        self.outcomes
            .iter()
            .filter_map(|(_, outcome)| match outcome {
                Outcome::Failed(error) => Some(error),
                _ => None,
            })
    }

    /// `more` are further fields of a success.
    pub async fn reply(mut self, mut trace: Trace, more: Value) -> Result<Reply> {
        trace.drop_texts();
        let told = trace.close(std::mem::take(&mut self.report)).await;
        let results = Value::from_iter(self.outcomes.iter().map(show));

        // A spent budget or an outage says more than a bad document beside it.
        let worst = self.errors().rev().max_by_key(|error| error.status);
        match worst
            .filter(|_| self.errors().count() == self.outcomes.len())
            .cloned()
        {
            Some(mut error) => {
                error.message.insert_str(0, "no document was stored: ");
                Err(error.detail("results", results))
            }
            None => {
                let pending = pending(self.caller, self.namespace).await;
                let parts = [pending, more, told].into_iter();
                Ok(Reply::ok(
                    &parts.fold(json!({"results": results}), view::joined),
                ))
            }
        }
    }
}

/// The field `pending`. It is left out if it cannot be read, since the write itself has succeeded.
pub async fn pending(caller: Caller, namespace: String) -> Value {
    match collections::pending(caller, namespace).await {
        Ok(chunks) => json!({"pending": chunks}),
        Err(_) => json!({}),
    }
}

pub fn receipt(Receipt { version, change }: &Receipt) -> Value {
    let status = match change {
        Change::Created => "created",
        Change::Updated => "updated",
        Change::Unchanged => "unchanged",
    };
    json!({"status": status, "version": version})
}

pub fn show((name, outcome): &(Value, Outcome)) -> Value {
    let outcome = match outcome {
        Outcome::Stored(stored) => receipt(stored),
        Outcome::Skipped(reason) => json!({"status": "skipped", "reason": reason}),
        Outcome::Failed(error) => json!({"status": "failed", "error": error.object()}),
        Outcome::Waiting => json!({"status": "failed"}),
    };
    view::joined(name.clone(), outcome)
}
