//! Finds a model's verdict in what it has written, which may also hold reasoning, drafts and
//! quotations.

use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

use crate::thinking::TAGS;

/// The value of `name`, if a JSON object gives it after all reasoning, and nothing outside
/// reasoning gives another.
pub fn read(text: &str, name: &str) -> Option<Value> {
    // ASCII case moves no offset.
    let lower = text.to_ascii_lowercase();
    let (mut values, mut has_answer, mut at) = (Vec::new(), false, 0);
    while let Some(rest) = lower.get(at..).filter(|rest| !rest.is_empty()) {
        if let Some((_, close)) = TAGS.iter().find(|(open, _)| rest.starts_with(open)) {
            // Reasoning that was cut off has reached no verdict.
            at += rest.find(close)?;
        } else if let Some((_, close)) = TAGS.iter().find(|(_, close)| rest.starts_with(close)) {
            // A chat template may have opened it. As the tag may also be a quotation, earlier
            // values must still agree.
            has_answer &= *close == "<|end|>";
            at += close.len();
        } else if let Some((Fields(fields), length)) = object(text.get(at..)?) {
            for (_, value) in fields.into_iter().filter(|(key, _)| key == name) {
                values.push(value);
                has_answer = true;
            }
            at += length;
        } else {
            if let Some(after) = rest.strip_prefix(name) {
                // It is a field of broken JSON, whose value cannot be trusted.
                let is_field = after
                    .strip_prefix(['"', '\''])
                    .is_some_and(|it| it.trim_start().starts_with(':'));
                (!is_field).then_some(())?;
                values.extend(stated_in_prose(after));
            }
            at = lower.ceil_char_boundary(at + 1);
        }
    }
    let last = values.pop().filter(|_| has_answer)?;
    let agrees =
        |other: &Value| *other == last || other.is_number() && other.as_f64() == last.as_f64();
    values.iter().all(agrees).then_some(last)
}

/// The object that `text` starts with, and its length.
fn object(text: &str) -> Option<(Fields, usize)> {
    let mut objects = text
        .starts_with('{')
        .then(|| serde_json::Deserializer::from_str(text).into_iter())?;
    Some((objects.next()?.ok()?, objects.byte_offset()))
}

/// The number or truth value in what follows the name in `Final score: 0.`
fn stated_in_prose(after: &str) -> Option<Value> {
    let value = after
        .trim_start_matches([' ', '*'])
        .strip_prefix([':', '='])?
        .trim_start_matches([' ', '*']);
    let word = value
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .next()?;
    serde_json::from_str(word.trim_end_matches('.')).ok()
}

/// An object's fields, with each that is given twice.
#[derive(Default)]
struct Fields(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_verdict_is_found_inside_a_fence_or_prose_and_after_reasoning() {
        for text in [
            r#"{"score": 0}"#,
            "```json\n{\"score\": 0}\n```",
            r#"Of {a, b}, my score: {"score": 0}. Thanks!"#,
            r#"<think>Perhaps {"score": 1}. No.</think>{"score": 0}"#,
            r#"[THINK]{"score": 1}[/THINK] {"score": 0}"#,
            r#"Let me see.</think>{"score": 0}"#,
            r#"<|channel|>analysis<|message|>{"score": 1}<|end|><|channel|>final<|message|>{"score": 0}<|end|>"#,
            r#"{"reason": "it says </think>{\"score\": 1} and <think>", "score": 0}"#,
            r#"Score: 0.0. {"score": 0} Again: {"score": 0}"#,
        ] {
            assert_eq!(read(text, "score"), Some(json!(0)), "{text}");
        }
    }

    #[test]
    fn a_draft_a_quotation_or_a_contradiction_is_no_verdict() {
        for text in [
            "{}",
            "Score: 1",
            r#"{"score": "#,
            r#"<think>{"score": 1}"#,
            r#"<think>{"score": 1}</think>It is wrong."#,
            r#"{"score": 1}</think>It is wrong."#,
            r#"{"score": 0} It says </think>{"score": 1}"#,
            r#"Draft: {"score": 1} Final: {"score": 0}"#,
            r#"The answer says {"score": 1}. {"reason": "it cheats", "score": 0"#,
            r#"{"reason": "it says {"score": 1}", "score": 0}"#,
            r#"{"score": 1} On second thought, **final score:** 0."#,
            r#"{"score": 0, "score": 1}"#,
            r#"{"example": {"score": 1}}"#,
        ] {
            assert_eq!(read(text, "score"), None, "{text}");
        }
    }
}
