//! How a configuration is refused.

use std::fmt::Display;

/// What to do about a credential that is found in the configuration.
pub(crate) const ADVICE: &str = "keys belong in secret variables, \
                                 and the configuration only names them";

/// Why the operator's variables cannot be used. It names a line or a key, and never a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl ConfigError {
    pub(crate) fn at_key(key: &str, problem: impl Display) -> Self {
        Self(format!("configuration key `{key}`: {problem}"))
    }

    pub(crate) fn at_byte(text: &str, byte: usize, problem: impl Display) -> Self {
        let line = text
            .bytes()
            .take(byte)
            .filter(|byte| *byte == b'\n')
            .count()
            + 1;
        Self(format!("configuration line {line}: {problem}"))
    }
}
