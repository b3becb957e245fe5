//! What eval runs have shown of a prompt's versions, and whether that still holds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_definitions::from_json;
use whorl_definitions::prompt::Prompt;
use whorl_records::{self as records, Condition, Entry, Kind};
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::settings::{Fusion, Reranker, Settings};

use super::{Owner, drawer, prompts};
use crate::bindings::exports::whorl::agents::registry;
use crate::bindings::exports::whorl::agents::trials::{self, Trial};
use crate::schema::Schema;
use crate::{Agents, Result};

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub suite: String,
    /// The one that live calls name, if it is not the prompt's own or the default.
    model: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Proof {
    pub run: String,
    has_passed: bool,
    setup: Value,
}

/// Stored with each proof. A part that a later release adds is not compared in older ones.
fn setup(settings: &Settings, model: Option<&str>) -> Value {
    let resolved =
        |name: &str| settings.model(name).map_or_else(|_| json!(name), |it| json!([it.provider.name, it.upstream]));
    let (memory, answers) = (&settings.memory, &settings.answers);
    json!({
        "model": resolved(model.unwrap_or(&settings.default_model)),
        "embedding_model": settings.embedding_model.as_deref().map(resolved),
        "chunking": [memory.chunking.size, memory.chunking.overlap],
        "fusion": if let Fusion::Ranks(k) = memory.fusion { json!(k) } else { Value::Null },
        "reranker": memory.reranker.as_ref().map(|(Reranker::Endpoint(name) | Reranker::Chat(name))| resolved(name)),
        "prefixes": [memory.query_prefix, memory.document_prefix],
        "evidence_tokens": answers.evidence_tokens,
        "min_similarity": answers.min_similarity,
    })
}

/// The names of the parts that are no longer as they were in the run.
pub async fn drift(prompt: &Prompt, requirement: &Requirement, proof: &Proof) -> Result<Vec<String>> {
    let now = setup(crate::settings().await?, requirement.model.as_deref().or(prompt.model.as_deref()));
    let then = proof.setup.as_object().into_iter().flatten();
    Ok(then.filter(|(part, value)| now.get(part) != Some(value)).map(|(part, _)| part.clone()).collect())
}

/// Fails with a conflict unless the last run of the suite on this version has passed, and nothing has drifted since.
pub async fn prove(owner: Owner<'_>, prompt: &Prompt, requirement: &Requirement) -> Result<Proof> {
    let version = format!("{}@{}", prompt.name.as_deref().unwrap_or_default(), prompt.version.unwrap_or_default());
    let found: Option<Proof> = drawer(owner, Kind::Trials).read(&format!("{version}/{}", requirement.suite)).await?;
    let problem = match found {
        None => "there is none".into(),
        Some(proof) if !proof.has_passed => format!("the last one, {}, has failed", proof.run),
        Some(proof) => match drift(prompt, requirement, &proof).await?.join(", ") {
            parts if parts.is_empty() => return Ok(proof),
            parts => format!("the last one, {}, differs from what would go live in: {parts}", proof.run),
        },
    };
    let suite = &requirement.suite;
    Err(Error::Conflict(format!("this label needs a passing run of the suite `{suite}` on `{version}`, and {problem}")))
}

impl trials::Guest for Agents {
    async fn setup(model: Option<String>) -> Result<String> {
        Ok(setup(crate::settings().await?, model.as_deref()).to_string())
    }

    async fn note(caller: Caller, Trial { prompt, suite, run, began_at, has_passed, setup }: Trial) -> Result<()> {
        let (name, number) = prompt.split_once('@').unwrap_or_default();
        let tried = async {
            let (_, owner) = super::find::<Value>(Some(&caller.tenant), registry::Kind::Prompt, name).await?;
            Ok((owner, prompts::version(owner, name, number.parse().unwrap_or_default()).await?))
        };
        // A prompt that was deleted while the run went on has not been tried, and nor has one that took its name.
        let owner = match tried.await {
            Ok((owner, version)) if version.created_at <= began_at => owner,
            Ok(_) | Err(Error::NotFound(_)) => return Ok(()),
            Err(error) => return Err(error),
        };
        if owner.is_some() || caller.key_id.is_none() {
            let proof = Proof { run, has_passed, setup: from_json(&setup)? };
            let entry = Entry::json(&format!("{prompt}/{suite}"), &proof).past_limit_by(&caller);
            records::put(drawer(owner, Kind::Trials), entry, Condition::Always).await?;
        }
        Ok(())
    }

    async fn misfit(schema: String, value: String) -> Result<Option<String>> {
        Ok(Schema::asserting_formats("`json_schema`", &from_json(&schema)?)?.misfit(&from_json(&value)?))
    }
}
