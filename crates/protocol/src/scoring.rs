//! Endpoints that score texts and write none.

use serde_json::{Value, json};
use whorl_types::common::Tokens;
use whorl_types::settings::{Model, ProviderKind};

use crate::failure::Failure;
use crate::json::Json;
use crate::neutral::{Event, Finish, Metered, Progress};
use crate::prepare::Demand;
use crate::relay::Read;

/// What a model may put around each pair of texts.
const FRAMING_TOKENS: u64 = 128;

/// Cohere bills one search for every 100 pieces of 500 tokens.
const PIECE_TOKENS: u64 = 500;
const PIECES_A_SEARCH: u64 = 100;

/// From `{query, documents}`: Cohere's form, which Jina, vLLM and llama.cpp share, or TEI's.
pub(crate) fn rerank(body: &Value, model: &Model) -> (Value, Demand) {
    let (query, documents) = (
        body.text("query").unwrap_or_default(),
        body.list("documents"),
    );
    let pairs = documents
        .iter()
        .map(|text| (query.len() + text.as_str().map_or(0, str::len)) as u64);
    let demand = Demand {
        prompt_bytes: pairs.clone().sum(),
        prompt_bound: pairs.clone().map(|bytes| bytes + FRAMING_TOKENS).sum(),
        searches: pairs
            .map(|bytes| bytes.div_ceil(PIECE_TOKENS))
            .sum::<u64>()
            .div_ceil(PIECES_A_SEARCH),
        ..Demand::default()
    };
    let body = match model.provider.kind {
        ProviderKind::Tei => json!({"query": query, "texts": documents, "truncate": true}),
        _ => json!({"model": model.upstream, "query": query, "documents": documents}),
    };
    (body, demand)
}

/// A score from 0 to 1 for each of `count` documents, or nothing unless each has exactly one.
pub fn rerank_scores(reply: &str, count: usize) -> Option<Vec<f64>> {
    let reply: Value = serde_json::from_str(reply).ok()?;
    let results = reply
        .as_array()
        .or(reply.at("results").as_array())
        .filter(|results| results.len() == count)?;
    let mut scores = vec![None; count];
    for result in results {
        *scores.get_mut(result.count("index")? as usize)? = result
            .at("relevance_score")
            .as_f64()
            .or(result.at("score").as_f64());
    }
    let scores: Vec<f64> = scores.into_iter().collect::<Option<_>>()?;
    // llama.cpp gives logits, whose order clamping would lose.
    let are_logits = scores.iter().any(|score| !(0.0..=1.0).contains(score));
    Some(
        scores
            .into_iter()
            .map(|score| {
                if are_logits {
                    1.0 / (1.0 + (-score).exp())
                } else {
                    score
                }
            })
            .collect(),
    )
}

/// From `{inputs}`, each a pair of texts, to TEI's request for a classifier.
pub(crate) fn predict(body: &Value) -> (Value, Demand) {
    let (inputs, bytes) = (
        body.list("inputs"),
        body.at("inputs").to_string().len() as u64,
    );
    let demand = Demand {
        prompt_bytes: bytes,
        prompt_bound: bytes + FRAMING_TOKENS * inputs.len() as u64,
        ..Demand::default()
    };
    (json!({"inputs": inputs, "truncate": true}), demand)
}

/// For each of `count` inputs, its labels in lower case with their shares from 0 to 1.
pub fn predictions(reply: &str, count: usize) -> Option<Vec<Vec<(String, f64)>>> {
    let reply: Value = serde_json::from_str(reply).ok()?;
    // The labels of a single input may come without a list around them.
    let inputs = if reply.get(0)?.is_array() {
        reply.as_array()?.as_slice()
    } else {
        std::slice::from_ref(&reply)
    };
    let label = |it: &Value| {
        Some((
            it.text("label")?.to_lowercase(),
            it.at("score")
                .as_f64()
                .filter(|share| (0.0..=1.0).contains(share))?,
        ))
    };
    (inputs.len() == count).then(|| {
        inputs
            .iter()
            .map(|labels| labels.as_array()?.iter().map(label).collect())
            .collect()
    })?
}

pub(crate) struct Reader;

impl Read for Reader {
    fn whole(
        &mut self,
        reply: &mut Value,
        progress: &mut Progress,
        _: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        if reply.has("error") {
            return Err(Failure::from_event(reply));
        }
        let tokens = Tokens {
            input: reply.at("usage").count("total_tokens").unwrap_or(0),
            ..Tokens::NONE
        };
        let searches = reply
            .at("meta")
            .at("billed_units")
            .at("search_units")
            .as_f64()
            .unwrap_or(0.0);
        progress.metered = Some(Metered {
            tokens,
            web_searches: Some(searches.ceil() as u64),
            ..Metered::default()
        });
        (progress.metered_is_final, progress.finish) = (true, Some(Finish::Stop));
        Ok(())
    }
}
