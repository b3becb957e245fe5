//! Keeps credentials out of the configuration, which ends up in git and in error messages.
//!
//! It finds the operator's own secrets and keys with a vendor's prefix, in values and comments
//! alike. Any other key is refused only where it stands in for a secret's name or inside an
//! endpoint.

use crate::error::{ADVICE, ConfigError};
use crate::secrets::Secrets;

const KEY_PREFIXES: &[&str] = &["sk-", "gsk_", "xai-", "AIza", "hf_", "whk_", "whsec_"];
const SHORTEST_PREFIXED_KEY: usize = 20;

/// A shorter secret, such as the placeholder `ollama`, could be an ordinary word.
const SHORTEST_RECOGNISED_SECRET: usize = 12;

pub(crate) fn refuse_any(text: &str, secrets: &Secrets) -> Result<(), ConfigError> {
    let own = secrets
        .values()
        .filter(|value| value.len() >= SHORTEST_RECOGNISED_SECRET);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_'));
    let credentials = own.chain(words.filter(|word| is_prefixed_key(word)));

    match credentials
        .filter_map(|credential| text.find(credential))
        .min()
    {
        Some(at) => Err(ConfigError::at_byte(
            text,
            at,
            format!("this holds a credential: {ADVICE}"),
        )),
        None => Ok(()),
    }
}

fn is_prefixed_key(word: &str) -> bool {
    word.len() >= SHORTEST_PREFIXED_KEY && KEY_PREFIXES.iter().any(|it| word.starts_with(it))
}
