//! Objects of one shape as a table in the terminal.

use comfy_table::{Table, presets};
use serde_json::Value;

pub fn print(rows: &[Value]) {
    let Some(first) = rows.first().and_then(Value::as_object) else {
        return println!("nothing to show");
    };
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(first.keys());
    table.add_rows(rows.iter().map(|row| {
        first
            .keys()
            .map(|name| row.get(name).map(cell).unwrap_or_default())
    }));
    println!("{}", table.trim_fmt());
}

/// An end user's name is whatever they typed, and must not steer the terminal.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.replace(char::is_control, "\u{fffd}"),
        other => other.to_string(),
    }
}

/// What a model or a document says must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .filter(|c| !c.is_control() || matches!(c, '\n' | '\t'))
        .collect()
}

/// A field as text, or nothing.
pub fn field(object: &Value, name: &str) -> String {
    object
        .get(name)
        .filter(|value| !value.is_null())
        .map(cell)
        .unwrap_or_default()
}
