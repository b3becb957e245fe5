//! `POST /v1/memory/{namespace}/documents`.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use whorl_guest::WASI;
use whorl_ports::TimeSlice;
use whorl_types::common::Caller;
use whorl_types::documents::{
    Attributes, Batch, Change, Document, Kind, Receipt, Restrictions, Submission,
};

use crate::bindings::whorl::memory::collections;
use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::{input, view};
use whorl_types::LONGEST_USER;

const MOST_DOCUMENTS: usize = 1000;
const LONGEST_TEXT: usize = 4 << 20;
const LONGEST_LABEL: usize = 2048;
const LONGEST_METADATA: usize = 64 << 10;

/// One of these that is left out stays as it was. Only naming it changes or lifts it.
const RESTRICTIONS: [(&str, Restrictions); 4] = [
    ("user", Restrictions::USER),
    ("scopes", Restrictions::SCOPES),
    ("sensitive", Restrictions::SENSITIVE),
    ("expires_at", Restrictions::EXPIRY),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    /// Read one by one, so that other requests can run between two, and a bad document does not
    /// take the others with it.
    documents: Vec<Box<RawValue>>,
    language: Option<String>,
    dry_run: Option<bool>,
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
    #[serde(rename = "type")]
    kind: Option<Kind>,
    importance: Option<f64>,
    user: Option<String>,
    scopes: Option<Vec<String>>,
    sensitive: Option<bool>,
    created_at: Option<Timestamp>,
    expires_at: Option<Timestamp>,
    source_file: Option<String>,
}

pub async fn store(
    caller: Caller,
    namespace: String,
    request: &Request,
    mut trace: Trace,
) -> Result<Reply> {
    // Reading the body has taken a turn already.
    WASI.yield_now().await;
    let mut slice = TimeSlice::start(WASI);
    let Body {
        documents,
        language,
        dry_run,
    } = request.json()?;
    input::within(
        "the number of `documents`",
        documents.len(),
        1..=MOST_DOCUMENTS,
    )?;
    if language
        .as_ref()
        .is_some_and(|code| code.len() != 2 || !code.bytes().all(|byte| byte.is_ascii_lowercase()))
    {
        return Err(ApiError::invalid(
            "`language` is an ISO 639-1 code, such as `de`",
        ));
    }

    let (mut accepted, mut checks, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (place, json) in documents.into_iter().enumerate() {
        slice.yield_if_spent().await;
        let fields: Map<String, Value> = serde_json::from_str(json.get()).map_err(|error| {
            ApiError::invalid(format!("`documents[{place}]`: {:.300}", error.to_string()))
        })?;
        let id = fields.get("id").cloned();
        checks.push((
            id,
            check(fields, &mut seen).map(|submission| accepted.push(submission)),
        ));
    }

    let batch = Batch {
        documents: accepted,
        language,
        dry_run: dry_run.unwrap_or(false),
    };
    let (receipts, report) = collections::ingest(caller, namespace, batch).await?;
    trace.drop_texts();
    let told = trace.close(report).await;

    // There is a receipt for each document that has passed its check.
    let mut receipts = receipts.into_iter();
    let outcome = |(id, check): (_, Result<()>)| match check {
        Ok(()) => Some((id, receipts.next()?.map_err(ApiError::from))),
        Err(error) => Some((id, Err(error))),
    };
    let outcomes: Vec<_> = checks.into_iter().filter_map(outcome).collect();
    let results: Vec<_> = outcomes.iter().map(show).collect();

    match failure_of_all(outcomes.into_iter().map(|(_, outcome)| outcome)) {
        Some(mut error) => {
            error.message.insert_str(0, "no document was stored: ");
            Err(error.detail("results", results))
        }
        None => Ok(Reply::ok(&view::joined(json!({"results": results}), told))),
    }
}

/// If every document has failed, the first failure with the highest status: a spent budget or an
/// outage says more than a bad document beside it.
fn failure_of_all(outcomes: impl Iterator<Item = Result<Receipt>>) -> Option<ApiError> {
    let errors: Vec<_> = outcomes.map(Result::err).collect::<Option<_>>()?;
    errors.into_iter().rev().max_by_key(|error| error.status)
}

fn check(fields: Map<String, Value>, seen: &mut BTreeSet<String>) -> Result<Submission> {
    let left_out = RESTRICTIONS
        .into_iter()
        .filter(|(field, _)| !fields.contains_key(*field));
    let inherited = left_out.map(|(_, restriction)| restriction).collect();
    let given: Incoming = input::value(fields.into())?;
    let label = |field, text: Option<String>| {
        text.filter(|text| !text.trim().is_empty())
            .map(|text| input::text(field, text, LONGEST_LABEL))
            .transpose()
    };
    let usual = Attributes::default();
    let attributes = Attributes {
        title: label("title", given.title)?,
        url: label("url", given.url)?,
        tags: input::labels("tags", given.tags)?,
        metadata: given
            .metadata
            .map(|fields| input::text("metadata", json!(fields).to_string(), LONGEST_METADATA))
            .transpose()?,
        kind: given.kind.unwrap_or(usual.kind),
        importance: input::within(
            "`importance`",
            given.importance.unwrap_or(usual.importance),
            0.0..=1.0,
        )?,
        user: given
            .user
            .map(|user| input::text("user", user, LONGEST_USER))
            .transpose()?,
        scopes: input::labels("scopes", given.scopes)?,
        sensitive: given.sensitive.unwrap_or(usual.sensitive),
        created_at: given.created_at.map(Timestamp::as_millisecond),
        expires_at: given.expires_at.map(Timestamp::as_millisecond),
        source: label("source_file", given.source_file)?,
    };
    let id = checked_id(input::text("id", given.id, LONGEST_LABEL)?)?;
    let document = Document {
        text: input::text("text", given.text, LONGEST_TEXT)?,
        id,
        attributes,
    };
    if seen.insert(document.id.clone()) {
        Ok(Submission {
            document,
            inherited,
        })
    } else {
        Err(ApiError::invalid(
            "an earlier document in this request has the same `id`",
        ))
    }
}

/// No database takes a NUL in a text.
pub fn checked_id(id: String) -> Result<String> {
    if id.contains('\0') {
        Err(ApiError::invalid("`id` holds a NUL character"))
    } else {
        Ok(id)
    }
}

fn show((id, outcome): &(Option<Value>, Result<Receipt>)) -> Value {
    let Receipt { version, change } = match outcome {
        Ok(receipt) => receipt,
        Err(error) => return json!({"id": id, "status": "failed", "error": error.object()}),
    };
    let status = match change {
        Change::Created => "created",
        Change::Updated => "updated",
        Change::Unchanged => "unchanged",
    };
    json!({"id": id, "status": status, "version": version})
}
