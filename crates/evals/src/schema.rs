//! Refuses a JSON Schema that checks less than it seems to.
//!
//! A validator must ignore a keyword that it does not know, so a schema with `requird` would pass a
//! wrong answer.

use serde_json::Value;
use whorl_definitions::{Invalid, Result, require};

/// Keywords whose value is a schema, or a list of them.
const APPLICATORS: &str = "allOf anyOf oneOf not if then else items prefixItems additionalItems \
    unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames \
    contentSchema";
/// Keywords whose value maps names to schemas.
const MAPS: &str = "properties patternProperties dependentSchemas dependencies $defs definitions";
const ASSERTIONS: &str = "type enum const required dependentRequired minimum maximum \
    exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format minItems \
    maxItems uniqueItems minContains maxContains minProperties maxProperties $ref $dynamicRef \
    $recursiveRef";
/// These check nothing, and nobody expects them to. The last line is what OpenAPI and generators of
/// schemas add.
const ANNOTATIONS: &str = "$schema $id $anchor $dynamicAnchor $recursiveAnchor $vocabulary \
    $comment title description default examples deprecated readOnly writeOnly contentEncoding \
    contentMediaType \
    example nullable discriminator externalDocs xml markdownDescription propertyOrdering";
/// The last line is OpenAPI's, which only describe.
const FORMATS: &str = "date-time date time duration email idn-email hostname idn-hostname ipv4 \
    ipv6 uri uri-reference iri iri-reference uri-template uuid json-pointer relative-json-pointer \
    regex \
    int32 int64 float double byte binary password";

/// From the oldest, each as its `$schema` names it, with the keywords that it brought.
const DRAFTS: [(&str, &str); 5] = [
    ("draft-04", ""),
    ("draft-06", "const contains propertyNames"),
    ("draft-07", "if then else"),
    (
        "2019-09",
        "dependentRequired dependentSchemas unevaluatedItems unevaluatedProperties minContains \
         maxContains",
    ),
    ("2020-12", "prefixItems $dynamicRef"),
];

pub fn check(schema: &Value) -> Result<()> {
    let named = schema
        .get("$schema")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let draft = DRAFTS
        .iter()
        .position(|(name, _)| named.contains(name))
        .unwrap_or(DRAFTS.len() - 1);
    check_part(schema, "#", draft)
}

/// `draft` is a place in [`DRAFTS`].
fn check_part(part: &Value, path: &str, draft: usize) -> Result<()> {
    if let Some(list) = part.as_array() {
        return list
            .iter()
            .enumerate()
            .try_for_each(|(at, it)| check_part(it, &format!("{path}/{at}"), draft));
    }
    for (keyword, value) in part.as_object().into_iter().flatten() {
        let is_draft_4_id = draft == 0 && keyword == "id";
        if keyword.starts_with("x-") || is_draft_4_id {
            continue;
        }
        require_known(
            "keyword",
            keyword,
            &[APPLICATORS, MAPS, ASSERTIONS, ANNOTATIONS],
            path,
        )?;
        let is_too_new = DRAFTS
            .iter()
            .skip(draft + 1)
            .any(|(_, brought)| lists(brought, keyword));
        let is_too_old =
            draft == DRAFTS.len() - 1 && lists("additionalItems $recursiveRef", keyword);
        require!(
            !is_too_new && !is_too_old,
            "`{keyword}` at `{path:.200}` does nothing in this draft of JSON Schema"
        );

        if let ("format", Some(format)) = (keyword.as_str(), value.as_str()) {
            require_known("format", format, &[FORMATS], path)?;
        } else if lists(APPLICATORS, keyword) {
            check_part(value, &format!("{path}/{keyword}"), draft)?;
        } else if lists(MAPS, keyword) {
            for (name, inner) in value.as_object().into_iter().flatten() {
                check_part(inner, &format!("{path}/{keyword}/{name}"), draft)?;
            }
        }
    }
    Ok(())
}

fn lists(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|it| it == word)
}

fn require_known(what: &str, word: &str, known: &[&str], path: &str) -> Result<()> {
    const MOST_TYPOS: usize = 2;
    if known.iter().any(|words| lists(words, word)) {
        return Ok(());
    }
    let word = format!("{word:.60}");
    let known = known
        .iter()
        .flat_map(|words| words.split_ascii_whitespace());
    let hint = match known.map(|it| (strsim::osa_distance(it, &word), it)).min() {
        Some((typos, nearest)) if typos <= MOST_TYPOS => format!("did you mean `{nearest}`?"),
        _ => "remove it, or start its keyword with `x-` if it is only a note".to_owned(),
    };
    Err(Invalid(format!(
        "`{word}` at `{path:.200}` is no {what} of JSON Schema: {hint}"
    )))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_validator_would_ignore_is_named_with_its_place() {
        let draft_7 = "http://json-schema.org/draft-07/schema#";
        for (schema, problem) in [
            (
                json!({"requird": ["a"]}),
                "`requird` at `#` is no keyword of JSON Schema: did you mean `required`?",
            ),
            (
                json!({"properties": {"a": {"min_length": 1}}}),
                "`#/properties/a` is no keyword",
            ),
            (
                json!({"anyOf": [true, {"items": {"tpye": "string"}}]}),
                "`#/anyOf/1/items`",
            ),
            (
                json!({"$defs": {"a": {"Enum": [1]}}}),
                "did you mean `enum`?",
            ),
            (
                json!({"type": "object", "city": {"type": "string"}}),
                "`city` at `#`",
            ),
            (json!({"format": "datetime"}), "did you mean `date-time`?"),
            (
                json!({"$schema": draft_7, "prefixItems": [false]}),
                "does nothing in this draft",
            ),
            (
                json!({"additionalItems": false}),
                "does nothing in this draft",
            ),
        ] {
            let Invalid(found) = check(&schema).unwrap_err();
            assert!(found.contains(problem), "{found}");
        }
    }

    #[test]
    fn names_and_values_are_not_taken_for_keywords() {
        let schema = json!({
            "x-note": {"any": 1},
            "properties": {"requird": {"const": {"tpye": 1}, "default": {"a": 1}}, "format": {"format": "uuid"}},
            "dependencies": {"a": ["b"]},
            "additionalProperties": false,
        });
        assert!(check(&schema).is_ok());
    }
}
