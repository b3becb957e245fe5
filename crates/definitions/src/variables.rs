//! The typed variables of a prompt, and the inputs of a workflow.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::invalid::{Invalid, Result, require};
use crate::json::{Json, Values};

/// The variables that a definition declares. It reads and writes as an object.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(
    from = "BTreeMap<String, Variable>",
    into = "BTreeMap<String, Variable>"
)]
pub struct Variables {
    /// Sorted by name.
    pub declared: Vec<(String, Variable)>,
}

/// The declaration of one variable.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    /// What its value must be.
    #[serde(rename = "type", default)]
    pub kind: VariableType,
    /// Its value when none is given. Without one, a value is required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Json>,
    /// A note for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// The JSON types that a variable can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VariableType {
    /// Any text.
    #[default]
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
}

pub(crate) fn is_identifier(name: &str) -> bool {
    let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    starts_well && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// A value as it is put into a text: a string as it is, and anything else as JSON.
pub fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

impl Variables {
    pub(crate) fn declares(&self, name: &str) -> bool {
        self.declared
            .binary_search_by(|(declared, _)| declared.as_str().cmp(name))
            .is_ok()
    }

    pub(crate) fn check(&self) -> Result<()> {
        for (name, variable) in &self.declared {
            require!(
                is_identifier(name),
                "`{name:.100}` is no name for a variable: use letters, digits and `_`"
            );
            if let Some(default) = &variable.default {
                variable
                    .kind
                    .accept(&format!("the default of `{name}`"), &default.value())?;
            }
        }
        Ok(())
    }

    /// One value for each variable: the one that is given, or else its default. Refuses a value
    /// that is missing, mistyped or undeclared.
    pub fn fill(&self, given: &Values) -> Result<Map<String, Value>> {
        let mut given = given.to_map();
        for name in given.keys() {
            require!(
                self.declares(name),
                "`{name:.100}` is given, and not declared"
            );
        }

        let mut filled = Map::new();
        for (name, variable) in &self.declared {
            let value = match (given.swap_remove(name), &variable.default) {
                (Some(value), _) if !value.is_null() => value,
                (_, Some(default)) => default.value(),
                (_, None) => {
                    return Err(Invalid(format!("`{name}` is missing, and has no default")));
                }
            };
            variable.kind.accept(&format!("`{name}`"), &value)?;
            filled.insert(name.clone(), value);
        }
        Ok(filled)
    }
}

impl VariableType {
    fn accept(self, what: &str, value: &Value) -> Result<()> {
        let (fits, wanted) = match self {
            Self::String => (value.is_string(), "a string"),
            Self::Integer => (value.is_i64() || value.is_u64(), "an integer"),
            Self::Number => (value.is_number(), "a number"),
            Self::Boolean => (value.is_boolean(), "true or false"),
        };
        require!(fits, "{what} must be {wanted}");
        Ok(())
    }
}

impl From<BTreeMap<String, Variable>> for Variables {
    fn from(declared: BTreeMap<String, Variable>) -> Self {
        Self {
            declared: declared.into_iter().collect(),
        }
    }
}

impl From<Variables> for BTreeMap<String, Variable> {
    fn from(variables: Variables) -> Self {
        variables.declared.into_iter().collect()
    }
}
