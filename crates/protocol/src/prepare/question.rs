//! What caches and pools compare requests by.

use serde_json::Value;
use whorl_types::calls::Protocol;

use crate::json::Json;

/// Every field that can change the reply, in an order that does not depend on the client's.
pub fn identity(mut body: Value) -> Value {
    body.unset("stream");
    body.unset("stream_options");
    if let Some(fields) = body.as_object_mut() {
        // Only at the top: a model follows the order of a schema's properties.
        fields.sort_keys();
    }
    body
}

/// Takes the last text of the last turn out of a client's request, if that turn is the user's.
pub fn take(protocol: Protocol, body: &mut Value) -> Option<String> {
    let (turns, content, text) = fields(protocol)?;
    let slot = match body.get_mut(turns)? {
        Value::Array(turns) => match turns
            .last_mut()
            .filter(|turn| turn.at("role") == "user")?
            .get_mut(content)?
        {
            Value::Array(parts) => parts.iter_mut().rev().find_map(|part| part.get_mut(text))?,
            plain => plain,
        },
        plain => plain,
    };
    if let Value::String(text) = slot {
        Some(std::mem::take(text))
    } else {
        None
    }
}

/// What every turn of a client's conversation has in common: the key of its prompt cache, or else
/// the texts of its first message from the user. Empty where there is no conversation.
pub fn opening(protocol: Protocol, body: &Value) -> Vec<&str> {
    let Some((turns, content, text)) = fields(protocol) else {
        return Vec::new();
    };
    if let Some(key) = body.text("prompt_cache_key") {
        return vec![key];
    }
    let first = body.list(turns).iter().find(|it| it.at("role") == "user");
    match first.map_or(body.at(turns), |turn| turn.at(content)) {
        Value::String(plain) => vec![plain],
        Value::Array(parts) => parts.iter().filter_map(|part| part.text(text)).collect(),
        _ => Vec::new(),
    }
}

/// The fields that hold a conversation's turns, a turn's content and a part's text.
fn fields(protocol: Protocol) -> Option<(&'static str, &'static str, &'static str)> {
    match protocol {
        Protocol::Chat | Protocol::Messages => Some(("messages", "content", "text")),
        Protocol::Responses => Some(("input", "content", "text")),
        Protocol::Neutral => Some(("messages", "parts", "Text")),
        Protocol::Embeddings
        | Protocol::CountTokens
        | Protocol::Rerank
        | Protocol::Predict
        | Protocol::Moderations
        | Protocol::Analyze => None,
    }
}
