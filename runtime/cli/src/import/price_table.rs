//! LiteLLM's `model_prices_and_context_window.json`, in the terms of Whorl's configuration.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use toml_edit::InlineTable;

use super::number;
use super::vendors::Vendor;

/// Each key of a `price` per million tokens, with the table's names for it per token. The dearest
/// of those counts.
const PER_TOKEN: [(&str, &[&str]); 8] = [
    ("input", &[INPUT]),
    ("output", &[OUTPUT, "output_cost_per_reasoning_token"]),
    (
        "cache_read",
        &[
            "cache_read_input_token_cost",
            "input_cost_per_token_cache_hit",
        ],
    ),
    ("cache_write", &["cache_creation_input_token_cost"]),
    (
        "cache_write_long",
        &[
            "cache_creation_input_token_cost_above_1hr",
            "cache_creation_input_token_cost_above_12hr",
        ],
    ),
    ("audio_input", &["input_cost_per_audio_token"]),
    ("audio_output", &["output_cost_per_audio_token"]),
    ("image_output", &["output_cost_per_image_token"]),
];

const INPUT: &str = "input_cost_per_token";
const OUTPUT: &str = "output_cost_per_token";
const PER_QUERY: &str = "input_cost_per_query";

/// USD a token. The table has prices above this that are meant for a thousand tokens.
const DEAREST_EMBEDDING: f64 = 1e-5;

/// Charges that a `price` cannot express. A model that has one stays unpriced, so that a cap in USD
/// refuses it.
const INEXPRESSIBLE: [&str; 3] = [
    "tiered_pricing",
    "input_cost_per_request",
    "citation_cost_per_token",
];

