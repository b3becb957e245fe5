//! OpenAI's moderation endpoint, and Presidio's analyzer.

use std::ops::Range;

use serde_json::{Value, json};
use whorl_types::settings::Model;

use crate::json::Json;
use crate::prepare::Demand;
use crate::{Result, allow_list, refuse};

/// OpenAI's. Its SDKs expect each of them in every result.
pub const CATEGORIES: [&str; 13] = [
    "harassment",
    "harassment/threatening",
    "hate",
    "hate/threatening",
    "illicit",
    "illicit/violent",
    "self-harm",
    "self-harm/instructions",
    "self-harm/intent",
    "sexual",
    "sexual/minors",
    "violence",
    "violence/graphic",
];

/// What a moderation model says of one text.
#[derive(Default)]
pub struct Rating {
    /// Empty if the text may pass.
    pub flagged: Vec<String>,
    /// From 0 to 1, by category.
    pub scores: Vec<(String, f64)>,
}

impl Rating {
    /// A model may write anything, and a finding must not repeat the text. So only known categories
    /// are named.
    pub fn new(is_flagged: bool, named: &[&str], scores: Vec<(String, f64)>) -> Self {
        let known: Vec<_> = CATEGORIES
            .into_iter()
            .filter(|it| is_flagged && named.contains(it))
            .collect();
        let other = (is_flagged && known.is_empty()).then_some("moderation");
        Self {
            flagged: known.into_iter().chain(other).map(str::to_owned).collect(),
            scores,
        }
    }
}

fn demand(input: &Value) -> Demand {
    let bytes = input.to_string().len() as u64;
    Demand {
        prompt_bytes: bytes,
        prompt_bound: bytes,
        ..Demand::default()
    }
}

pub(crate) fn request(body: &Value, model: &Model) -> Result<(Value, Demand)> {
    let input = body.at("input");
    if !input.is_string() && body.list("input").is_empty() || body.at("stream") == true {
        refuse!("`input` must be a text or a list, and the reply cannot be streamed");
    }
    let mut request = json!({"model": model.upstream, "input": input});
    allow_list::check_moderation(&mut request, model)?;
    Ok((request, demand(input)))
}

/// Nothing unless the reply has one plain verdict.
pub fn rating(reply: &str) -> Option<Rating> {
    let reply: Value = serde_json::from_str(reply).ok()?;
    let [result] = reply.list("results") else {
        return None;
    };
    let named: Vec<_> = CATEGORIES
        .into_iter()
        .filter(|name| result.at("categories").at(name) == true)
        .collect();
    let score = |name: &str| {
        Some((
            name.to_owned(),
            result.at("category_scores").at(name).as_f64()?,
        ))
    };
    let is_flagged = result.at("flagged").as_bool()? || !named.is_empty();
    Some(Rating::new(
        is_flagged,
        &named,
        CATEGORIES.into_iter().filter_map(score).collect(),
    ))
}

pub(crate) fn analysis(mut body: Value) -> (Value, Demand) {
    body.unset("model");
    let demand = demand(body.at("text"));
    (body, demand)
}

/// Each entity's type, and its place in code points.
pub fn entities(reply: &str) -> Option<Vec<(String, Range<usize>)>> {
    let entity = |it: &Value| {
        Some((
            it.text("entity_type")?.to_owned(),
            it.count("start")? as usize..it.count("end")? as usize,
        ))
    };
    serde_json::from_str::<Value>(reply)
        .ok()?
        .as_array()?
        .iter()
        .map(entity)
        .collect()
}
