//! Replacing old, small memories by summaries. A summary is stored before its memories are deleted.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_protocol::errand;
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::documents::{
    Attributes, Batch, Bounds, Compacted, Compaction, Condition, Document, Kind, Restrictions,
    Submission,
};
use whorl_types::index::Version;
use whorl_types::settings::Model;
use whorl_types::{EXTRACTIVE, Error, sources};

use crate::collection::Collection;
use crate::delete::delete_rows;
use crate::ingest::{StorageLimit, ingest};
use crate::memory::Memory;

/// How many memories one step looks at.
const PAGE: u32 = 1000;

/// How many memories one summary replaces at most.
const LARGEST_GROUP: usize = 20;

/// How many summaries one step writes, so that it ends within a host's time limit.
const GROUPS_AT_ONCE: usize = 3;

/// Room for a memory's attributes, so that no long text is read only to be passed over.
const HEAD_BYTES: u64 = 4096;

const SUMMARY_PREFIX: &str = "summary-";
const INSTRUCTIONS: &str = "Merge the memories, oldest first, into one short summary in their own \
    language. Keep every name, number, date, preference and decision, prefer the later of two that \
    disagree, and add nothing.";

/// A memory that may be summarised.
#[derive(Clone)]
struct Candidate {
    row: u64,
    document: Document,
}

impl Memory {
    /// Replaces a few groups of memories by their summaries.
    pub async fn compact(
        &self,
        caller: &Caller,
        namespace: &str,
        compaction: Compaction,
    ) -> Result<(Compacted, Report), Error> {
        let collection = Collection::writable(*self, caller, namespace)?;
        let model = match compaction
            .model
            .as_ref()
            .unwrap_or(&self.settings.default_model)
            .as_str()
        {
            EXTRACTIVE => {
                return Err(Error::InvalidRequest(
                    "compaction needs a `model` that can write".into(),
                ));
            }
            name => self.settings.model_for(caller, name)?,
        };

        let filter = [
            Condition::Kinds(vec![Kind::Conversation, Kind::Workflow, Kind::Episodic]),
            Condition::CreatedAt(Bounds {
                lowest: f64::MIN,
                highest: compaction.created_by as f64,
            }),
        ];
        let page = self
            .store
            .versions(
                &collection.id,
                collection.visible(&filter),
                &compaction.after,
                PAGE,
            )
            .await?;
        let end_of_full_page = page
            .get(PAGE as usize - 1)
            .map(|version| version.id.clone());
        let groups = group(candidates(&collection, page, compaction.longest).await?);
        let next = if groups.len() > GROUPS_AT_ONCE {
            Some(compaction.after)
        } else {
            end_of_full_page
        };

        let mut done = Compacted {
            memories: 0,
            summaries: Vec::new(),
            next,
        };
        let mut report = Report::default();
        for group in groups.iter().take(GROUPS_AT_ONCE) {
            let summary = summary_of(
                group,
                self.summarise(caller, model, group, &mut report).await?,
            );
            done.summaries.push(summary.id.clone());
            done.memories += replace(caller, &collection, group, summary, &mut report).await?;
        }
        Ok((done, report))
    }

    async fn summarise(
        &self,
        caller: &Caller,
        model: &Model,
        group: &[Candidate],
        report: &mut Report,
    ) -> Result<String, Error> {
        let texts: Vec<_> = group.iter().map(|memory| &memory.document.text).collect();
        // Under a schema, a refusal or a reply that was cut short cannot pass for a summary.
        let schema = json!({
            "type": "object",
            "properties": {"summary": {"type": "string"}},
            "required": ["summary"],
            "additionalProperties": false,
        });
        let call = errand::ask(
            model,
            INSTRUCTIONS,
            &json!({"memories": texts}),
            Some(schema),
            2048,
        );
        let reply = report.charge(self.models.complete(caller.clone(), call).await)?;

        match errand::field(&reply, "summary") {
            Some(Value::String(text)) if !text.trim().is_empty() => Ok(text),
            _ => Err(Error::provider(
                Fault::InvalidOutput,
                "the model wrote no summary, so the memories are kept",
            )),
        }
    }
}

