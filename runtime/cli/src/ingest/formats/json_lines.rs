//! JSON Lines: one document a line.

use anyhow::{Result, anyhow, bail};
use serde_json::{Map, Value};
use whorl_types::documents::Kind;

use super::record::Record;

pub const FIELDS: [&str; 11] = [
    "text",
    "title",
    "url",
    "tags",
    "metadata",
    "importance",
    "user",
    "scopes",
    "sensitive",
    "created_at",
    "expires_at",
];

pub fn read(file_id: &str, text: &str) -> Vec<Record> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line)| Record {
            source: format!("{file_id}, line {number}"),
            document: object(line).and_then(document),
        })
        .collect()
}

pub fn object(line: &str) -> Result<Map<String, Value>> {
    serde_json::from_str(line).map_err(|error| {
        anyhow!(
            "it is not one JSON object on one line (see column {})",
            error.column().max(1)
        )
    })
}

/// `_id` is BEIR's name for `id`. Fields that a document does not have go into its metadata.
pub fn document(mut rest: Map<String, Value>) -> Result<Value> {
    let id = match rest.shift_remove("id").or_else(|| rest.shift_remove("_id")) {
        Some(Value::String(id)) => id,
        Some(Value::Number(id)) if !id.is_f64() => id.to_string(),
        Some(_) => bail!("`id` must be a string or a whole number"),
        None => bail!("it has no `id`"),
    };
    let mut document = Map::from_iter([("id".to_owned(), id.into())]);
    let has_own_type = rest
        .get("type")
        .is_some_and(|kind| serde_json::from_value::<Kind>(kind.clone()).is_ok());
    let own = FIELDS.into_iter().chain(has_own_type.then_some("type"));
    document.extend(own.filter_map(|field| rest.shift_remove_entry(field)));
    if !rest.is_empty() {
        match document.entry("metadata").or_insert(Value::Null) {
            Value::Object(own) => {
                if let Some(field) = rest.keys().find(|field| own.contains_key(*field)) {
                    bail!("`{field}` stands both beside `metadata` and inside it");
                }
                own.extend(rest);
            }
            absent @ Value::Null => *absent = rest.into(),
            _ => bail!("`metadata` must be an object"),
        }
    }
    Ok(document.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_keeps_its_other_fields_as_metadata() {
        assert_eq!(
            object(r#"{"_id": 7, "text": "t", "year": 2020, "metadata": {"lang": "en"}}"#)
                .and_then(document)
                .unwrap(),
            json!({"id": "7", "text": "t", "metadata": {"lang": "en", "year": 2020}})
        );
    }
}
