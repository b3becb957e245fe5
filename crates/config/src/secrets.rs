//! The operator's secrets by name, and their removal from text.

use std::collections::BTreeMap;

use crate::ConfigError;
use crate::secret::{REDACTED, Secret};

/// The variables that hold secrets. `secrets` is a JSON object of further ones.
pub const SECRET_VARIABLES: [&str; 7] =
    ["admin_token", "data_key", "anthropic_api_key", "openai_api_key", "redis_url", "postgres_url", "secrets"];

const SHORTEST_ADMIN_TOKEN: usize = 16;
const SHORTEST_DATA_KEY: usize = 32;

/// Every secret that is set. None is empty.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    set: BTreeMap<String, Secret>,
    stand_in: Option<Secret>,
}

impl Secrets {
    /// Takes in one of [`SECRET_VARIABLES`]. An empty value means that it is not set.
    pub fn add(&mut self, variable: &str, value: Secret) -> Result<(), ConfigError> {
        if variable != "secrets" || value.expose().trim().is_empty() {
            return self.insert(variable, &value);
        }
        // The parser's own message would quote the value.
        let named: BTreeMap<String, String> = serde_json::from_str(value.expose()).map_err(|error| {
            ConfigError(format!(
                "the variable `secrets` must be a JSON object of strings: see line {}, column {}",
                error.line(),
                error.column()
            ))
        })?;
        named.into_iter().try_for_each(|(name, value)| {
            if SECRET_VARIABLES.contains(&name.as_str()) {
                return Err(ConfigError(format!("`{name}` is a variable of its own, not an entry of `secrets`")));
            }
            self.insert(&name, &Secret::new(value))
        })
    }

    fn insert(&mut self, name: &str, secret: &Secret) -> Result<(), ConfigError> {
        // A secret that comes from a file or from `echo` ends with a line break.
        let value = secret.expose().trim();
        if value.is_empty() {
            return Ok(());
        }
        let problem = if value.contains(char::is_control) {
            Some("holds a line break or another control character".to_owned())
        } else if name == "admin_token" && value.chars().count() < SHORTEST_ADMIN_TOKEN {
            Some(format!("must have at least {SHORTEST_ADMIN_TOKEN} characters"))
        } else if name == "data_key" && value.chars().count() < SHORTEST_DATA_KEY {
            Some(format!("must have at least {SHORTEST_DATA_KEY} characters"))
        } else {
            crate::storage::problem(name, value)
        };
        // Kept even when it is unusable, so that it is scrubbed.
        self.set.insert(name.to_owned(), Secret::new(value.to_owned()));
        problem.map_or(Ok(()), |problem| Err(ConfigError(format!("the secret `{name}` {problem}"))))
    }

    /// For reading a configuration before its keys are there.
    #[must_use]
    pub fn assuming_keys(self) -> Self {
        Self { stand_in: Some(Secret::new("assumed".into())), ..self }
    }

    pub fn get(&self, name: &str) -> Option<&Secret> {
        self.set.get(name).or(self.stand_in.as_ref().filter(|_| !name.ends_with("_url")))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &str> {
        self.set.values().map(Secret::expose)
    }

    /// Replaces each secret in `text`, as it is or as JSON would escape it, with `[REDACTED]`.
    pub fn scrub(&self, text: &str) -> String {
        let mut found = Vec::new();
        for value in self.values() {
            let escaped = Secret::new(value.replace('\\', "\\\\").replace('"', "\\\""));
            let slashes_too = Secret::new(escaped.expose().replace('/', "\\/"));
            for form in [value, escaped.expose(), slashes_too.expose()] {
                found.extend(text.match_indices(form).map(|(at, form)| at..at + form.len()));
            }
        }
        // All are found before any is replaced, or one secret inside another would leave a remnant.
        found.sort_by_key(|range| range.start);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for range in found {
            if let Some(before) = text.get(done..range.start) {
                scrubbed.extend([before, REDACTED]);
            }
            done = done.max(range.end);
        }
        scrubbed + text.get(done..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(json: &str) -> Result<Secrets, ConfigError> {
        let mut secrets = Secrets::default();
        secrets.add("secrets", Secret::new(json.into())).map(|()| secrets)
    }

    #[test]
    fn every_occurrence_is_scrubbed() {
        let secrets = named(r#"{"a": "alpha", "b": "beta"}"#).unwrap();
        assert_eq!(secrets.scrub("alpha, beta, alpha."), "[REDACTED], [REDACTED], [REDACTED].");
    }

    #[test]
    fn secrets_that_overlap_leave_no_remnant() {
        let secrets = named(r#"{"a": "abc", "b": "abcdef", "c": "efgh"}"#).unwrap();
        assert_eq!(secrets.scrub("<abcdefgh>"), "<[REDACTED]>");
    }

    #[test]
    fn a_secret_is_scrubbed_from_json_that_escapes_it() {
        let secrets = named(r#"{"a": "x/y\"z"}"#).unwrap();
        assert_eq!(secrets.scrub(r#"["x\/y\"z", "x/y\"z"]"#), r#"["[REDACTED]", "[REDACTED]"]"#);
    }

    #[test]
    fn malformed_named_secrets_are_not_quoted() {
        let error = named(r#""top-secret""#).unwrap_err().to_string();
        assert!(error.contains("`secrets` must be a JSON object") && !error.contains("top-secret"), "{error}");
    }

    #[test]
    fn a_short_data_key_is_refused() {
        let error = Secrets::default().add("data_key", Secret::new("short".into())).unwrap_err();
        assert_eq!(error.to_string(), "the secret `data_key` must have at least 32 characters");
    }
}
