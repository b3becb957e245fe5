//! The JSON of values that several routes return.

use jiff::Timestamp;
use serde_json::{Value, json};
use whorl_types::Usd;
use whorl_types::common::{Amount, Instant, Usage};
use whorl_types::documents::Hit;

pub fn time(instant: Instant) -> String {
    Timestamp::from_millisecond(instant).unwrap_or_default().to_string()
}

pub fn usage(usage: &Usage) -> Value {
    json!({
        "input_tokens": usage.tokens.input,
        "cache_read_tokens": usage.tokens.cache_read,
        "cache_write_tokens": usage.tokens.cache_write,
        "output_tokens": usage.tokens.output,
        "total_tokens": usage.tokens.total(),
        "usd": usage.cost.map(Usd),
        "estimated": usage.estimated,
    })
}

pub fn amount(amount: Amount) -> Value {
    json!({"tokens": amount.tokens, "usd": Usd(amount.cost)})
}

pub fn hit(hit: &Hit) -> Value {
    let passage = &hit.passage;
    json!({
        "namespace": passage.namespace,
        "document_id": passage.document_id,
        "version": passage.version,
        "title": passage.title,
        "url": passage.url,
        "start": passage.start,
        "end": passage.end,
        "text": passage.text,
        "score": hit.score,
    })
}

pub fn deleted(id: &str) -> Value {
    json!({"id": id, "deleted": true})
}

/// One object with the fields of both.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (first.as_object_mut(), second) {
        fields.extend(more);
    }
    first
}

/// An object without some of its fields.
pub fn without(mut object: Value, names: &[&str]) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
    object
}
