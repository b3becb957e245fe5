//! The audit log in the terminal.

use serde_json::Value;

use crate::table::{field, printable};

/// A line for each entry, and one below it for each field that it has changed.
pub fn print(entries: &Value) {
    for entry in entries.as_array().into_iter().flatten() {
        println!("{}", printable(&heading(entry)));
        let changes = entry.get("changes").and_then(Value::as_array);
        for change in changes.into_iter().flatten() {
            let [from, to] = ["from", "to"].map(|side| change.get(side));
            if from.is_none() && to.is_some_and(Value::is_null) && is_new_key(entry) {
                continue;
            }
            let [from, to] = [from, to].map(|it| it.map_or("unset".into(), Value::to_string));
            println!("    {}: {from} -> {to}", field(change, "field"));
        }
    }
}

/// Such a key lists each setting that it lacks. A tenant's `null` lifts a limit, and is shown.
fn is_new_key(entry: &Value) -> bool {
    field(entry, "action").ends_with("/keys")
}

fn heading(entry: &Value) -> String {
    let mut action = field(entry, "action").replace("{tenant}", &field(entry, "tenant"));
    if let Some(target @ Value::Object(parts)) = entry.get("target") {
        for name in parts.keys() {
            action = action.replace(&format!("{{{name}}}"), &field(target, name));
        }
    }
    let mut line = format!("{}  {action}", field(entry, "at"));
    for (name, label) in [("tenant", "for"), ("actor", "by"), ("address", "from")] {
        let value = field(entry, name);
        let is_in_path = name == "tenant" && action.contains("/tenants/");
        if !value.is_empty() && !is_in_path {
            line += &format!("  {label} {value}");
        }
    }
    if field(entry, "status").is_empty() {
        line += "  (outcome unknown)";
    }
    line
}