/// What is known of each model, by its vendor's first name and the vendor's name for it.
pub type PriceTable = BTreeMap<(&'static str, String), InlineTable>;

pub fn read(text: &str) -> Result<PriceTable> {
    let listed: Map<String, Value> = serde_json::from_str(text).context("it is no JSON object")?;
    let mut table = PriceTable::new();
    for (key, fields) in &listed {
        let provider = fields.get("litellm_provider").and_then(Value::as_str);
        // Bedrock's other API has models and prices of its own.
        let Some(vendor) = provider
            .filter(|it| *it != "bedrock")
            .and_then(Vendor::named)
        else {
            continue;
        };
        let Some(entry) = fields.as_object().and_then(entry) else {
            continue;
        };

        let prefixed = key
            .split_once('/')
            .filter(|(prefix, _)| vendor.names.contains(prefix));
        let name = prefixed.map_or(key.as_str(), |(_, name)| name);
        let upstream = match vendor.kind {
            // The name of a region stands before it.
            "azure" | "bedrock" if name.contains('/') => continue,
            // Its rankers and embedders have APIs of their own.
            "vertex" if !entry.contains_key("context_tokens") => continue,
            "vertex" => format!("google/{name}"),
            _ => name.to_owned(),
        };
        // Where a model is listed twice, LiteLLM uses the entry with a prefix.
        let place = (vendor.name(), upstream);
        if prefixed.is_some() || !table.contains_key(&place) {
            table.insert(place, entry);
        }
    }
    ensure!(
        !table.is_empty(),
        "it lists no model with a `litellm_provider` and a price"
    );
    Ok(table)
}

/// Nothing for a model that Whorl cannot call, or whose price the table does not really know.
fn entry(fields: &Map<String, Value>) -> Option<InlineTable> {
    let is_paid = |name| cost(fields, name).is_some_and(|it| it > 0.0);
    let mode = fields.get("mode")?.as_str()?;
    let writes = matches!(mode, "chat" | "responses");
    let is_priced = match mode {
        _ if writes => is_paid(INPUT) && is_paid(OUTPUT) && !is_paid(PER_QUERY),
        "embedding" => is_paid(INPUT) && cost(fields, INPUT) < Some(DEAREST_EMBEDDING),
        "rerank" => is_paid(INPUT) || is_paid(PER_QUERY),
        _ => false,
    };
    let has_other_charge =
        |name: &&str| fields.get(*name).is_some_and(|it| it.as_f64() != Some(0.0));
    if !is_priced || INEXPRESSIBLE.iter().any(has_other_charge) {
        return None;
    }

    let mut entry = InlineTable::from_iter([("price", price(fields)?)]);
    // For other models the table's limit is that of one input, and bounds no call.
    let limits = [
        ("context_tokens", "max_input_tokens"),
        ("output_tokens", "max_output_tokens"),
    ];
    for (key, name) in limits.into_iter().filter(|_| writes) {
        let tokens = fields.get(name).and_then(number::count);
        entry.extend(tokens.map(|it| (key, it)));
    }
    Some(entry)
}

/// Whether a key of a deployment's is one that [`price`] reads.
pub fn is_price_key(key: &str) -> bool {
    key == PER_QUERY || PER_TOKEN.iter().any(|(_, names)| names.contains(&key))
}

/// Nothing without a price for input.
pub fn price(fields: &Map<String, Value>) -> Option<InlineTable> {
    cost(fields, INPUT).or(cost(fields, PER_QUERY))?;
    let mut price = InlineTable::from_iter([("input", 0)]);
    for (key, names) in PER_TOKEN {
        let dearest = names
            .iter()
            .filter_map(|name| cost(fields, name))
            .reduce(f64::max);
        price.extend(dearest.map(|usd| (key, rounded_up(usd * 1e6, 6))));
    }

    let searches = fields
        .get("search_context_cost_per_query")
        .and_then(Value::as_object);
    let dearest_search = searches
        .into_iter()
        .flat_map(Map::values)
        .filter_map(Value::as_f64)
        .reduce(f64::max);
    let per_query = cost(fields, PER_QUERY).map(|usd| ("rerank", usd));
    if let Some((key, usd)) = per_query.or(dearest_search.map(|usd| ("web_search", usd))) {
        price.insert(key, rounded_up(usd * 1000.0, 6));
    }

    price.extend(long_context(fields).map(|step| ("long_context", step)));
    let tiers = ["priority", "flex"].into_iter().filter_map(|tier| {
        let factors = [INPUT, OUTPUT].map(|name| factor(fields, name, &format!("_{tier}")));
        Some((
            tier,
            rounded_up(factors.into_iter().flatten().reduce(f64::max)?, 3),
        ))
    });
    let tiers = InlineTable::from_iter(tiers);
    price.extend((!tiers.is_empty()).then_some(("tiers", tiers)));
    Some(price)
}

/// Of several steps, the dearest holds from the first on.
fn long_context(fields: &Map<String, Value>) -> Option<InlineTable> {
    let thousands = |key: &String| {
        let step = key.strip_prefix(INPUT)?.strip_prefix("_above_")?;
        step.strip_suffix("k_tokens")?.parse::<u32>().ok()
    };
    let steps: Vec<_> = fields.keys().filter_map(thousands).collect();
    let mut step = InlineTable::from_iter([("above", i64::from(*steps.iter().min()?) * 1000)]);
    for (key, name) in [("input", INPUT), ("output", OUTPUT)] {
        let factors = steps
            .iter()
            .filter_map(|at| factor(fields, name, &format!("_above_{at}k_tokens")));
        step.insert(key, rounded_up(factors.fold(1.0, f64::max), 3));
    }
    Some(step)
}

fn factor(fields: &Map<String, Value>, name: &str, suffix: &str) -> Option<f64> {
    let usual = cost(fields, name).filter(|it| *it > 0.0)?;
    Some(cost(fields, &format!("{name}{suffix}"))? / usual)
}

fn cost(fields: &Map<String, Value>, name: &str) -> Option<f64> {
    let usd = number::read(fields.get(name)?)?;
    (0.0..1000.0).contains(&usd).then_some(usd)
}

/// What binary fractions have added to an exact decimal is not rounded up.
fn rounded_up(number: f64, decimals: i32) -> toml_edit::Value {
    let scale = 10f64.powi(decimals);
    let rounded = (number * scale - 1e-4).ceil() / scale;
    if rounded.fract() == 0.0 {
        (rounded as i64).into()
    } else {
        rounded.into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prices_are_exact_or_rounded_up_and_a_doubtful_one_is_left_out() {
        let chat = |more: Value| {
            let mut fields =
                json!({"litellm_provider": "groq", "mode": "chat", INPUT: 1.1e-7, OUTPUT: 3.4e-7});
            fields
                .as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            fields
        };
        let listed = json!({
            "groq/plain": chat(json!({"max_input_tokens": "8_000", "max_output_tokens": 512.0})),
            "groq/odd": chat(json!({INPUT: 1e-6 / 3.0, "input_cost_per_token_above_128k_tokens": 1e-6})),
            "groq/unknown": chat(json!({INPUT: 0, OUTPUT: 0})),
            "groq/stepped": chat(json!({"tiered_pricing": []})),
            "groq/slipped": chat(json!({"mode": "embedding", INPUT: 1e-4})),
            "groq/speech": chat(json!({"mode": "audio_speech"})),
        });
        let table = read(&listed.to_string()).unwrap();
        assert_eq!(
            Vec::from_iter(
                table
                    .iter()
                    .map(|((_, name), entry)| format!("{name} {entry}"))
            ),
            [
                "odd { price = { input = 0.333334, output = 0.34, long_context = { above = 128000, input = 3, output = 1 } } }",
                "plain { price = { input = 0.11, output = 0.34 }, context_tokens = 8000, output_tokens = 512 }",
            ]
        );
    }
}
