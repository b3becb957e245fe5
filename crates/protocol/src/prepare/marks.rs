//! Anthropic's prompt caching, which happens only where a request asks for it.

use serde_json::{Value, json};

use crate::json::Json;

/// Marks the last tool and the last system block, unless the client has placed marks of its own.
pub fn add(body: &mut Value) {
    if is_marked(body) {
        return;
    }
    if let Some(text) = body.text("system").filter(|text| !text.trim().is_empty()) {
        body.set("system", json!([{"type": "text", "text": text}]));
    }
    for list in ["tools", "system"] {
        // A deferred tool is not part of the prefix.
        if let Some(last) = body
            .list_mut(list)
            .iter_mut()
            .rfind(|item| item.at("defer_loading") != true)
        {
            last.set("cache_control", json!({"type": "ephemeral"}));
        }
    }
}

/// Looks only where a mark can stand, since a tool's schema or input may have a field of that name.
fn is_marked(holder: &Value) -> bool {
    holder.has("cache_control")
        || ["tools", "system", "messages", "content"]
            .iter()
            .any(|list| holder.list(list).iter().any(is_marked))
}
