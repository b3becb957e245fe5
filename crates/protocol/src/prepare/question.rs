//! What a cache compares requests by.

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
    let (turns, content, text) = match protocol {
        Protocol::Chat | Protocol::Messages => ("messages", "content", "text"),
        Protocol::Responses => ("input", "content", "text"),
        Protocol::Neutral => ("messages", "parts", "Text"),
        Protocol::Embeddings
        | Protocol::CountTokens
        | Protocol::Rerank
        | Protocol::Predict
        | Protocol::Moderations
        | Protocol::Analyze => return None,
    };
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
