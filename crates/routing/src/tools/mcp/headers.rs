//! The headers that repeat parts of a call in revision 2026-07-28, for proxies to route by.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderName;
use serde_json::{Map, Value};

const ANNOTATION: &str = "x-mcp-header";

/// A header's value, in base64 where it would not arrive as it is.
pub fn encoded(value: &str) -> String {
    let is_plain = value.bytes().all(|b| b.is_ascii_graphic() || b == b' ')
        && value.trim() == value
        && !value.starts_with("=?base64?");
    if is_plain {
        value.to_owned()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
    }
}

/// A header for each argument that the schema marks. Nothing if a mark is invalid, which makes the
/// tool unusable.
pub fn of_arguments(
    schema: &Value,
    arguments: &Map<String, Value>,
) -> Option<Vec<(String, String)>> {
    let (mut names, mut headers) = (BTreeSet::new(), Vec::new());
    let mut objects = vec![(schema, Some(arguments))];
    while let Some((schema, given)) = objects.pop() {
        let properties = schema.get("properties").and_then(Value::as_object);
        for (name, property) in properties.into_iter().flatten() {
            let value = given.and_then(|it| it.get(name)).unwrap_or(&Value::Null);
            objects.push((property, value.as_object()));
            let Some(mark) = property.get(ANNOTATION) else {
                continue;
            };

            let header = format!("mcp-param-{}", HeaderName::try_from(mark.as_str()?).ok()?);
            if !names.insert(header.clone()) {
                return None;
            }
            match value {
                Value::String(text) => headers.push((header, encoded(text))),
                Value::Number(_) | Value::Bool(_) => headers.push((header, value.to_string())),
                Value::Null | Value::Array(_) | Value::Object(_) => {}
            }
        }
    }
    Some(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The examples of the specification.
    #[test]
    fn a_value_that_is_no_plain_ascii_is_encoded() {
        assert_eq!(encoded("us-west1"), "us-west1");
        assert_eq!(encoded("Hello, 世界"), "=?base64?SGVsbG8sIOS4lueVjA==?=");
        assert_eq!(encoded(" padded "), "=?base64?IHBhZGRlZCA=?=");
        assert_eq!(encoded("line1\nline2"), "=?base64?bGluZTEKbGluZTI=?=");
        assert_eq!(
            encoded("=?base64?literal?="),
            "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?="
        );
    }
}
