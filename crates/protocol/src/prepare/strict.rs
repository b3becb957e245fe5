//! Fits a strict schema to the subset that a vendor enforces. Schemas that are not strict are left
//! alone.
//!
//! A constraint outside the subset moves into the description, where the model still reads it.
//! A shape that the subset cannot express is refused.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::json::Json;
use crate::{Dialect, Result, refuse};

const FORMATS: &[&str] = &[
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
];

const LOOKAROUND: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

#[derive(Clone, Copy, PartialEq)]
enum Vendor {
    Openai,
    Anthropic,
}

pub(super) fn apply(dialect: Dialect, body: &mut Value) -> Result<()> {
    let (nest, field, format) = match dialect {
        Dialect::Chat => (
            "/function",
            "parameters",
            Some("/response_format/json_schema"),
        ),
        Dialect::Responses => ("", "parameters", Some("/text/format")),
        Dialect::Messages => ("", "input_schema", None),
    };
    let fit = |holder: &mut Value, field| {
        let is_strict = holder.at("strict") == true;
        let Some(schema) = holder.get_mut(field).filter(|_| is_strict) else {
            return Ok(());
        };
        *schema = if dialect == Dialect::Messages {
            for_anthropic(schema.take())?
        } else {
            for_openai(schema.take())?
        };
        Ok(())
    };
    body.list_mut("tools")
        .iter_mut()
        .filter_map(|tool| tool.pointer_mut(nest))
        .try_for_each(|tool| fit(tool, field))?;
    format
        .and_then(|at| body.pointer_mut(at))
        .map_or(Ok(()), |format| fit(format, "schema"))
}

fn for_openai(schema: Value) -> Result<Value> {
    let schema = normalise(schema, Vendor::Openai)?;
    if schema.has("anyOf") {
        refuse!("this model's provider cannot enforce a schema that is a union at its root");
    }
    Ok(schema)
}

pub(crate) fn for_anthropic(schema: Value) -> Result<Value> {
    if is_recursive(&schema, &schema, &mut Vec::new(), &mut BTreeSet::new()) {
        refuse!(
            "this model's provider cannot enforce a schema that is recursive, or whose references nest this deep"
        );
    }
    normalise(schema, Vendor::Anthropic)
}

fn normalise(schema: Value, vendor: Vendor) -> Result<Value> {
    let Value::Object(mut keywords) = schema else {
        return Ok(schema);
    };
    // Generators wrap a lone reference in `allOf`, to put a description beside it.
    if let Some([Value::Object(only)]) = keywords
        .get("allOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
    {
        let inner: Map<_, _> = only
            .clone()
            .into_iter()
            .filter(|(name, _)| !keywords.contains_key(name))
            .collect();
        if inner.len() == only.len() {
            keywords.shift_remove("allOf");
            keywords.extend(inner);
        }
    }
    let is_open_map = match keywords.get("additionalProperties") {
        Some(Value::Object(values)) if !values.is_empty() => true,
        Some(Value::Object(_) | Value::Bool(true)) => !keywords.contains_key("properties"),
        _ => false,
    };
    if is_open_map {
        refuse!(
            "this model's provider cannot enforce a schema for objects whose keys are not listed"
        );
    }
    let (mut fitted, mut notes) = (json!({}), Vec::new());
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            // The keys of these are names, whatever keyword they resemble.
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                let named = named
                    .into_iter()
                    .map(|(name, schema)| Ok((name, normalise(schema, vendor)?)));
                fitted.set(&keyword, named.collect::<Result<Map<_, _>>>()?);
            }
            ("allOf", _) if vendor == Vendor::Openai => {
                refuse!("this model's provider cannot enforce `allOf` in a schema")
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(schemas)) => {
                let schemas = schemas
                    .into_iter()
                    .map(|schema| normalise(schema, vendor))
                    .collect::<Result<Value>>()?;
                fitted.set(if keyword == "allOf" { "allOf" } else { "anyOf" }, schemas);
            }
            ("items", schema @ Value::Object(_)) => fitted.set("items", normalise(schema, vendor)?),
            ("additionalProperties" | "$schema" | "$id" | "$comment", _) => {}
            (_, value) if is_enforced(&keyword, &value, vendor) => fitted.set(&keyword, value),
            (_, value) => notes.push(format!("{keyword}: {value}")),
        }
    }
    if !notes.is_empty() {
        let described = format!(
            "{} ({})",
            fitted.text("description").unwrap_or_default(),
            notes.join(", ")
        );
        fitted.set("description", described.trim_start());
    }
    close(&mut fitted, vendor)?;
    Ok(fitted)
}

fn is_enforced(keyword: &str, value: &Value, vendor: Vendor) -> bool {
    let text = value.as_str().unwrap_or_default();
    match (keyword, vendor) {
        ("type" | "required" | "const" | "$ref" | "title" | "description", _)
        | ("enum", Vendor::Openai) => true,
        ("pattern", Vendor::Openai) => !LOOKAROUND.iter().any(|it| text.contains(it)),
        ("format", _) => FORMATS.contains(&text) || text == "uri" && vendor == Vendor::Anthropic,
        (
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf",
            Vendor::Openai,
        ) => true,
        ("minLength" | "maxLength" | "minItems" | "maxItems", Vendor::Openai)
        | ("default", Vendor::Anthropic) => true,
        ("minItems", Vendor::Anthropic) => value.as_u64().is_some_and(|least| least <= 1),
        ("enum", Vendor::Anthropic) => value
            .as_array()
            .is_some_and(|all| all.iter().all(|it| !it.is_object() && !it.is_array())),
        ("pattern", Vendor::Anthropic) => !["(?=", "(?!", "(?<", "\\b", "\\B", "\\1", "\\2", "\\k"]
            .iter()
            .any(|it| text.contains(it)),
        _ => false,
    }
}

