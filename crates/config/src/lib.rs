//! Whorl's configuration and secrets, checked the same way by the app and by `whorl check`.
//!
//! [`load`] parses the operator's TOML, lays it over what Whorl knows of vendors and models, and
//! gives [`Settings`] in which every default is filled in and every name refers to something.
//! Credentials stay apart in [`Secrets`]: the settings only name them.

#![warn(missing_docs)]

mod answers;
mod catalogue;
mod credentials;
mod endpoint;
mod error;
mod file;
mod imported;
mod inference;
mod memory;
mod models;
mod names;
mod otlp;
mod price;
mod providers;
mod resolve;
mod secret;
mod secrets;
mod storage;
#[cfg(test)]
mod tests;
mod tools;

pub use error::ConfigError;
pub use imported::imported_entry;
pub use models::check_model_name;
pub use secret::Secret;
pub use secrets::{SECRET_VARIABLES, Secrets};
use whorl_types::settings::Settings;

/// Checks the text of the `config` variable, and that each secret it names is set.
pub fn load(text: &str, secrets: &Secrets) -> Result<Settings, ConfigError> {
    // First, because the parser's errors quote values.
    credentials::refuse_any(text, secrets)?;
    resolve::settings(file::parse(text)?, secrets)
}
