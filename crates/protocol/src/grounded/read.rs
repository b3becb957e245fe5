//! The question in a vendor's request. What an answer from documents cannot honour is refused.

use serde_json::Value;
use whorl_types::calls::Protocol;

use crate::json::Json;
use crate::neutral::Role;
use crate::{Dialect, Refusal, Result, refuse};

/// Those that are read here or before, and those that cannot change an answer.
const KNOWN: &[&str] = &[
    "model",
    "messages",
    "input",
    "system",
    "instructions",
    "stream",
    "stream_options",
    "temperature",
    "stop",
    "stop_sequences",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "namespace",
    "namespaces",
    "whorl",
    "user",
    "safety_identifier",
    "metadata",
    "store",
    "prompt_cache_key",
    "cache_control",
];

/// A vendor's request, as a question about documents.
pub struct Asked {
    pub(super) dialect: Dialect,
    pub(super) include_usage: bool,
    /// As the body of `/v1/generate` has them.
    pub fields: Value,
}

/// Reads a request. It refuses what an answer from documents cannot honour.
pub fn read(protocol: Protocol, body: &Value) -> Result<Asked> {
    let (dialect, turns) = match protocol {
        Protocol::Chat => (Dialect::Chat, body.at("messages")),
        Protocol::Messages => (Dialect::Messages, body.at("messages")),
        Protocol::Responses => (Dialect::Responses, body.at("input")),
        _ => refuse!("only a conversation can name a namespace"),
    };
    let asks_nothing = |name: &str, value: &Value| {
        value.is_null()
            || value.as_array().is_some_and(Vec::is_empty)
            || matches!(name, "n" | "top_p") && value.as_f64() == Some(1.0)
    };
    if let Some((name, _)) = body
        .as_object()
        .into_iter()
        .flatten()
        .find(|(name, value)| !KNOWN.contains(&name.as_str()) && !asks_nothing(name, value))
    {
        refuse!("`{name:.100}` cannot be used in a call that names a namespace");
    }
    let (mut instructions, mut history) = (
        vec![text(body.at("system"))?, text(body.at("instructions"))?],
        Vec::new(),
    );
    history.extend(turns.as_str().map(|only| (Role::User, only.to_owned())));
    for turn in turns.as_array().into_iter().flatten() {
        match serde_json::from_value(turn.at("role").clone()).map_err(|_| only_text())? {
            Role::System => instructions.push(text(turn.at("content"))?),
            role => history.push((role, text(turn.at("content"))?)),
        }
    }
    let Some((Role::User, query)) = history.pop() else {
        refuse!("the conversation must end with a message from the user")
    };
    instructions.retain(|text| !text.is_empty());

    let mut fields = body
        .get("whorl")
        .filter(|own| !own.is_null())
        .cloned()
        .unwrap_or_else(|| serde_json::json!({}));
    if !fields.is_object() {
        refuse!("`whorl` must be an object");
    }
    fields.set("query", query);
    fields.set(
        "history",
        Value::from_iter(
            history
                .into_iter()
                .map(|(role, content)| serde_json::json!({"role": role, "content": content})),
        ),
    );
    fields.set(
        "instructions",
        Some(instructions.join("\n")).filter(|all| !all.is_empty()),
    );
    for name in KNOWN.iter().copied().filter(|name| body.has(name)) {
        match name {
            "model" | "stream" | "temperature" | "namespace" | "namespaces" => {
                fields.set(name, body.at(name).clone())
            }
            "stop" | "stop_sequences" => fields.set("stop", body.at(name).clone()),
            _ if name.starts_with("max_") => fields.set("max_tokens", body.at(name).clone()),
            _ => {}
        }
    }
    Ok(Asked {
        dialect,
        include_usage: body.at("stream_options").at("include_usage") == true,
        fields,
    })
}

fn only_text() -> Refusal {
    Refusal(
        "a call that names a namespace takes only text from the system, the user and the assistant"
            .into(),
    )
}

fn text(content: &Value) -> Result<String> {
    match content {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text.clone()),
        Value::Array(parts) => Ok(parts
            .iter()
            .map(|part| part.text("text").ok_or_else(only_text))
            .collect::<Result<Vec<_>>>()?
            .join("\n")),
        _ => Err(only_text()),
    }
}
