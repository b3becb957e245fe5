//! The changes that Whorl makes to every request. They are the same on every turn, since prompt
//! caches and signed reasoning depend on an unchanged prefix.

use serde_json::{Value, json};
use whorl_types::settings::{Feature, Model, ProviderKind};

use super::{limit, marks};
use crate::chat::carried;
use crate::json::Json;
use crate::neutral::Seal;
use crate::responses::ENCRYPTED_REASONING;
use crate::{Dialect, Result, refuse};

const MOST_CHOICES: u64 = 128;

/// Returns the most tokens that the provider may write.
pub fn for_provider(
    dialect: Dialect,
    body: &mut Value,
    model: &Model,
    warnings: &mut Vec<String>,
) -> Result<u64> {
    let limit = limit::set(dialect, body, model, warnings)?;
    match dialect {
        Dialect::Chat => return Ok(limit * for_chat(body, model)?),
        Dialect::Responses => for_responses(body, model),
        Dialect::Messages if model.provider.prompt_caching => marks::add(body),
        Dialect::Messages => {}
    }
    Ok(limit)
}

fn for_responses(body: &mut Value, model: &Model) {
    // Whorl keeps the state itself, for each tenant apart.
    body.set("store", false);
    // Only this lets reasoning be replayed. A model that does not reason refuses it.
    let reasons = body.has("reasoning") || !model.has(Feature::Sampling);
    if reasons
        && !body
            .list("include")
            .iter()
            .any(|item| item == ENCRYPTED_REASONING)
    {
        body.set(
            "include",
            [body.list("include"), &[ENCRYPTED_REASONING.into()]].concat(),
        );
    }
}

/// Returns the number of choices.
fn for_chat(body: &mut Value, model: &Model) -> Result<u64> {
    let choices = match body.count("n") {
        Some(choices @ 1..=MOST_CHOICES) => choices,
        _ if body.has("n") => refuse!("`n` must be a whole number from 1 to {MOST_CHOICES}"),
        _ => 1,
    };
    // Newer models refuse the field even at its default.
    if choices == 1 {
        body.unset("n");
    }
    if body.at("stream") == true {
        let mut options = Some(body.at("stream_options").clone())
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        options.set("include_usage", true);
        body.set("stream_options", options);
    }
    // A server that ignores `tool_choice` can still be kept from calling tools.
    if body.at("tool_choice") == "none" && !model.has(Feature::ForcedToolChoice) {
        body.unset("tools");
        body.unset("tool_choice");
    }
    if model.provider.kind == ProviderKind::OpenaiCompat {
        for message in body
            .list_mut("messages")
            .iter_mut()
            .filter(|message| message.at("role") == "developer")
        {
            message.set("role", "system");
        }
    }
    Ok(choices)
}

/// Takes out of earlier turns what this provider cannot use, such as the seals of a provider of
/// another dialect.
pub fn for_replay(dialect: Dialect, mut body: Value) -> Value {
    let is_foreign = |holder: &Value, field| holder.text(field).is_some_and(Seal::is_token);
    let Some(Value::Array(turns)) = body.get_mut(dialect.turns_field()) else {
        return body;
    };
    turns.retain(|item| !is_foreign(item, "encrypted_content"));
    for turn in turns {
        // Open models give their reasoning as text. Its id could only be used to look up a stored
        // item.
        if turn.kind() == "reasoning"
            && !turn.has("encrypted_content")
            && !turn.list("content").is_empty()
        {
            turn.unset("id");
        }
        if let Some(Value::Array(blocks)) = turn.get_mut("content") {
            blocks.retain(|block| !is_foreign(block, "signature"));
        }
        if turn
            .list(carried::FIELD)
            .iter()
            .any(|detail| is_foreign(detail, "data"))
        {
            turn.unset(carried::FIELD);
            turn.unset("reasoning_content");
        }
    }
    body
}
