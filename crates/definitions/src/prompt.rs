//! One version of a prompt: a template, its variables, and the settings that it was written for.

use serde::{Deserialize, Serialize};

use crate::checks::check_sampling;
use crate::invalid::{Result, require};
use crate::json::Values;
use crate::variables::{Variables, as_text, is_identifier};

const LONGEST_TEMPLATE: usize = 256 << 10;
const LONGEST_TEXT: usize = 4 << 20;

/// A prompt as its author writes it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    /// Its name in the registry. A file or a request may leave it to its own name or path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The number of this version. The registry gives it the next if it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// A note for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The model for a call that names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The temperature for a call that sets none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// The output limit for a call that sets none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    /// Whose message its text becomes.
    #[serde(default)]
    pub role: Role,
    /// What the template may use.
    #[serde(default)]
    pub variables: Variables,
    /// Its text, in which `{{name}}` stands for a variable.
    pub template: String,
}

/// Whose message a prompt is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It goes before a call's own messages.
    #[default]
    System,
    /// It goes after them.
    User,
}

impl Prompt {
    /// Refuses a prompt that could not be rendered with any values.
    pub fn check(&self) -> Result<()> {
        require!(!self.template.trim().is_empty(), "`template` is empty");
        require!(
            self.template.len() <= LONGEST_TEMPLATE,
            "`template` is longer than {LONGEST_TEMPLATE} bytes"
        );
        let is_numbered_well = self
            .version
            .is_none_or(|it| (1..1_000_000_000).contains(&it));
        require!(is_numbered_well, "`version` is from 1 to 999999999");
        check_sampling(self.temperature, self.max_tokens)?;

        self.variables.check()?;
        for name in self.pieces().filter_map(|(_, name)| name) {
            require!(
                self.variables.declares(name),
                "`template` uses `{{{{{name}}}}}`, which `variables` lacks"
            );
        }
        Ok(())
    }

    /// The template with its variables filled in. It is read once, so a value that looks like a
    /// variable stays as it is.
    pub fn render(&self, given: &Values) -> Result<String> {
        let values = self
            .variables
            .fill(given)
            .map_err(|it| it.within("`variables`"))?;

        let mut text = String::new();
        for (literal, name) in self.pieces() {
            text += literal;
            text.extend(name.and_then(|name| values.get(name)).map(as_text));
            require!(
                text.len() <= LONGEST_TEXT,
                "the prompt is longer than {LONGEST_TEXT} bytes with its variables"
            );
        }
        Ok(text)
    }

    /// Whether two prompts say the same, whatever their names and numbers.
    pub fn is_like(&self, other: &Self) -> bool {
        *self
            == Self {
                name: self.name.clone(),
                version: self.version,
                ..other.clone()
            }
    }

    /// Each stretch of literal text, with the variable after it.
    fn pieces(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.template.split_inclusive("}}").map(|piece| {
            match piece
                .strip_suffix("}}")
                .and_then(|open| open.rsplit_once("{{"))
            {
                Some((literal, name)) if is_identifier(name.trim()) => (literal, Some(name.trim())),
                _ => (piece, None),
            }
        })
    }
}
