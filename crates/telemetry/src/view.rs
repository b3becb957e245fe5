//! The JSON of values that traces and replies both show.

use serde_json::{Value, json};
use whorl_types::Usd;
use whorl_types::calls::CacheHit;
use whorl_types::common::Usage;
use whorl_types::telemetry::{CallSummary, CostSummary};

/// A prompt's label, from `name@version` or `name@version:arm`.
pub fn prompt(label: &str) -> Value {
    let mut parts = label.split(['@', ':']);
    let (name, version, arm) = (parts.next(), parts.next(), parts.next());
    json!({"name": name, "version": version.and_then(|it| it.parse::<u32>().ok()), "arm": arm})
}

/// What some calls were charged.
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

/// Who has served a call, and at what cost.
pub fn call(call: &CallSummary) -> Value {
    json!({
        "model": call.head.model,
        "cache": call.head.cache_hit.map(CacheHit::name),
        "usage": usage(&call.usage),
        "warnings": call.head.warnings,
    })
}

/// What some work has cost, and what its caller should know.
pub fn cost(cost: &CostSummary) -> Value {
    json!({"usage": usage(&cost.usage), "warnings": cost.warnings})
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
