//! A string that must not be seen.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

pub(crate) const REDACTED: &str = "[REDACTED]";

/// A credential. It is wiped on drop, prints as `[REDACTED]`, and cannot be serialised:
///
/// ```compile_fail,E0277
/// let secret = whorl_config::Secret::new("hunter2".into());
/// serde_json::to_string(&secret);
/// ```
#[derive(Clone)]
pub struct Secret(Zeroizing<String>);

impl Secret {
    /// Takes ownership, so that no copy is left unwiped.
    pub fn new(value: String) -> Self {
        Self(Zeroizing::new(value))
    }

    /// The value itself, for the one place that sends or checks it.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// The key that signs webhooks, or nothing if it is malformed. As Standard Webhooks has it,
    /// that is the base64 after `whsec_`. Any other secret is its own bytes.
    pub fn signing_key(&self) -> Option<Zeroizing<Vec<u8>>> {
        let key = match self.expose().strip_prefix("whsec_") {
            Some(encoded) => BASE64_STANDARD.decode(encoded).ok()?,
            None => self.expose().into(),
        };
        Some(Zeroizing::new(key))
    }

    /// Compares digests, so that the time taken tells neither the content nor the length.
    pub fn matches(&self, candidate: &str) -> bool {
        Sha256::digest(self.expose())
            .ct_eq(&Sha256::digest(candidate))
            .into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_prints_as_redacted() {
        let secret = Secret::new("hunter2".into());
        assert_eq!(
            format!("{secret} {secret:?} {secret:#?}"),
            "[REDACTED] [REDACTED] [REDACTED]"
        );
    }

    #[test]
    fn only_the_whole_value_matches() {
        let secret = Secret::new("hunter2".into());
        assert!(secret.matches("hunter2"));
        assert!(!secret.matches("hunter") && !secret.matches("hunter22") && !secret.matches(""));
    }
}
