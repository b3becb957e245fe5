//! Signed reasoning on a chat message, which has no field for it.
//!
//! It travels in `reasoning_details`, as on OpenRouter. Many apps rebuild a turn from its text and
//! tool calls alone, so the gateway also keeps these details, and puts them back by the call's id.

use serde_json::{Value, json};

use crate::Dialect;
use crate::json::Json;
use crate::neutral::{Part, Seal};

pub(crate) const FIELD: &str = "reasoning_details";

/// One detail for each sealed part, with its place among the message's text and tool calls.
pub(crate) fn details(parts: &[Part]) -> Vec<Value> {
    let (mut details, mut has_text, mut calls) = (Vec::new(), false, 0);
    for part in parts {
        match part {
            Part::Text(_) => has_text = true,
            Part::ToolCall { .. } => calls += 1,
            Part::Reasoning {
                seal: Some(seal), ..
            } if seal.origin != Dialect::Chat => details.push(json!({
                "index": details.len(),
                "type": "reasoning.encrypted",
                "data": Seal::token(Some(seal)),
                "after_text": has_text,
                "after_calls": calls,
            })),
            _ => {}
        }
    }
    details
}

/// A replayed message's parts in the order in which the model wrote them.
pub(crate) fn interleave(details: &[Value], mut text: Vec<Part>, calls: Vec<Part>) -> Vec<Part> {
    let (mut parts, mut calls, mut placed) = (Vec::new(), calls.into_iter(), 0);
    for detail in details {
        let Some(seal) = detail.text("data").and_then(Seal::from_token) else {
            continue;
        };
        if detail.at("after_text") == true {
            parts.append(&mut text);
        }
        let after_calls = detail.count("after_calls").unwrap_or(0) as usize;
        parts.extend(calls.by_ref().take(after_calls.saturating_sub(placed)));
        placed = placed.max(after_calls);
        parts.push(Part::Reasoning {
            text: String::new(),
            seal: Some(seal),
        });
    }
    parts.into_iter().chain(text).chain(calls).collect()
}

/// The details of a reply that calls tools, under the id of its first call.
pub struct Turn {
    /// The id of the turn's first tool call, by which it is found again.
    pub call_id: String,
    /// Its `reasoning_details`.
    pub details: Value,
}

impl Turn {
    pub(crate) fn of(parts: &[Part]) -> Option<Self> {
        let call_id = parts.iter().find_map(|part| {
            if let Part::ToolCall { id, .. } = part {
                Some(id.clone())
            } else {
                None
            }
        })?;
        Some(details(parts))
            .filter(|details| !details.is_empty())
            .map(|details| Self {
                call_id,
                details: details.into(),
            })
    }

    /// Puts the reasoning back into the message of a request that makes this tool call.
    pub fn restore(self, request: &mut Value) {
        let mut messages = request.list_mut("messages").iter_mut();
        if let Some(message) = messages.find(|message| bare_call(message) == Some(&self.call_id)) {
            message.set(FIELD, self.details);
        }
    }
}

/// The first call of each turn in a chat request that has lost its details, if it ever had any.
pub fn bare_calls(request: &Value) -> Vec<String> {
    request
        .list("messages")
        .iter()
        .filter_map(bare_call)
        .map(str::to_owned)
        .collect()
}

fn bare_call(message: &Value) -> Option<&str> {
    message
        .list("tool_calls")
        .first()
        .filter(|_| !message.has(FIELD))?
        .text("id")
}
