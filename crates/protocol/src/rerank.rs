//! Reranking, in Cohere's form, which Jina, vLLM and llama.cpp share, and in TEI's.

use serde_json::{Value, json};
use whorl_types::settings::{Model, ProviderKind};

use crate::json::{Fields, Json, compact};
use crate::prepare::Demand;
use crate::scoring::FRAMING_TOKENS;
use crate::{Result, refuse};

const MOST_DOCUMENTS: usize = 1000;

/// Cohere bills one search for every 100 pieces of 500 tokens.
const PIECE_TOKENS: u64 = 500;
const PIECES_A_SEARCH: u64 = 100;

/// A client's request.
pub struct Asked {
    query: String,
    documents: Vec<String>,
    top_n: Option<usize>,
    return_documents: bool,
}

impl Asked {
    /// Reads a body, or refuses it.
    pub fn read(body: &Value) -> Result<Self> {
        let mut fields = Fields::new(String::new(), body.clone())?;
        let text = |document: Value| {
            let text = document.as_str().or(document.text("text"));
            text.map(str::to_owned)
        };
        let listed: Vec<Value> = fields.required("documents")?;
        let Some(documents) = listed.into_iter().map(text).collect() else {
            refuse!("each of `documents` is a text, or an object with a `text`")
        };
        let asked = Self {
            query: fields.required("query")?,
            documents,
            top_n: fields.optional("top_n")?,
            return_documents: fields.optional("return_documents")?.unwrap_or(false),
        };
        fields.echoed(&["model", "user"]);
        fields.finish()?;

        if asked.query.trim().is_empty() {
            refuse!("`query` is empty");
        }
        if !(1..=MOST_DOCUMENTS).contains(&asked.documents.len()) {
            refuse!("`documents` must hold from 1 to {MOST_DOCUMENTS} texts");
        }
        if asked.top_n == Some(0) {
            refuse!("`top_n` must be at least 1");
        }
        Ok(asked)
    }

    /// The client's reply, from the provider's to each batch of `size` documents. Nothing unless
    /// each document has exactly one score.
    pub(crate) fn reply(self, batches: &[String], size: usize) -> Option<Value> {
        let mut scores = Vec::new();
        for (reply, documents) in batches.iter().zip(self.documents.chunks(size)) {
            scores.extend(self::scores(reply, documents.len())?);
        }
        // llama.cpp gives logits, whose order clamping would lose.
        if scores.iter().any(|score| !(0.0..=1.0).contains(score)) {
            scores
                .iter_mut()
                .for_each(|it| *it = 1.0 / (1.0 + (-*it).exp()));
        }

        let mut ranked: Vec<_> = self.documents.into_iter().enumerate().zip(scores).collect();
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        ranked.truncate(self.top_n.unwrap_or(usize::MAX));
        let results = ranked.into_iter().map(|((index, text), score)| {
            let document = self.return_documents.then(|| json!({"text": text}));
            compact(json!({"index": index, "relevance_score": score, "document": document}))
        });
        Some(json!({"results": Value::from_iter(results)}))
    }
}

pub(crate) fn request(body: &Value, model: &Model) -> Result<(Value, Demand)> {
    let Asked {
        query, documents, ..
    } = Asked::read(body)?;
    let pairs = documents
        .iter()
        .map(|text| (query.len() + text.len()) as u64);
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
        ProviderKind::Anthropic => {
            refuse!("the provider of model `{}` does not rerank", model.name)
        }
        ProviderKind::Tei => json!({"query": query, "texts": documents, "truncate": true}),
        _ => json!({"model": model.upstream, "query": query, "documents": documents}),
    };
    Ok((body, demand))
}

/// The score of each of `count` documents in a reply, or nothing unless each has exactly one.
pub fn scores(reply: &str, count: usize) -> Option<Vec<f64>> {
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
    scores.into_iter().collect()
}
