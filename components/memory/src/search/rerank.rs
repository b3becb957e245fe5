//! A second opinion on the best candidates, from a rerank endpoint or a chat model.

use serde_json::json;
use whorl_protocol::{errand, scoring};
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::documents::{Hit, Query};
use whorl_types::settings::{Reranker, Settings};

use crate::bindings::whorl::gateway::models;
use crate::{Result, embed};

const TOP: usize = 20;
const INSTRUCTIONS: &str = "Score how well each passage answers the query, from 0 (not at all) to 1 (fully). \
    Give exactly one score for each passage, in their order.";

pub fn not_configured() -> Error {
    Error::InvalidRequest(
        "`rerank` needs `rerank_model` or `rerank_chat_model` under [memory] in the configuration".into(),
    )
}

/// Keeps the top of `hits`, with its scores as their relevance. After a failure they stay as they are.
pub async fn rerank(
    caller: &Caller,
    settings: &Settings,
    reranker: &Reranker,
    query: &Query,
    hits: &mut Vec<Hit>,
    report: &mut Report,
) -> Result<()> {
    let top = hits.iter().take(TOP.max(query.limit as usize));
    let passages: Vec<_> = top.map(|Hit { passage, .. }| embed::titled(&passage.attributes, &passage.text)).collect();
    if passages.is_empty() {
        return Ok(());
    }
    match scores(caller, settings, reranker, &query.text, &passages, report).await {
        Ok(scores) => {
            hits.truncate(scores.len());
            for (Hit { breakdown, .. }, score) in hits.iter_mut().zip(scores) {
                (breakdown.rerank, breakdown.relevance) = (Some(score), score);
            }
        }
        Err(error) if caller.is_trial || matches!(error, Error::Blocked(_)) => return Err(error),
        Err(error) => report.warn(format!("reranking failed, so the hits are in their fused order: {error}")),
    }
    Ok(())
}

async fn scores(
    caller: &Caller,
    settings: &Settings,
    reranker: &Reranker,
    query: &str,
    passages: &[String],
    report: &mut Report,
) -> Result<Vec<f64>> {
    let mut call = async |call| report.charge(models::complete(caller.clone(), call).await);
    let scores = match reranker {
        Reranker::Endpoint(model) => {
            let body = json!({"model": model, "query": query, "documents": passages}).to_string();
            scoring::rerank_scores(&call(Call::own(Protocol::Rerank, body)).await?, passages.len())
        }
        Reranker::Chat(model) => {
            let list = json!({"type": "array", "items": {"type": "number"}});
            let schema = json!({
                "type": "object",
                "properties": {"scores": list},
                "required": ["scores"],
                "additionalProperties": false,
            });
            let data = json!({"query": query, "passages": passages, "count": passages.len()});
            let reply = call(errand::ask(settings.model(model)?, INSTRUCTIONS, &data, Some(schema), 2048)).await?;
            errand::field(&reply, "scores").and_then(|list| list.as_array()?.iter().map(errand::share).collect())
        }
    };
    let wrong = || {
        Error::provider(
            Fault::InvalidOutput,
            format!("the model did not give one score for each of {} passages, from 0 to 1", passages.len()),
        )
    };
    scores.filter(|scores| scores.len() == passages.len()).ok_or_else(wrong)
}
