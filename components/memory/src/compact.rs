//! Replacing old, small memories by summaries. A summary is stored before what it replaces is deleted.

use std::collections::BTreeMap;

use serde_json::json;
use sha2::{Digest, Sha256};
use whorl_protocol::errand;
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::documents::{Attributes, Condition, Document, Kind, Restrictions, Test};
use whorl_types::settings::Model;
use whorl_types::{EXTRACTIVE, Error, sources};

use crate::bindings::exports::whorl::memory::collections::{Batch, Compacted, Compaction};
use crate::bindings::whorl::gateway::models;
use crate::bindings::whorl::store::library;
use crate::ingest::StorageLimit;
use crate::shelf::Shelf;
use crate::{Result, browse, ingest};

const PAGE: u32 = 1000;
const LARGEST_GROUP: usize = 20;

/// So that a call ends within a host's time limit.
const GROUPS_AT_ONCE: usize = 3;

/// Room for a memory's attributes, so that no long text is read only to be passed over.
const HEAD_BYTES: u64 = 4096;

const SUMMARY_PREFIX: &str = "summary-";
const INSTRUCTIONS: &str = "Merge the memories, oldest first, into one short summary in their own language. \
    Keep every name, number, date, preference and decision, prefer the later of two that disagree, and add nothing.";

/// Each with its row.
type Group = Vec<(u64, Document)>;

pub async fn slice(caller: &Caller, shelf: &Shelf, compaction: Compaction) -> Result<(Compacted, Report)> {
    let settings = crate::settings().await?;
    let model = match compaction.model.as_ref().unwrap_or(&settings.default_model).as_str() {
        EXTRACTIVE => return Err(Error::InvalidRequest("compaction needs a `model` that can write".into())),
        name => settings.model(name)?,
    };
    let (groups, last) = groups(shelf, &compaction).await?;
    let next = if groups.len() > GROUPS_AT_ONCE { Some(compaction.after) } else { last };
    let (mut done, mut report) = (Compacted { memories: 0, summaries: Vec::new(), next }, Report::default());
    for group in groups.into_iter().take(GROUPS_AT_ONCE) {
        let summary = summarise(caller, model, &group, &mut report).await?;
        done.summaries.push(summary.id.clone());
        // A memory that is deleted while the model writes must not live on in the summary.
        let of_memory = |(_, memory): &(u64, Document)| sources::document(&caller.tenant, shelf.name(), &memory.id);
        let writer = Caller { sources: group.iter().map(of_memory).collect(), ..caller.clone() };
        let batch = Batch { documents: vec![(summary, Restrictions::empty())], language: None, dry_run: false };
        // It frees more than it takes, so a tenant that is full can still compact.
        let (results, spent) = ingest::ingest(&writer, shelf, batch, StorageLimit::Waived).await?;
        report.add(spent);
        results.into_iter().try_for_each(|result| result.map(drop))?;
        done.memories += library::delete(shelf.place(), group.into_iter().map(|(row, _)| row).collect()).await?;
    }
    Ok((done, report))
}

/// Only memories that the same readers and filters find are merged. Also returns the last id of a full page.
async fn groups(
    shelf: &Shelf,
    Compaction { created_by, longest, after, .. }: &Compaction,
) -> Result<(Vec<Group>, Option<String>)> {
    let kinds = [Kind::Conversation, Kind::Workflow, Kind::Episodic].map(|kind| json!(kind).to_string());
    let filter = [("type", Test::OneOf(kinds.into())), ("created_at", Test::Within((f64::MIN, *created_by as f64)))];
    let filter = filter.map(|(field, test)| Condition { field: field.into(), test });
    let mut page = library::versions(shelf.place(), shelf.visible(&filter), after.clone(), PAGE).await?;
    let last = page.get(PAGE as usize - 1).map(|version| version.id.clone());
    page.retain(|version| version.bytes <= u64::from(*longest) + HEAD_BYTES && !version.id.starts_with(SUMMARY_PREFIX));
    let rows: BTreeMap<_, _> = page.iter().map(|version| (&version.id, version.row)).collect();

    let mut alike = BTreeMap::<String, Group>::new();
    for document in browse::read(shelf, &page, true).await?.into_iter().map(|stored| stored.document) {
        let Attributes { kind, user, scopes, sensitive, tags, expires_at, .. } = &document.attributes;
        // A summary would outlive a memory that is meant to expire.
        if let Some(row) =
            rows.get(&document.id).filter(|_| expires_at.is_none() && document.text.len() <= *longest as usize)
        {
            alike.entry(json!([kind, user, scopes, sensitive, tags]).to_string()).or_default().push((*row, document));
        }
    }
    alike.values_mut().for_each(|all| all.sort_by_key(|(_, document)| document.attributes.created_at));
    Ok((
        alike
            .values()
            .flat_map(|all| all.chunks(LARGEST_GROUP))
            .filter(|group| group.len() > 1)
            .map(<[_]>::to_vec)
            .collect(),
        last,
    ))
}

async fn summarise(caller: &Caller, model: &Model, group: &Group, report: &mut Report) -> Result<Document> {
    let memories = || group.iter().map(|(_, document)| document);
    let texts: Vec<_> = memories().map(|document| &document.text).collect();
    let schema = json!({
        "type": "object",
        "properties": {"summary": {"type": "string"}},
        "required": ["summary"],
        "additionalProperties": false,
    });
    let call = errand::ask(model, INSTRUCTIONS, &json!({"memories": texts}), Some(schema), 2048);
    // Under a schema, a refusal or a reply that was cut short cannot pass for a summary.
    let summary = errand::field(&report.charge(models::complete(caller.clone(), call).await)?, "summary");
    let text = summary.as_ref().and_then(|summary| summary.as_str()).filter(|text| !text.trim().is_empty());
    let text = text
        .ok_or_else(|| Error::provider(Fault::InvalidOutput, "the model wrote no summary, so the memories are kept"))?;

    let rows: Vec<_> = group.iter().map(|(row, _)| row).collect();
    let newest = memories().next_back().map(|document| document.attributes.clone()).unwrap_or_default();
    let attributes = Attributes {
        title: None,
        url: None,
        source: None,
        metadata: Some(json!({"summarises": memories().map(|document| &document.id).collect::<Vec<_>>()}).to_string()),
        importance: memories().map(|document| document.attributes.importance).fold(0.0, f64::max),
        ..newest
    };
    // Named after its group, so that a call that is cut off and sent again leaves one summary.
    Ok(Document {
        id: format!("{SUMMARY_PREFIX}{:.16}", hex::encode(Sha256::digest(json!(rows).to_string()))),
        text: text.to_owned(),
        attributes,
    })
}
