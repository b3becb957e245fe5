//! How a guardrail is spelled in JSON and TOML. Tenants' settings and runs store this form.
//!
//! serde cannot be derived on generated types, so each has a mirror here that the compiler checks.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::guardrails::{
    Action, BlocklistCheck, Check, Guardrail, InjectionCheck, Matching, ModerationCheck, Pii,
    PiiCheck, RegexCheck, Stage,
};

impl Serialize for Guardrail {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        GuardrailJson::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Guardrail {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        GuardrailJson::deserialize(deserializer)
    }
}

/// For `#[serde(with)]`: a list in which each guardrail is a string of JSON, as runs store theirs.
pub mod as_strings {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use crate::guardrails::Guardrail;

    /// Writes the list.
    pub fn serialize<S: Serializer>(list: &[Guardrail], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(list.iter().map(|it| serde_json::json!(it).to_string()))
    }

    /// Reads the list.
    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Guardrail>, D::Error> {
        let strings = Vec::<String>::deserialize(deserializer)?;
        strings
            .iter()
            .map(|json| serde_json::from_str(json).map_err(de::Error::custom))
            .collect()
    }
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Guardrail")]
struct GuardrailJson {
    #[serde(flatten, with = "CheckJson")]
    check: Check,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stages: Option<Vec<Stage>>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Check", tag = "kind", rename_all = "snake_case")]
enum CheckJson {
    Blocklist(#[serde(with = "BlocklistJson")] BlocklistCheck),
    Regex(#[serde(with = "RegexJson")] RegexCheck),
    Pii(#[serde(with = "PiiJson")] PiiCheck),
    Moderation(#[serde(with = "ModerationJson")] ModerationCheck),
    Injection(#[serde(with = "InjectionJson")] InjectionCheck),
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "BlocklistCheck", deny_unknown_fields)]
struct BlocklistJson {
    terms: Vec<String>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    matching: Option<Matching>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "RegexCheck", deny_unknown_fields)]
struct RegexJson {
    pattern: String,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "PiiCheck", deny_unknown_fields)]
struct PiiJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    types: Option<Vec<Pii>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allow: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ner_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "ModerationCheck", deny_unknown_fields)]
struct ModerationJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat_model: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "InjectionCheck", deny_unknown_fields)]
struct InjectionJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    classifier_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<f64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guardrail_is_written_again_as_it_was_stored() {
        for stored in [
            r#"{"kind":"blocklist","terms":["a"],"match":"substring","name":"n","action":"flag"}"#,
            r#"{"kind":"regex","pattern":"a+","stages":["output"]}"#,
            r#"{"kind":"pii"}"#,
            r#"{"kind":"pii","types":["us_ssn"],"allow":["@a.b"],"ner_model":"m","language":"de"}"#,
            r#"{"kind":"moderation","chat_model":"m"}"#,
            r#"{"kind":"injection","classifier_model":"m","threshold":0.25}"#,
        ] {
            let guardrail: Guardrail = serde_json::from_str(stored).unwrap();
            assert_eq!(serde_json::to_string(&guardrail).unwrap(), stored);
        }
    }

    #[test]
    fn a_field_of_another_kind_is_refused() {
        let error = serde_json::from_str::<Guardrail>(r#"{"kind":"pii","terms":[]}"#).unwrap_err();
        assert!(
            error.to_string().starts_with("unknown field `terms`"),
            "{error}"
        );
    }
}
