//! `PATCH /v1/memory/{namespace}/documents/{id}`.

use serde_json::json;
use whorl_files::Fields;
use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{
    Batch, Change, Document, Receipt, Restrictions, StoredDocument, Submission,
};

use super::results;
use super::submission::{self, checked_id};
use crate::bindings::whorl::memory::collections;
use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::{input, view};

/// The body is a JSON merge patch of the document's fields.
pub async fn patch(
    caller: Caller,
    namespace: String,
    id: String,
    request: &Request,
    mut trace: Trace,
) -> Result<Reply> {
    let patch: Fields = request.json()?;
    if patch.contains_key("id") {
        return Err(ApiError::invalid("a document's `id` cannot be changed"));
    }
    let StoredDocument {
        document, version, ..
    } = collections::get(
        caller.clone(),
        namespace.clone(),
        checked_id(id.clone())?,
        None,
    )
    .await?;

    let mut fields = view::joined(
        view::attributes(&document.attributes),
        json!({"id": id, "text": document.text}),
    );
    json_patch::merge(&mut fields, &patch.into());
    let amended = submission::check(input::value(fields)?)?.document;

    // A stored document may lack the `created_at` that it is shown with, and would count as changed.
    let (receipt, report) = if amended == document {
        (
            Receipt {
                version,
                change: Change::Unchanged,
            },
            Report::default(),
        )
    } else {
        store(caller.clone(), namespace.clone(), amended, version).await?
    };
    trace.drop_texts();
    let shown = view::joined(json!({"id": id}), results::receipt(&receipt));
    let shown = view::joined(shown, results::pending(caller, namespace).await);
    Ok(Reply::ok(&view::joined(shown, trace.close(report).await)))
}

async fn store(
    caller: Caller,
    namespace: String,
    document: Document,
    version: u32,
) -> Result<(Receipt, Report)> {
    let batch = Batch {
        documents: vec![Submission {
            document,
            inherited: Restrictions::empty(),
            amends: Some(version),
        }],
        language: None,
        dry_run: false,
    };
    let (mut receipts, report) = collections::ingest(caller, namespace, batch).await?;
    let receipt = receipts
        .pop()
        .ok_or_else(|| Error::Storage("the document was not stored".into()))?;
    Ok((receipt?, report))
}
