//! The JSON of a conversation that Whorl keeps for its client, on whatever provider.

use serde_json::{Value, json};

use crate::json::{Json, compact};
use crate::{Result, refuse};

/// What a request says about state.
pub struct Asked {
    /// Absent where the client has not said.
    pub store: Option<bool>,
    /// The response that it goes on from.
    pub previous: Option<String>,
    /// Its own items.
    pub input: Vec<Value>,
}

impl Asked {
    /// Reads a request, or refuses one of these fields in the wrong type.
    pub fn read(body: &Value) -> Result<Self> {
        Ok(Self {
            store: match body.at("store") {
                Value::Null => None,
                Value::Bool(store) => Some(*store),
                _ => refuse!("`store` must be true or false"),
            },
            previous: match body.at("previous_response_id") {
                Value::Null => None,
                Value::String(id) => Some(id.clone()),
                _ => refuse!("`previous_response_id` must be a string"),
            },
            input: match body.at("input") {
                Value::Null => Vec::new(),
                Value::String(text) => vec![json!({"role": "user", "content": text})],
                Value::Array(items) => items.clone(),
                _ => refuse!("`input` must be a string or a list"),
            },
        })
    }
}

/// Makes a request stand alone, with all of its conversation as its input.
pub fn expand(body: &mut Value, items: Vec<Value>) {
    body.unset("previous_response_id");
    body.set("input", items);
}

/// A response's output, as the input of a later turn.
///
/// Ids and annotations are left out: they name what the provider has not stored, and the next turn
/// may go to another.
pub fn replayed(response: &Value) -> impl Iterator<Item = Value> {
    let only = |item: &Value, names: &[&str]| {
        compact(
            names
                .iter()
                .map(|name| (*name, item.at(name).clone()))
                .collect(),
        )
    };
    response
        .list("output")
        .iter()
        .filter_map(move |item| match item.kind() {
            "message" => {
                let parts = item.list("content").iter();
                let parts =
                    Vec::from_iter(parts.map(|part| only(part, &["type", "text", "refusal"])));
                let mut message = only(item, &["type", "role", "phase"]);
                (!parts.is_empty()).then(|| {
                    message.set("content", parts);
                    message
                })
            }
            "function_call" => Some(only(
                item,
                &["type", "call_id", "name", "namespace", "arguments"],
            )),
            "reasoning" if !item.has("encrypted_content") && item.list("content").is_empty() => {
                None
            }
            "reasoning" => Some(only(
                item,
                &["type", "id", "summary", "content", "encrypted_content"],
            )),
            _ => Some(item.clone()),
        })
}

/// Gives a response Whorl's own id, and says whether it is stored.
pub fn stamp(response: &mut Value, id: &str, previous: Option<&str>, is_stored: bool) {
    response.set("id", id);
    response.set("previous_response_id", previous);
    response.set("store", is_stored);
}

/// Whether an event holds the response as it has ended, so that it can be gone on from.
pub fn is_final(event: &Value) -> bool {
    matches!(event.kind(), "response.completed" | "response.incomplete")
}
