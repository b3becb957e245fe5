//! Keeps credentials out of the configuration, which ends up in git and in error messages.
//!
//! It finds the operator's own secrets and keys with a vendor's prefix, in values and comments alike.
//! Any other key is refused only where it stands in for a secret's name or inside an endpoint.

use crate::{ConfigError, Secrets};

pub(crate) const ADVICE: &str = "keys belong in secret variables, and the configuration only names them";

const KEY_PREFIXES: &[&str] = &["sk-", "gsk_", "xai-", "AIza", "hf_", "whk_", "whsec_"];
const SHORTEST_PREFIXED_KEY: usize = 20;

/// A shorter secret, such as the placeholder `ollama`, could be an ordinary word.
const SHORTEST_RECOGNISED_SECRET: usize = 12;

pub(crate) fn refuse_any(text: &str, secrets: &Secrets) -> Result<(), ConfigError> {
    let own = secrets.values().filter(|value| value.len() >= SHORTEST_RECOGNISED_SECRET);
    let prefixed = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_'))
        .filter(|word| word.len() >= SHORTEST_PREFIXED_KEY && KEY_PREFIXES.iter().any(|p| word.starts_with(p)));
    match own.chain(prefixed).filter_map(|credential| text.find(credential)).min() {
        Some(at) => Err(ConfigError::at_byte(text, at, format_args!("this holds a credential: {ADVICE}"))),
        None => Ok(()),
    }
}

/// Whether this reads as a name, such as `groq_key`, and so is safe to repeat in an error.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let is_word = |word: &str| (1..=16).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_alphanumeric());
    name.len() <= 64 && name.split('_').all(is_word)
}
