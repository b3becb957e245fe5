//! What a filter can ask about a document, as keys and numbers for the store's one index. The keys are stored.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_types::Error;
use whorl_types::common::Instant;
use whorl_types::documents::{Attributes, Condition, Test};

use crate::Result;
use whorl_types::index::Clause;

const MOST_METADATA_VALUES: usize = 1000;

/// Without a value, the key of the field's numbers.
fn key(field: &str, value: Option<&Value>) -> String {
    // So that 2.0 equals 2.
    let whole =
        value.filter(|value| value.is_f64()).and_then(Value::as_f64).filter(|x| x.fract() == 0.0 && x.abs() < 1e15);
    let text = match whole {
        Some(whole) => json!([field, [whole as i64]]),
        None => json!([field, value.as_slice()]),
    };
    hex::encode(Sha256::digest(text.to_string()).get(..12).unwrap_or_default())
}

pub fn of_scopes(scopes: &[String]) -> Vec<String> {
    scopes.iter().map(|scope| key("scopes", Some(&json!(scope)))).collect()
}

pub fn of_document(attributes: &Attributes, now: Instant) -> Result<Vec<(String, f64)>> {
    let Attributes { tags, metadata, kind, importance, user, scopes, created_at, .. } = attributes;
    let metadata: Option<Value> = metadata.as_ref().and_then(|json| serde_json::from_str(json).ok());
    let mut values = Vec::new();
    metadata.into_iter().for_each(|metadata| flatten("metadata", metadata, &mut values));
    if values.len() > MOST_METADATA_VALUES {
        return Err(Error::InvalidRequest(format!("`metadata` holds more than {MOST_METADATA_VALUES} values")));
    }
    let mut facets =
        vec![(key("importance", None), *importance), (key("created_at", None), created_at.unwrap_or(now) as f64)];
    facets.extend(values.iter().filter_map(|(field, value)| Some((key(field, None), value.as_f64()? + 0.0))));
    for (field, value) in [("tags", json!(tags)), ("type", json!(kind)), ("user", json!(user.as_slice()))] {
        flatten(field, value, &mut values);
    }
    let keys = values.iter().map(|(field, value)| key(field, Some(value))).chain(of_scopes(scopes));
    facets.extend(keys.map(|key| (key, 0.0)));
    facets.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    facets.dedup();
    Ok(facets)
}

/// Each scalar under its path. A list's items share the list's.
fn flatten(path: &str, value: Value, found: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(fields) => {
            fields.into_iter().for_each(|(name, value)| flatten(&format!("{path}.{name}"), value, found))
        }
        Value::Array(items) => items.into_iter().for_each(|item| flatten(path, item, found)),
        scalar => found.push((path.to_owned(), scalar)),
    }
}

pub fn clause(Condition { field, test }: &Condition) -> Clause {
    match test {
        Test::Within((lowest, highest)) => {
            Clause { any_of: vec![key(field, None)], lowest: *lowest, highest: *highest }
        }
        Test::OneOf(values) => {
            let values = values.iter().filter_map(|json| serde_json::from_str::<Value>(json).ok());
            Clause { any_of: values.map(|value| key(field, Some(&value))).collect(), lowest: 0.0, highest: 0.0 }
        }
    }
}
