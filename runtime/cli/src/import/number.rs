//! Numbers as LiteLLM takes them.

use serde_json::Value;

/// Also from a text, which is what YAML 1.1 makes of `1e-6`.
pub fn read(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().replace('_', "").parse().ok())
}

/// A number above zero, rounded up.
pub fn count(value: &Value) -> Option<i64> {
    let in_range = |number: &f64| *number > 0.0 && *number <= u32::MAX.into();
    Some(read(value).filter(in_range)?.ceil() as i64)
}