/// Both vendors need an object closed. OpenAI also needs every property required, so an optional
/// one may be null.
fn close(schema: &mut Value, vendor: Vendor) -> Result<()> {
    if schema.has("anyOf") {
        if schema.has("properties") {
            refuse!(
                "this model's provider cannot enforce a schema that has a union beside `properties`"
            );
        }
        schema.unset("type");
    }
    if vendor == Vendor::Openai && schema.has("description") && schema.has("$ref") {
        let reference = schema.unset("$ref");
        schema.set("anyOf", json!([{"$ref": reference}]));
    }
    if !(schema.has("properties")
        || schema.at("type") == "object"
        || schema.list("type").contains(&json!("object")))
    {
        return Ok(());
    }
    if vendor == Vendor::Openai {
        let required: BTreeSet<String> = schema
            .list("required")
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect();
        let mut properties = schema
            .at("properties")
            .as_object()
            .cloned()
            .unwrap_or_default();
        properties
            .iter_mut()
            .filter(|(name, _)| !required.contains(*name))
            .for_each(|(_, property)| allow_null(property));
        if !schema.has("required") || properties.keys().any(|name| !required.contains(name)) {
            schema.set("required", properties.keys().cloned().collect::<Value>());
        }
        schema.set("properties", properties);
    }
    schema.set("additionalProperties", false);
    Ok(())
}

fn allow_null(schema: &mut Value) {
    let is_null = |schema: &Value| {
        schema.at("type") == "null" || schema.list("type").contains(&json!("null"))
    };
    if is_null(schema) || schema.list("anyOf").iter().any(is_null) {
        return;
    }
    match schema.text("type") {
        Some(kind) if !schema.has("enum") && !schema.has("const") => {
            schema.set("type", json!([kind, "null"]))
        }
        _ => *schema = json!({"anyOf": [schema.take(), {"type": "null"}]}),
    }
}

/// `path` holds the references being followed, and `cleared` those known to end.
fn is_recursive<'a>(
    root: &'a Value,
    schema: &'a Value,
    path: &mut Vec<&'a str>,
    cleared: &mut BTreeSet<&'a str>,
) -> bool {
    const DEEPEST: usize = 32;
    let mut references = Vec::new();
    let mut unvisited = vec![schema];
    while let Some(value) = unvisited.pop() {
        references.extend(value.text("$ref"));
        unvisited.extend(
            value
                .as_array()
                .into_iter()
                .flatten()
                .chain(value.as_object().into_iter().flat_map(Map::values)),
        );
    }
    references.into_iter().any(|reference| {
        if cleared.contains(reference) {
            return false;
        }
        if path.contains(&reference) || path.len() == DEEPEST {
            return true;
        }
        path.push(reference);
        let target = reference
            .strip_prefix('#')
            .and_then(|pointer| root.pointer(pointer));
        let recursive = target.is_some_and(|target| is_recursive(root, target, path, cleared));
        cleared.extend(path.pop());
        recursive
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward() -> Value {
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "properties": {
                "minimum": {"type": "integer", "minimum": 1, "description": "Least"},
                "format": {"oneOf": [{"type": "string", "format": "uri"}, {"type": "object", "properties": {}}]},
                "default": {"type": "string", "enum": ["a"]},
            },
            "required": ["format"],
        })
    }

    #[test]
    fn for_openai_every_property_is_required_and_an_optional_one_may_be_null() {
        let closed = json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false});
        let expected = json!({
            "type": "object",
            "properties": {
                "minimum": {"type": ["integer", "null"], "minimum": 1, "description": "Least"},
                "format": {"anyOf": [{"type": "string", "description": "(format: \"uri\")"}, closed]},
                "default": {"anyOf": [{"type": "string", "enum": ["a"]}, {"type": "null"}]},
            },
            "required": ["minimum", "format", "default"],
            "additionalProperties": false,
        });
        assert_eq!(for_openai(awkward()), Ok(expected.clone()));
        assert_eq!(for_openai(expected.clone()), Ok(expected));
    }

    #[test]
    fn for_anthropic_a_numeric_bound_moves_into_the_description() {
        let closed = json!({"type": "object", "properties": {}, "additionalProperties": false});
        let expected = json!({
            "type": "object",
            "properties": {
                "minimum": {"type": "integer", "description": "Least (minimum: 1)"},
                "format": {"anyOf": [{"type": "string", "format": "uri"}, closed]},
                "default": {"type": "string", "enum": ["a"]},
            },
            "required": ["format"],
            "additionalProperties": false,
        });
        assert_eq!(for_anthropic(awkward()), Ok(expected));
    }

    #[test]
    fn what_a_subset_cannot_express_is_refused() {
        let tree = json!({"$ref": "#/$defs/node", "$defs": {"node": {"properties": {"next": {"$ref": "#/$defs/node"}}}}});
        assert!(
            for_anthropic(tree.clone())
                .unwrap_err()
                .0
                .contains("recursive")
        );
        assert!(for_openai(tree).is_ok());
        assert!(
            for_anthropic(
                json!({"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"type": "string"}}})
            )
            .is_ok()
        );
        assert!(
            for_openai(json!({"anyOf": [{"type": "object"}]}))
                .unwrap_err()
                .0
                .contains("union")
        );
        assert!(
            for_openai(json!({"additionalProperties": {"type": "string"}}))
                .unwrap_err()
                .0
                .contains("not listed")
        );
    }
}
