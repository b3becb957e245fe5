//! A second opinion on the best candidates, from a rerank endpoint or a chat model.

use serde_json::json;
use whorl_protocol::{errand, rerank};
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::documents::{Hit, Query};
use whorl_types::settings::Reranker;

use crate::embed;
use crate::memory::Memory;

/// How many hits are scored, unless the query's limit is more.
const TOP: usize = 20;

const INSTRUCTIONS: &str = "Score how well each passage answers the query, from 0 (not at all) to \
    1 (fully). Give exactly one score for each passage, in their order.";

/// The configured reranker, as one caller pays for it.
pub struct Reranking<'a> {
    memory: Memory,
    caller: &'a Caller,
    reranker: &'static Reranker,
}

impl<'a> Reranking<'a> {
    /// Fails if the configuration names no reranker.
    pub fn required(memory: Memory, caller: &'a Caller) -> Result<Self, Error> {
        match &memory.settings.memory.reranker {
            Some(reranker) => Ok(Self {
                memory,
                caller,
                reranker,
            }),
            None => Err(Error::InvalidRequest(
                "`rerank` needs `rerank_model` or `rerank_chat_model` under [memory] in the \
                 configuration"
                    .into(),
            )),
        }
    }

    /// Keeps the top of `hits`, with the reranker's scores as their relevance. After a failure they
    /// stay as they are.
    pub async fn apply(
        &self,
        query: &Query,
        hits: &mut Vec<Hit>,
        report: &mut Report,
    ) -> Result<(), Error> {
        let top = hits.iter().take(TOP.max(query.limit as usize));
        let passages: Vec<_> = top
            .map(|Hit { passage, .. }| embed::input_of(passage))
            .collect();
        if passages.is_empty() {
            return Ok(());
        }

        match self.scores(&query.text, &passages, report).await {
            Ok(scores) => {
                hits.truncate(scores.len());
                for (Hit { breakdown, .. }, score) in hits.iter_mut().zip(scores) {
                    breakdown.rerank = Some(score);
                    breakdown.relevance = score;
                }
            }
            Err(error) if self.caller.is_trial || matches!(error, Error::Blocked(_)) => {
                return Err(error);
            }
            Err(error) => report.warn(format!(
                "reranking failed, so the hits are in their fused order: {error}"
            )),
        }
        Ok(())
    }

    async fn scores(
        &self,
        query: &str,
        passages: &[String],
        report: &mut Report,
    ) -> Result<Vec<f64>, Error> {
        let count = passages.len();
        let mut call = async |call: Call| {
            let call = call.configured();
            report.charge(self.memory.models.complete(self.caller.clone(), call).await)
        };
        let scores = match self.reranker {
            Reranker::Endpoint(model) => {
                let body = json!({"model": model, "query": query, "documents": passages});
                let reply = call(Call::own(Protocol::Rerank, body.to_string())).await?;
                rerank::scores(&reply, count)
            }
            Reranker::Chat(model) => {
                let schema = json!({
                    "type": "object",
                    "properties": {"scores": {"type": "array", "items": {"type": "number"}}},
                    "required": ["scores"],
                    "additionalProperties": false,
                });
                let model = self.memory.settings.model(model)?;
                let data = json!({"query": query, "passages": passages, "count": count});
                let reply =
                    call(errand::ask(model, INSTRUCTIONS, &data, Some(schema), 2048)).await?;
                errand::field(&reply, "scores")
                    .and_then(|list| list.as_array()?.iter().map(errand::share).collect())
            }
        };

        scores
            .filter(|scores| scores.len() == count)
            .ok_or_else(|| {
                let problem = format!(
                    "the model did not give one score for each of {count} passages, from 0 to 1"
                );
                Error::provider(Fault::InvalidOutput, problem)
            })
    }
}
