//! `/v1/memory/{namespace}/documents`.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use whorl_types::common::Caller;
use whorl_types::documents::{Change, Document, Receipt, StoredDocument};

use crate::bindings::whorl::memory::collections;
use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::request::Request;
use crate::{input, view};

const MOST_DOCUMENTS: usize = 1000;
const LONGEST_TEXT: usize = 4 << 20;
const LONGEST_LABEL: usize = 2048;
const MOST_TAGS: usize = 64;
const LONGEST_TAG: usize = 256;
const LONGEST_METADATA: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch {
    /// Read one by one, so that a bad document does not take the others with it.
    documents: Vec<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Incoming {
    id: String,
    text: String,
    title: Option<String>,
    url: Option<String>,
    tags: Option<Vec<String>>,
    metadata: Option<Map<String, Value>>,
}

pub async fn store(caller: Caller, namespace: String, request: &Request) -> Result<Reply> {
    let batch: Batch = request.json()?;
    input::within("the number of `documents`", batch.documents.len(), 1..=MOST_DOCUMENTS)?;

    let (mut accepted, mut checks, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for fields in batch.documents {
        let id = fields.get("id").cloned();
        checks.push((id, check(fields, &mut seen).map(|document| accepted.push(document))));
    }
    let first_problem = checks.first().and_then(|(_, check)| check.as_ref().err()).map(|error| error.message.clone());
    let refusal = first_problem.filter(|_| accepted.is_empty());
    let mut receipts = collections::ingest(caller, namespace, accepted).await?.into_iter();
    let results = checks.into_iter().filter_map(|(id, check)| match check {
        Ok(()) => Some(stored(id, receipts.next()?)),
        Err(error) => Some(json!({"id": id, "status": "failed", "error": error.object()})),
    });
    let results: Vec<Value> = results.collect();
    match refusal {
        Some(problem) => {
            Err(ApiError::invalid(format!("no document was stored: {problem}")).detail("results", results))
        }
        None => Ok(Reply::ok(&json!({"results": results}))),
    }
}

fn check(fields: Map<String, Value>, seen: &mut BTreeSet<String>) -> Result<Document> {
    let incoming: Incoming = input::value(fields.into())?;
    let label = |field, text: Option<String>| {
        text.filter(|text| !text.trim().is_empty()).map(|text| input::text(field, text, LONGEST_LABEL)).transpose()
    };
    let tags = incoming.tags.unwrap_or_default();
    input::within("the number of `tags`", tags.len(), 0..=MOST_TAGS)?;
    let metadata =
        incoming.metadata.map(|fields| input::text("metadata", Value::Object(fields).to_string(), LONGEST_METADATA));
    let document = Document {
        id: input::text("id", incoming.id, LONGEST_LABEL)?,
        text: input::text("text", incoming.text, LONGEST_TEXT)?,
        title: label("title", incoming.title)?,
        url: label("url", incoming.url)?,
        tags: tags.into_iter().map(|tag| input::text("tags", tag, LONGEST_TAG)).collect::<Result<_>>()?,
        metadata: metadata.transpose()?,
    };
    if document.id.contains('\0') {
        Err(ApiError::invalid("`id` holds a NUL character"))
    } else if seen.insert(document.id.clone()) {
        Ok(document)
    } else {
        Err(ApiError::invalid("an earlier document in this request has the same `id`"))
    }
}

fn stored(id: Option<Value>, receipt: Receipt) -> Value {
    let status = match receipt.change {
        Change::Created => "created",
        Change::Updated => "updated",
        Change::Unchanged => "unchanged",
    };
    json!({"id": id, "status": status, "version": receipt.version})
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Which {
    version: Option<u32>,
}

pub async fn get(caller: Caller, namespace: String, id: String, request: &Request) -> Result<Reply> {
    let Which { version } = request.query()?;
    let StoredDocument { document, version, stored_at } = collections::get(caller, namespace, id, version).await?;
    Ok(Reply::ok(&json!({
        "id": document.id,
        "version": version,
        "stored_at": view::time(stored_at),
        "title": document.title,
        "url": document.url,
        "tags": document.tags,
        "metadata": document.metadata.and_then(|json| serde_json::from_str::<Value>(&json).ok()),
        "text": document.text,
    })))
}

pub async fn delete(caller: Caller, namespace: String, id: String) -> Result<Reply> {
    collections::delete(caller, namespace, id.clone()).await?;
    Ok(Reply::ok(&view::deleted(&id)))
}
