//! The JSON of values that several routes return.

use serde_json::{Value, json};
pub use whorl_telemetry::view::{call, cost, joined, prompt, usage, without};
use whorl_types::Usd;
pub use whorl_types::answer_json::hit;
use whorl_types::common::Amount;
use whorl_types::documents::Attributes;
pub use whorl_types::rfc3339 as time;

pub fn amount(amount: Amount) -> Value {
    json!({"tokens": amount.tokens, "usd": Usd(amount.cost)})
}

pub fn attributes(attributes: &Attributes) -> Value {
    json!({
        "title": attributes.title,
        "url": attributes.url,
        "tags": attributes.tags,
        "metadata": attributes.metadata.as_ref().and_then(|json| serde_json::from_str::<Value>(json).ok()),
        "type": attributes.kind,
        "importance": attributes.importance,
        "user": attributes.user,
        "scopes": attributes.scopes,
        "sensitive": attributes.sensitive,
        "created_at": attributes.created_at.map(time),
        "expires_at": attributes.expires_at.map(time),
        "source_file": attributes.source,
    })
}

pub fn deleted(id: &str) -> Value {
    json!({"id": id, "deleted": true})
}
