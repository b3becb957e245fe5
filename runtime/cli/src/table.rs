//! Objects as a table in the terminal.

use comfy_table::{Table, presets};
use serde_json::{Map, Value};

pub fn print(rows: &[Value]) {
    // A setting that is absent has no field, so the first row may lack some.
    let mut names = Vec::new();
    for name in rows.iter().filter_map(Value::as_object).flat_map(Map::keys) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    if names.is_empty() {
        return println!("nothing to show");
    }
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(&names);
    table.add_rows(rows.iter().map(|row| {
        let value = |name| row.get(name).unwrap_or(&Value::Null);
        names.iter().map(move |name| cell(value(name)))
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
