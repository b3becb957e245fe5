//! Sampling parameters that a model does not take, or does not take together.

use serde_json::Value;
use whorl_types::settings::{Feature, Model};

use crate::json::Json;

/// These have no place in the neutral model.
const UNTRANSLATED: &[&str] = &[
    "top_k",
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "logprobs",
    "top_logprobs",
];

/// For a model with `drop_params`: takes out of a client's request what would be refused.
pub fn drop_unsupported(
    body: &mut Value,
    model: &Model,
    is_translated: bool,
    warnings: &mut Vec<String>,
) {
    let groups: [(&[&str], bool); 4] = [
        (
            &["temperature", "top_p", "top_k"],
            !model.has(Feature::Sampling),
        ),
        (&["stop", "stop_sequences"], !model.has(Feature::Stop)),
        (&["logprobs", "top_logprobs"], !model.has(Feature::Logprobs)),
        (UNTRANSLATED, is_translated),
    ];
    let dropped: Vec<_> = groups
        .into_iter()
        .filter(|(_, is_unsupported)| *is_unsupported)
        .flat_map(|(names, _)| names.iter().copied())
        .filter(|name| body.unset(name).is_some_and(|value| !value.is_null()))
        .collect();
    if !dropped.is_empty() {
        warnings.push(format!(
            "left out under `drop_params`: {}",
            dropped.join(", ")
        ));
    }
}

/// Clients send both by habit, mostly with one at its default of 1.
pub fn keep_temperature_or_top_p(body: &mut Value, model: &Model, warnings: &mut Vec<String>) {
    if model.has(Feature::TemperatureWithTopP) || !body.has("temperature") || !body.has("top_p") {
        return;
    }
    let at_default = ["top_p", "temperature"]
        .into_iter()
        .find(|name| body.at(name).as_f64() == Some(1.0));
    if at_default.is_none() {
        warnings.push(format!(
            "`top_p` was left out, since model `{}` does not take it beside `temperature`",
            model.name
        ));
    }
    body.unset(at_default.unwrap_or("top_p"));
}
