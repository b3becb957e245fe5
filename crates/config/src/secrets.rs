//! The operator's secrets by name, and their removal from text.

use std::collections::BTreeMap;

use url::Url;

use crate::error::ConfigError;
use crate::secret::{REDACTED, Secret};

/// The variables that hold secrets. `secrets` is a JSON object of further ones.
pub const SECRET_VARIABLES: [&str; 7] = [
    "admin_token",
    "data_key",
    "anthropic_api_key",
    "openai_api_key",
    "redis_url",
    "postgres_url",
    "secrets",
];

const SHORTEST_ADMIN_TOKEN: usize = 16;
const SHORTEST_DATA_KEY: usize = 32;

/// Every secret that is set. None is empty.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    set: BTreeMap<String, Secret>,
    /// What every key that is not set reads as, once keys are assumed.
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

        for (name, value) in named {
            if SECRET_VARIABLES.contains(&name.as_str()) {
                let problem =
                    format!("`{name}` is a variable of its own, not an entry of `secrets`");
                return Err(ConfigError(problem));
            }
            self.insert(&name, &Secret::new(value))?;
        }
        Ok(())
    }

    fn insert(&mut self, name: &str, secret: &Secret) -> Result<(), ConfigError> {
        // A secret that comes from a file or from `echo` ends with a line break.
        let value = secret.expose().trim();
        if value.is_empty() {
            return Ok(());
        }

        // Kept even when it is unusable, so that it is scrubbed.
        self.set
            .insert(name.to_owned(), Secret::new(value.to_owned()));
        check(name, value).map_err(|why| ConfigError(format!("the secret `{name}` {why}")))
    }

    /// Takes every key as set, for reading a configuration before its keys are there. A store's
    /// address is not assumed, since setting one changes what the configuration means.
    #[must_use]
    pub fn assuming_keys(self) -> Self {
        Self {
            stand_in: Some(Secret::new("assumed".into())),
            ..self
        }
    }

    /// The secret of this name, if it is set or assumed.
    pub fn get(&self, name: &str) -> Option<&Secret> {
        self.set
            .get(name)
            .or(self.stand_in.as_ref().filter(|_| !name.ends_with("_url")))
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
                found.extend(
                    text.match_indices(form)
                        .map(|(at, form)| at..at + form.len()),
                );
            }
        }

        // All are found before any is replaced, or a secret inside another would leave a remnant.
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

/// Says what is wrong with a secret, without quoting it.
fn check(name: &str, value: &str) -> Result<(), String> {
    if value.contains(char::is_control) {
        return Err("holds a line break or another control character".into());
    }
    match name {
        "admin_token" => check_length(value, SHORTEST_ADMIN_TOKEN),
        "data_key" => check_length(value, SHORTEST_DATA_KEY),
        "redis_url" => check_address(value, ["redis", "rediss"]),
        "postgres_url" => check_address(value, ["postgres", "postgresql"]),
        _ => Ok(()),
    }
}

fn check_length(value: &str, least: usize) -> Result<(), String> {
    if value.chars().count() < least {
        return Err(format!("must have at least {least} characters"));
    }
    Ok(())
}

fn check_address(value: &str, schemes: [&str; 2]) -> Result<(), String> {
    if Url::parse(value).is_ok_and(|url| url.has_host() && schemes.contains(&url.scheme())) {
        return Ok(());
    }
    let [usual, other] = schemes;
    Err(format!(
        "must be a URL with a host that starts with {usual}:// or {other}://, \
         with any password percent-encoded"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(json: &str) -> Result<Secrets, ConfigError> {
        let mut secrets = Secrets::default();
        secrets
            .add("secrets", Secret::new(json.into()))
            .map(|()| secrets)
    }

    #[test]
    fn every_occurrence_is_scrubbed() {
        let secrets = named(r#"{"a": "alpha", "b": "beta"}"#).unwrap();
        assert_eq!(
            secrets.scrub("alpha, beta, alpha."),
            "[REDACTED], [REDACTED], [REDACTED]."
        );
    }

    #[test]
    fn secrets_that_overlap_leave_no_remnant() {
        let secrets = named(r#"{"a": "abc", "b": "abcdef", "c": "efgh"}"#).unwrap();
        assert_eq!(secrets.scrub("<abcdefgh>"), "<[REDACTED]>");
    }

    #[test]
    fn a_secret_is_scrubbed_from_json_that_escapes_it() {
        let secrets = named(r#"{"a": "x/y\"z"}"#).unwrap();
        assert_eq!(
            secrets.scrub(r#"["x\/y\"z", "x/y\"z"]"#),
            r#"["[REDACTED]", "[REDACTED]"]"#
        );
    }

    #[test]
    fn malformed_named_secrets_are_not_quoted() {
        let error = named(r#""top-secret""#).unwrap_err().to_string();
        assert!(
            error.contains("`secrets` must be a JSON object") && !error.contains("top-secret"),
            "{error}"
        );
    }

    #[test]
    fn a_short_data_key_is_refused() {
        let error = Secrets::default()
            .add("data_key", Secret::new("short".into()))
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "the secret `data_key` must have at least 32 characters"
        );
    }
}
