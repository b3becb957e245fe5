//! Takes out of a schema what validators disagree on, so that no valid value is refused.
//!
//! A pattern with a look-ahead or a back-reference needs an engine that can run for ever, which no
//! tenant may have. Such a pattern goes unchecked.

use boon::{Compiler, Schemas};
use serde_json::{Map, Value, json};

/// Keywords whose value maps names to schemas.
const MAPS: [&str; 6] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
    "$defs",
    "definitions",
];

/// Keywords whose value is data, however much it looks like a schema.
const DATA: [&str; 5] = ["const", "enum", "default", "examples", "dependentRequired"];

/// Under these, a schema that takes more makes its parent take less.
const NEGATING: [&str; 3] = ["not", "if", "maxContains"];

pub fn relaxed(schema: &Value) -> Value {
    // Only these drafts check a `format`.
    let draft = schema.get("$schema").and_then(Value::as_str);
    let checks_formats = draft.is_some_and(|it| it.contains("draft-0"));
    let (mut schema, mut has_changed) = (schema.clone(), false);
    each_part(&mut schema, &mut |part| {
        has_changed |= relax(part, checks_formats)
    });
    if has_changed {
        each_part(&mut schema, &mut drop_negations);
    }
    schema
}

fn each_part(schema: &mut Value, edit: &mut dyn FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(parts) => parts.iter_mut().for_each(|part| each_part(part, edit)),
        Value::Object(keywords) => {
            edit(keywords);
            for (keyword, value) in keywords {
                match value {
                    _ if DATA.contains(&keyword.as_str()) => {}
                    Value::Object(named) if MAPS.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|part| each_part(part, edit));
                    }
                    inner => each_part(inner, edit),
                }
            }
        }
        _ => {}
    }
}

/// True if the part now takes more.
fn relax(part: &mut Map<String, Value>, checks_formats: bool) -> bool {
    let mut unchecked = Vec::from_iter(checks_formats.then_some("format"));
    if part
        .get("pattern")
        .and_then(Value::as_str)
        .is_some_and(|it| !compiles(it))
    {
        unchecked.push("pattern");
    }
    let by_pattern = part.get("patternProperties").and_then(Value::as_object);
    if by_pattern.is_some_and(|named| !named.keys().all(|it| compiles(it))) {
        unchecked.extend([
            "patternProperties",
            "additionalProperties",
            "unevaluatedProperties",
        ]);
    }
    // In binary, 19.99 is no multiple of 0.01.
    if part
        .get("multipleOf")
        .and_then(Value::as_f64)
        .is_some_and(|it| it.fract() != 0.0)
    {
        unchecked.push("multipleOf");
    }

    let before = part.len();
    part.retain(|keyword, _| !unchecked.contains(&keyword.as_str()));
    allow_null(part) || part.len() < before
}

/// As OpenAPI's `nullable` does.
fn allow_null(part: &mut Map<String, Value>) -> bool {
    if part.get("nullable") != Some(&Value::Bool(true)) {
        return false;
    }
    if let Some(kind) = part
        .get_mut("type")
        .filter(|it| it.is_string() && *it != "null")
    {
        *kind = json!([kind.take(), "null"]);
    }
    if let Some(Value::Array(values)) = part.get_mut("enum")
        && !values.contains(&Value::Null)
    {
        values.push(Value::Null);
    }
    true
}

fn drop_negations(part: &mut Map<String, Value>) {
    part.retain(|keyword, _| !NEGATING.contains(&keyword.as_str()));
    if let Some(alternatives) = part.shift_remove("oneOf") {
        part.entry("anyOf").or_insert(alternatives);
    }
}

fn compiles(pattern: &str) -> bool {
    const LOCATION: &str = "urn:whorl:pattern";
    let mut compiler = Compiler::new();
    compiler
        .add_resource(LOCATION, json!({"pattern": pattern}))
        .is_ok()
        && compiler.compile(LOCATION, &mut Schemas::new()).is_ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::schema::Schema;

    const LOOK_AHEAD: &str = r"^(?!\.)[a-z.]+@[a-z.]+$";

    #[test]
    fn a_valid_value_is_never_refused_and_what_can_be_checked_still_is() {
        let address = json!({"type": "string", "pattern": LOOK_AHEAD});
        let draft_7 = "http://json-schema.org/draft-07/schema#";
        let cases = [
            (address.clone(), json!("a@b.example"), json!(1)),
            (
                json!({"oneOf": [address, {"type": "string", "maxLength": 2}]}),
                json!("ab"),
                json!(1),
            ),
            (
                json!({"type": "string", "not": address}),
                json!("none"),
                json!(1),
            ),
            (
                json!({"pattern": "^a", "description": "(?!"}),
                json!("ab"),
                json!("b"),
            ),
            (
                json!({"properties": {"pattern": address, "format": {"type": "string"}}}),
                json!({"pattern": "a@b"}),
                json!({"format": 1}),
            ),
            (
                json!({"type": "object", "patternProperties": {"^(?!_)": {}}, "additionalProperties": false}),
                json!({"a": 1}),
                json!(1),
            ),
            (
                json!({"$schema": draft_7, "type": "string", "format": "date-time"}),
                json!("2027-01-01T09:00:00"),
                json!(1),
            ),
            (
                json!({"type": "number", "multipleOf": 0.01}),
                json!(19.99),
                json!("x"),
            ),
            (
                json!({"type": "string", "enum": ["a"], "nullable": true}),
                json!(null),
                json!("b"),
            ),
        ];
        for (schema, valid, invalid) in cases {
            let compiled = Schema::lenient("it", &schema).unwrap();
            assert_eq!(compiled.misfit(&valid), None, "{schema}");
            assert!(compiled.misfit(&invalid).is_some(), "{schema}");
        }
    }
}
