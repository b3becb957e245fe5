//! Endpoints that score texts and write none.

use serde_json::{Value, json};
use whorl_types::common::Tokens;

use crate::failure::Failure;
use crate::json::Json;
use crate::neutral::{Event, Finish, Metered, Progress};
use crate::prepare::Demand;
use crate::relay::Read;

/// What a model may put around each pair of texts.
pub(crate) const FRAMING_TOKENS: u64 = 128;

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
