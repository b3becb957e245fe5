//! Memory as agents and workflows use it.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_definitions::require;
use whorl_types::Result;
use whorl_types::common::Caller;
use whorl_types::documents::{Hit, Query};

use crate::context::Context;

const USUAL_LIMIT: u32 = 5;
const LONGEST_QUERY: usize = 16 << 10;
const LONGEST_ID: usize = 2048;

/// What memory has given, as a model or a later step reads it.
pub struct Recalled {
    pub output: Value,
    /// The passages that `output` shows.
    pub hits: Vec<Hit>,
    /// In picodollars.
    pub cost: u64,
}

/// A search for `text`, or for its start if it is long.
pub fn query(namespaces: Vec<String>, text: &str, limit: Option<u32>) -> Result<Query> {
    require!(!text.trim().is_empty(), "the query is empty");
    let start = text
        .get(..text.floor_char_boundary(LONGEST_QUERY))
        .unwrap_or_default();
    Ok(Query::plain(
        namespaces,
        start,
        limit.unwrap_or(USUAL_LIMIT),
    ))
}

pub async fn search(context: Context<'_>, caller: Caller, query: Query) -> Result<Recalled> {
    let (hits, report) = context.ports.documents.search(caller, query).await?;
    context.note_privacy(hits.iter().map(|hit| &hit.passage));

    let show = |Hit { passage, .. }: &Hit| {
        let title = &passage.attributes.title;
        let mut shown =
            json!({"document_id": passage.document_id, "title": title, "text": passage.text});
        let context = [
            ("page", json!(passage.page)),
            (
                "headings",
                json!(Some(&passage.headings).filter(|all| !all.is_empty())),
            ),
            ("table_head", json!(passage.table_head)),
            ("lead_in", json!(passage.lead_in)),
        ];
        if let Some(fields) = shown.as_object_mut() {
            let given = context.into_iter().filter(|(_, value)| !value.is_null());
            fields.extend(given.map(|(name, value)| (name.to_owned(), value)));
        }
        shown
    };
    Ok(Recalled {
        output: hits.iter().map(show).collect(),
        hits,
        cost: context.charge(report),
    })
}

/// Keeps a note that only the caller's end user will find. Without an id, the same note of the same
/// user is stored once.
pub async fn store(
    context: Context<'_>,
    caller: Caller,
    namespace: &str,
    id: Option<String>,
    text: String,
) -> Result<Recalled> {
    require!(!text.trim().is_empty(), "the text to store is empty");
    let id = id.unwrap_or_else(|| {
        let digest = Sha256::digest(json!([caller.user, text]).to_string());
        format!("note-{:.24}", hex::encode(digest))
    });
    require!(
        (1..=LONGEST_ID).contains(&id.len()) && !id.contains('\0'),
        "`document_id` is 1 to {LONGEST_ID} bytes"
    );
    // A note may repeat what the run has read, and must not be open to more readers than that was.
    require!(
        !context.shared.is_private(),
        "nothing is stored after a sensitive or scoped document has been read"
    );

    let caller = Caller {
        sources: context.writer().sources,
        ..caller
    };
    let (receipt, report) = context
        .ports
        .documents
        .keep_note(caller, namespace, &id, text)
        .await?;
    let cost = context.charge(report);
    Ok(Recalled {
        output: json!({"document_id": id, "version": receipt?.version}),
        hits: Vec::new(),
        cost,
    })
}
