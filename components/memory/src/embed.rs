//! From texts to vectors, in batches and under the caller's budget.

use futures::future::join_all;
use serde_json::json;
use sha2::{Digest, Sha256};
use whorl_protocol::embeddings;
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::documents::Attributes;
use whorl_types::settings::{Memory, Model, Settings};

use crate::Result;
use crate::bindings::whorl::gateway::models;
use whorl_types::index::Space;

const CALLS_AT_ONCE: usize = 4;

/// A passage as a model is shown it.
pub fn titled(attributes: &Attributes, text: &str) -> String {
    attributes.title.as_ref().map_or_else(|| text.to_owned(), |title| format!("{title:.200}\n{text}"))
}

pub struct Embedder<'a> {
    caller: &'a Caller,
    model: &'static Model,
    memory: &'static Memory,
}

impl<'a> Embedder<'a> {
    /// Nothing where memory is searched by keyword alone.
    pub fn new(caller: &'a Caller, settings: &'static Settings) -> Option<Self> {
        Some(Self { caller, model: settings.model(settings.embedding_model.as_ref()?).ok()?, memory: &settings.memory })
    }

    pub fn required(caller: &'a Caller, settings: &'static Settings) -> Result<Self> {
        Self::new(caller, settings)
            .ok_or_else(|| Error::InvalidRequest("vectors need an `embedding_model` in the configuration".into()))
    }

    /// How many texts keep all calls busy once.
    pub fn round(&self) -> usize {
        CALLS_AT_ONCE * self.memory.embedding_batch as usize
    }

    pub async fn query(&self, text: &str, report: &mut Report) -> Result<(Space, Vec<f32>)> {
        let (space, mut vectors) = self.embed(&self.memory.query_prefix, &[text.to_owned()], report).await?;
        Ok((space, vectors.pop().unwrap_or_default()))
    }

    pub async fn passages(&self, texts: &[String], report: &mut Report) -> Result<(Space, Vec<Vec<f32>>)> {
        self.embed(&self.memory.document_prefix, texts, report).await
    }

    async fn embed(&self, prefix: &str, texts: &[String], report: &mut Report) -> Result<(Space, Vec<Vec<f32>>)> {
        let malformed = || {
            Error::provider(Fault::Malformed, "the embedding model's vectors differ in size, or hold what is no number")
        };
        let call = async |batch: &[String]| {
            let input: Vec<_> = batch.iter().map(|text| format!("{prefix}{text}")).collect();
            let body = json!({"model": self.model.name, "input": input, "encoding_format": "base64"});
            models::complete(self.caller.clone(), Call::own(Protocol::Embeddings, body.to_string())).await
        };
        let mut vectors = Vec::new();
        for round in texts.chunks(self.round()) {
            let outcomes = join_all(round.chunks(self.memory.embedding_batch as usize).map(call)).await;
            let replies: Vec<_> = outcomes.into_iter().map(|outcome| report.charge(outcome)).collect();
            for reply in replies {
                vectors.extend(embeddings::directions(&reply?).ok_or_else(malformed)?);
            }
        }
        let dimensions = vectors.first().map_or(0, Vec::len);
        if vectors.iter().any(|vector| vector.len() != dimensions) {
            return Err(malformed());
        }
        let identity = json!([self.model.provider.name, self.model.upstream, self.memory.document_prefix, dimensions]);
        let stamp = hex::encode(Sha256::digest(identity.to_string()).get(..8).unwrap_or_default());
        Ok((Space { stamp, dimensions: dimensions as u32 }, vectors))
    }
}
