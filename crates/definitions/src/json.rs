//! Reading definitions from JSON, and the parts of them that stay JSON.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::invalid::{Invalid, Result};

/// A JSON value whose shape is its user's own, or a provider's. It is held as text, since WIT has
/// no recursive types, and reads and writes as the value itself.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct Json {
    /// The value, written compactly.
    pub text: String,
}

/// A user's JSON Schema.
pub type JsonSchema = Json;

/// A part of a chat completion's body.
pub type ChatJson = Json;

impl Json {
    /// The value, parsed.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self {
            text: value.to_string(),
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}

/// A list of texts, of which one may be written alone.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "expected a text or a list of texts: put a number in quotes"
)]
pub enum Texts {
    /// A text alone.
    One(String),
    /// A list.
    Several(Vec<String>),
}

impl Texts {
    /// As a list, however it was written.
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

impl From<Texts> for Vec<String> {
    fn from(texts: Texts) -> Self {
        match texts {
            Texts::One(text) => vec![text],
            Texts::Several(texts) => texts,
        }
    }
}

/// The values of variables. It reads and writes as an object.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub struct Values {
    /// Distinct names with their values, in the order in which they were given.
    pub entries: Vec<(String, Json)>,
}

impl Values {
    /// Whether no value is given.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The values, parsed.
    pub fn to_map(&self) -> Map<String, Value> {
        self.entries
            .iter()
            .map(|(name, json)| (name.clone(), json.value()))
            .collect()
    }

    /// Adds the values of `other`, which win where both have a name.
    pub fn overlay(&mut self, other: &Self) {
        let mut all = self.to_map();
        all.extend(other.to_map());
        *self = all.into();
    }
}

impl From<Map<String, Value>> for Values {
    fn from(values: Map<String, Value>) -> Self {
        Self {
            entries: values
                .into_iter()
                .map(|(name, value)| (name, value.into()))
                .collect(),
        }
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.entries.iter().map(|(name, json)| (name, json)))
    }
}

/// Reads a definition, with a refusal that names the field at fault.
pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        // The parser quotes the offending value, which may be a whole document.
        let told = whorl_types::in_plain_words(&error.inner().to_string());
        let problem = Invalid(format!("{told:.300}"));
        match error.path().iter().len() {
            0 => problem,
            _ => problem.within(&format!("`{}`", error.path())),
        }
    })
}

/// Reads a field that is either a name or a whole definition. An untagged enum would hide what is
/// wrong with the definition behind "no variant matches".
pub(crate) fn name_or_definition<'de, D: Deserializer<'de>, T: DeserializeOwned, Choice>(
    field: D,
    named: fn(String) -> Choice,
    defined: fn(T) -> Choice,
) -> Result<Choice, D::Error> {
    match Value::deserialize(field)? {
        Value::String(name) => Ok(named(name)),
        other => from_value(other)
            .map(defined)
            .map_err(|Invalid(why)| de::Error::custom(why)),
    }
}
