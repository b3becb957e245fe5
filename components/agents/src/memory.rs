//! Memory as agents and workflows use it.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_definitions::require;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::{Attributes, Document, Hit, Kind, Query, Restrictions, Submission};

use crate::Result;
use crate::bindings::whorl::memory::collections::{self, Batch};
use crate::bindings::whorl::memory::retrieval;
use crate::context::Context;

pub const USUAL_LIMIT: u32 = 5;
const LONGEST_QUERY: usize = 16 << 10;

/// The start of a longer text is searched for.
pub fn query(namespace: &str, text: &str, limit: Option<u32>) -> Result<Query> {
    require!(!text.trim().is_empty(), "the query is empty");
    let start = text.get(..text.floor_char_boundary(LONGEST_QUERY)).unwrap_or_default();
    Ok(Query::plain(namespace, start, limit.unwrap_or(USUAL_LIMIT)))
}

/// The passages, and what finding them has cost.
pub async fn search(context: Context<'_>, caller: Caller, query: Query) -> Result<(Value, u64)> {
    let (hits, report) = retrieval::search(caller, query).await?;
    context.shared.is_private.update(|was| was || hits.iter().any(|hit| hit.passage.attributes.is_private()));
    let show = |Hit { passage, .. }: &Hit| {
        let title = &passage.attributes.title;
        json!({"document_id": passage.document_id, "title": title, "text": passage.text})
    };
    Ok((hits.iter().map(show).collect(), context.charge(report)))
}

/// Without an id, the same note of the same user is stored once. Only that user will find it.
pub async fn store(
    context: Context<'_>,
    caller: Caller,
    namespace: &str,
    id: Option<String>,
    text: String,
) -> Result<(Value, u64)> {
    require!(!text.trim().is_empty(), "the text to store is empty");
    require!(
        id.as_ref().is_none_or(|id| (1..=2048).contains(&id.len()) && !id.contains('\0')),
        "`document_id` is 1 to 2048 bytes"
    );
    let digest = hex::encode(Sha256::digest(json!([caller.user, text]).to_string()));
    let id = id.unwrap_or_else(|| format!("note-{digest:.24}"));
    // A note may repeat what the run has read, and must not be open to more readers than that was.
    let is_private = context.shared.is_private.get();
    require!(!is_private, "nothing is stored after a sensitive or scoped document has been read");
    let attributes = Attributes { kind: Kind::Episodic, user: caller.user.clone(), ..Attributes::default() };
    let mut left_out = Restrictions::all();
    left_out.set(Restrictions::USER, caller.user.is_none());
    let documents = vec![Submission { document: Document { id: id.clone(), text, attributes }, inherited: left_out }];
    let batch = Batch { documents, language: None, dry_run: false };
    let caller = Caller { sources: context.writer().sources, ..caller };
    let (mut receipts, report) = collections::ingest(caller, namespace.to_owned(), batch).await?;
    let cost = context.charge(report);
    let receipt = receipts.pop().unwrap_or_else(|| Err(Error::Storage("the note was not stored".into())))?;
    Ok((json!({"document_id": id, "version": receipt.version}), cost))
}
