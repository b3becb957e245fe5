//! Puts a prompt from the registry into a vendor's request.

use serde_json::{Map, Value, json};
use whorl_types::calls::Protocol;

use crate::json::Json;
use crate::{Result, refuse};

/// A system's text comes before the request's own, and a user's is the last turn.
pub fn insert(
    protocol: Protocol,
    body: &mut Map<String, Value>,
    text: String,
    is_from_user: bool,
) -> Result<()> {
    let (field, item) = match (protocol, is_from_user) {
        (Protocol::Messages | Protocol::CountTokens, false) => {
            ("system", json!({"type": "text", "text": text}))
        }
        (Protocol::Chat, false) => ("messages", json!({"role": "system", "content": text})),
        (Protocol::Responses, false) => ("input", json!({"role": "system", "content": text})),
        (Protocol::Responses, true) => ("input", json!({"role": "user", "content": text})),
        (Protocol::Chat | Protocol::Messages | Protocol::CountTokens, true) => {
            ("messages", json!({"role": "user", "content": text}))
        }
        _ => refuse!("only a conversation can name a `prompt`"),
    };
    let mut items = match body.get_mut(field).map(Value::take).unwrap_or_default() {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        Value::String(own) if field == "system" => vec![json!({"type": "text", "text": own})],
        Value::String(own) if field == "input" => vec![json!({"role": "user", "content": own})],
        _ => refuse!("`{field}` must be a list"),
    };
    items.insert(if is_from_user { items.len() } else { 0 }, item);
    body.insert(field.to_owned(), items.into());
    Ok(())
}

/// The field for the output limit, unless the request has set one.
pub fn free_limit_field(
    protocol: Option<Protocol>,
    body: &Map<String, Value>,
) -> Option<&'static str> {
    let is_set = |field: &&str| body.get(*field).is_some_and(|value| !value.is_null());
    let field = if protocol == Some(Protocol::Responses) {
        "max_output_tokens"
    } else {
        "max_tokens"
    };
    let is_free = ![field, "max_completion_tokens"].iter().any(is_set)
        && protocol != Some(Protocol::CountTokens);
    is_free.then_some(field)
}

/// What the model has written, in a whole chat completion.
pub fn chat_text(reply: &str) -> String {
    let reply: Value = serde_json::from_str(reply).unwrap_or_default();
    let message = reply.pointer("/choices/0/message").unwrap_or(&Value::Null);
    let parts = message.list("content").iter().map(|part| part.text("text"));
    parts
        .chain([message.text("content"), message.text("refusal")])
        .flatten()
        .collect()
}
