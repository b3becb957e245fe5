//! The fields of a request that Whorl itself acts on: who pays, and where the call goes.

use std::fmt;

use serde::Deserializer as _;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::{Deserializer, Map, Value};
use whorl_types::calls::Protocol;

use crate::{Refusal, Result, refuse};

const NAMES: [&str; 8] = [
    "safety_identifier",
    "user",
    "metadata",
    "namespace",
    "namespaces",
    "whorl",
    "guardrails",
    "prompt",
];

/// A view of those fields in a body.
#[derive(Clone, Copy)]
pub struct OwnFields<'a>(pub &'a Value);

impl<'a> OwnFields<'a> {
    /// The end user, in any vendor's field for one.
    pub fn user(self) -> Option<String> {
        let named = [
            self.given("safety_identifier"),
            self.given("user"),
            self.0.pointer("/metadata/user_id"),
        ];
        let text = |name: &Value| {
            name.as_str()
                .map_or_else(|| name.to_string(), str::to_owned)
        };
        named
            .into_iter()
            .flatten()
            .filter(|name| !name.is_null())
            .map(text)
            .find(|name| !name.trim().is_empty())
    }

    /// Whether the answer is to rest on documents.
    pub fn asks_for_documents(self) -> bool {
        ["namespace", "namespaces", "whorl"]
            .iter()
            .any(|name| self.given(name).is_some())
    }

    /// The guardrails that the request adds. Present if the body has the field, even as `null`.
    pub fn guardrails(self) -> Option<&'a Value> {
        self.0.get("guardrails")
    }

    /// The reference to a prompt of the registry.
    pub fn prompt(self) -> Option<&'a Value> {
        self.given("prompt")
    }

    /// Whether the body asks for nothing but a call to a model.
    pub fn is_plain_call(self, protocol: Protocol) -> bool {
        let is_stateless = protocol != Protocol::Responses
            || self.given("store") == Some(&Value::Bool(false))
                && self.given("previous_response_id").is_none();
        is_stateless
            && !self.asks_for_documents()
            && self.guardrails().is_none()
            && self.prompt().is_none()
    }

    fn given(self, name: &str) -> Option<&'a Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }
}

/// Parses a whole body. It refuses one of Whorl's own fields that is given twice, which could mean
/// one thing here and another to whoever checked the request before.
pub fn parse(body: &[u8]) -> Result<Value> {
    let invalid = |error| Refusal(format!("the body is not valid JSON: {error}"));
    let body = without_bom(body);
    if !body.trim_ascii_start().starts_with(b"{") {
        return serde_json::from_slice(body).map_err(invalid);
    }
    read_object(body, Keep::All).map_err(invalid)?
}

/// As [`parse`], but it keeps only Whorl's own fields. All else that is wrong with the body is for
/// its handler to say.
pub fn skim(body: &[u8]) -> Result<Value> {
    read_object(without_bom(body), Keep::Own).unwrap_or(Ok(Value::Null))
}

fn without_bom(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}

/// The outer error is that of the JSON.
fn read_object(body: &[u8], keep: Keep) -> serde_json::Result<Result<Value>> {
    let mut parser = Deserializer::from_slice(body);
    let object = parser.deserialize_map(keep)?;
    parser.end()?;
    Ok(object.unless_repeated())
}

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    All,
    Own,
}

#[derive(Default)]
struct Object {
    fields: Map<String, Value>,
    repeated: Option<&'static str>,
}

impl Object {
    fn unless_repeated(self) -> Result<Value> {
        match self.repeated {
            Some(name) => refuse!("duplicate field `{name}`"),
            None => Ok(self.fields.into()),
        }
    }
}

impl<'de> Visitor<'de> for Keep {
    type Value = Object;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Object, A::Error> {
        let mut object = Object::default();
        while let Some(name) = members.next_key::<String>()? {
            let own = NAMES.into_iter().find(|own| *own == name);
            if own.is_none() && self == Self::Own {
                members.next_value::<IgnoredAny>()?;
            } else if object.fields.insert(name, members.next_value()?).is_some() {
                object.repeated = object.repeated.or(own);
            }
        }
        Ok(object)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_own_field_that_is_given_twice_is_refused_however_it_is_spelt() {
        let body = br#"{"user": "a", "model": "m", "\u0075ser": "b"}"#;
        let refusal = Err(Refusal("duplicate field `user`".into()));
        assert_eq!([parse(body), skim(body)], [refusal.clone(), refusal]);
    }

    #[test]
    fn skimming_keeps_only_own_fields_and_leaves_bad_json_to_the_handler() {
        assert_eq!(
            skim(br#"{"model": "m", "user": 7}"#),
            Ok(json!({"user": 7}))
        );
        assert_eq!(skim(b"{"), Ok(Value::Null));
    }
}
