//! Vectors from a provider's model, in batches and under the caller's budget.

use futures::future::join_all;
use serde_json::json;
use whorl_ports::TimeSlice;
use whorl_protocol::embeddings;
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::index::{Embedding, Space};
use whorl_types::settings::Model;

use crate::memory::Memory;

const CALLS_AT_ONCE: usize = 4;

/// The embedding model, as one caller pays for it.
pub struct ListedEmbedder<'a> {
    memory: Memory,
    caller: &'a Caller,
    model: &'static Model,
}

impl<'a> ListedEmbedder<'a> {
    pub fn new(memory: Memory, caller: &'a Caller, model: &'static Model) -> Self {
        Self {
            memory,
            caller,
            model,
        }
    }

    /// How many texts keep all calls busy once.
    pub fn round_size(&self) -> usize {
        CALLS_AT_ONCE * self.batch_size()
    }

    /// The vector to search with.
    pub async fn query(&self, text: &str, report: &mut Report) -> Result<Embedding, Error> {
        let prefix = &self.memory.settings.memory.query_prefix;
        let (space, mut vectors) = self.embed(prefix, &[text.to_owned()], report).await?;
        Ok(Embedding {
            space,
            vector: vectors.pop().unwrap_or_default(),
        })
    }

    /// One vector to store for each text.
    pub async fn passages(
        &self,
        texts: &[String],
        report: &mut Report,
    ) -> Result<(Space, Vec<Vec<f32>>), Error> {
        self.embed(&self.memory.settings.memory.document_prefix, texts, report)
            .await
    }

    fn batch_size(&self) -> usize {
        self.memory.settings.memory.embedding_batch as usize
    }

    async fn embed(
        &self,
        prefix: &str,
        texts: &[String],
        report: &mut Report,
    ) -> Result<(Space, Vec<Vec<f32>>), Error> {
        let mut vectors = Vec::new();
        for round in texts.chunks(self.round_size()) {
            let calls = round
                .chunks(self.batch_size())
                .map(|batch| self.call(prefix, batch));
            // All are charged before any failure is passed on.
            let outcomes = join_all(calls).await.into_iter();
            let replies: Vec<_> = outcomes.map(|outcome| report.charge(outcome)).collect();

            let mut slice = TimeSlice::start(self.memory.system);
            for reply in replies {
                vectors.extend(embeddings::directions(&reply?).ok_or_else(malformed)?);
                slice.yield_if_spent().await;
            }
        }

        let dimensions = vectors.first().map_or(0, Vec::len);
        if vectors.iter().any(|vector| vector.len() != dimensions) {
            return Err(malformed());
        }
        Ok((self.space(dimensions), vectors))
    }

    async fn call(&self, prefix: &str, texts: &[String]) -> Outcome {
        let input: Vec<_> = texts.iter().map(|text| format!("{prefix}{text}")).collect();
        let body = json!({"model": self.model.name, "input": input, "encoding_format": "base64"});
        let call = Call::own(Protocol::Embeddings, body.to_string()).configured();
        self.memory.models.complete(self.caller.clone(), call).await
    }

    /// That of this model's vectors, if they have this size.
    pub fn space(&self, dimensions: usize) -> Space {
        let Model {
            provider, upstream, ..
        } = self.model;
        let prefix = &self.memory.settings.memory.document_prefix;
        super::space(
            &json!([provider.name, upstream, prefix, dimensions]),
            dimensions,
        )
    }
}

fn malformed() -> Error {
    let problem = "the embedding model's vectors differ in size, or hold what is no number";
    Error::provider(Fault::Malformed, problem)
}