/// The memories of a page that are short, are no summaries, and do not expire.
async fn candidates(
    collection: &Collection,
    mut page: Vec<Version>,
    longest: u32,
) -> Result<Vec<Candidate>, Error> {
    page.retain(|version| {
        version.bytes <= u64::from(longest) + HEAD_BYTES && !version.id.starts_with(SUMMARY_PREFIX)
    });
    let rows: BTreeMap<_, _> = page
        .iter()
        .map(|version| (&version.id, version.row))
        .collect();

    let documents = collection
        .with_texts(&page)
        .await?
        .into_iter()
        .map(|stored| stored.document);
    // A summary would outlive a memory that is meant to expire.
    let fit = documents
        .filter(|it| it.attributes.expires_at.is_none() && it.text.len() <= longest as usize);
    Ok(fit
        .filter_map(|document| {
            Some(Candidate {
                row: *rows.get(&document.id)?,
                document,
            })
        })
        .collect())
}

/// Groups of two or more, each oldest first, that the same readers and filters find.
fn group(mut candidates: Vec<Candidate>) -> Vec<Vec<Candidate>> {
    candidates.sort_by_key(|memory| memory.document.attributes.created_at);
    let mut alike = BTreeMap::<String, Vec<Candidate>>::new();
    for memory in candidates {
        let Attributes {
            kind,
            user,
            scopes,
            sensitive,
            tags,
            ..
        } = &memory.document.attributes;
        let audience = json!([kind, user, scopes, sensitive, tags]).to_string();
        alike.entry(audience).or_default().push(memory);
    }

    let groups = alike.values().flat_map(|all| all.chunks(LARGEST_GROUP));
    groups
        .filter(|group| group.len() > 1)
        .map(<[_]>::to_vec)
        .collect()
}

/// The document that stands for a group.
fn summary_of(group: &[Candidate], text: String) -> Document {
    let memories = || group.iter().map(|memory| &memory.document);
    let ids: Vec<_> = memories().map(|document| &document.id).collect();
    let newest = memories()
        .next_back()
        .map(|document| document.attributes.clone())
        .unwrap_or_default();
    let attributes = Attributes {
        title: None,
        url: None,
        source: None,
        metadata: Some(json!({"summarises": ids}).to_string()),
        importance: memories()
            .map(|document| document.attributes.importance)
            .fold(0.0, f64::max),
        ..newest
    };

    // It is named after its group, so that a call that is cut off and sent again leaves one
    // summary.
    let rows: Value = group.iter().map(|memory| memory.row).collect();
    let digest = hex::encode(Sha256::digest(rows.to_string()));
    Document {
        id: format!("{SUMMARY_PREFIX}{digest:.16}"),
        text,
        attributes,
    }
}

/// Stores a summary, deletes its memories, and says how many those were.
async fn replace(
    caller: &Caller,
    collection: &Collection,
    group: &[Candidate],
    summary: Document,
    report: &mut Report,
) -> Result<u32, Error> {
    // A memory that was deleted while the model wrote must not live on in the summary.
    let source = |memory: &Candidate| {
        sources::document(&caller.tenant, &collection.id.name, &memory.document.id)
    };
    let writer = Caller {
        sources: group.iter().map(source).collect(),
        ..caller.clone()
    };
    let documents = vec![Submission {
        amends: None,
        document: summary,
        inherited: Restrictions::empty(),
    }];
    let batch = Batch {
        documents,
        language: None,
        dry_run: false,
    };

    // It frees more than it takes, so a tenant that is full can still compact.
    let (results, spent) = ingest(&writer, collection, batch, StorageLimit::Waived).await?;
    report.add(spent);
    for result in results {
        result?;
    }

    delete_rows(
        caller,
        collection,
        group.iter().map(|memory| memory.row).collect(),
    )
    .await
}
