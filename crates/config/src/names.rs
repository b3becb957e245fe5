//! Names that the configuration gives, checked as they are parsed.

use serde::Deserialize;

use crate::error::ADVICE;

/// The name of a secret that may be sent to a provider or a tool.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct SecretName(pub String);

impl TryFrom<String> for SecretName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        const OWN: [&str; 5] = [
            "admin_token",
            "data_key",
            "redis_url",
            "postgres_url",
            "secrets",
        ];
        if OWN.contains(&name.as_str()) {
            return Err(format!(
                "`{name}` is Whorl's own secret, and is never sent to a provider"
            ));
        }
        if !reads_as_a_name(&name) {
            return Err(format!(
                "`secret` takes a name such as `openai_api_key`, \
                 and this looks like a credential: {ADVICE}"
            ));
        }
        Ok(Self(name))
    }
}

/// Whether it is short words such as `groq_key`, and so is safe to repeat in an error.
fn reads_as_a_name(name: &str) -> bool {
    let is_word = |word: &str| {
        (1..=16).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_alphanumeric())
    };
    name.len() <= 64 && name.split('_').all(is_word)
}

/// An entry of `allow_fields`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FieldName(pub String);

impl TryFrom<String> for FieldName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-/".contains(&byte);
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(is_allowed);
        if name
            .strip_prefix("type:")
            .unwrap_or(&name)
            .split('.')
            .all(is_word)
        {
            Ok(Self(name))
        } else {
            Err("`allow_fields` takes names as a refusal gives them, \
                 such as `reasoning.mode` or `type:file_search`")
        }
    }
}
