//! Fields that never pass through, because they would get around the allow-list, the reservation,
//! or the wall between tenants who share the operator's account at the provider.

use serde_json::Value;

use super::turns_field;
use crate::json::Json;
use crate::{Dialect, Result, refuse};

const ROUTING: &str = "it could choose a model, a provider or a key outside the operator's list";
const LENGTH: &str = "it could make the provider write more than Whorl has reserved";
const STATE: &str =
    "Whorl is stateless, and what a provider stores is shared by all tenants: send the whole conversation";

const REFUSED: &[(&str, &[&str])] = &[
    (
        ROUTING,
        &[
            "models",
            "route",
            "provider",
            "preset",
            "fallbacks",
            "lora",
            "api_base",
            "base_url",
            "api_key",
            "data_sources",
        ],
    ),
    (LENGTH, &["best_of", "n_predict", "n_cmpl", "num_predict", "max_new_tokens", "use_beam_search", "chat_template"]),
    (STATE, &["previous_response_id", "conversation", "prompt", "background", "container", "cached_content"]),
];

/// Whorl sets or reads these. A server written in Go would take `Model` for `model`.
const GUARDED: &[&str] =
    &["model", "messages", "input", "stream", "stream_options", "n", "max_tokens", "max_completion_tokens"];

pub fn check(dialect: Dialect, body: &Value) -> Result<()> {
    check_fields(body)?;
    let turns = turns_field(dialect);
    if body.list(turns).is_empty() && !(dialect == Dialect::Responses && body.at(turns).is_string()) {
        refuse!("`{turns}` must be a list with at least one entry");
    }
    // An item with nothing but an id is a reference too.
    let is_reference =
        |item: &Value| item.kind() == "item_reference" || item.has("id") && !item.has("type") && !item.has("role");
    if body.list(turns).iter().any(is_reference) {
        refuse!("a reference to a stored item is refused: {STATE}");
    }
    for tool in body.list("tools").iter().filter(|tool| !matches!(tool.kind(), "" | "function" | "custom")) {
        if tool.has("model") {
            refuse!("a tool's `model` is refused: {ROUTING}");
        }
        if tool.has("vector_store_ids") || tool.at("container").is_string() || tool.at("container").has("file_ids") {
            refuse!("a tool that reads stored files is refused: {STATE}");
        }
    }
    Ok(())
}

pub fn check_fields(body: &Value) -> Result<()> {
    let stored_prefix = body.at("extra_body").at("google").as_object().into_iter().flatten();
    for (name, value) in body.as_object().into_iter().flatten().chain(stored_prefix) {
        let folded = name.to_ascii_lowercase();
        if !name.is_ascii() || folded != *name && GUARDED.contains(&folded.as_str()) {
            refuse!("`{name:.100}` is refused: a provider could mistake it for another field");
        }
        let is_set = !matches!(value, Value::Null | Value::Bool(false));
        if let Some((why, _)) = REFUSED.iter().find(|(_, names)| is_set && names.contains(&folded.as_str())) {
            refuse!("`{name}` is refused: {why}");
        }
    }
    Ok(())
}
