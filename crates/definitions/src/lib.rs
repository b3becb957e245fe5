//! Prompts, agents and workflows as people write them, checked the same way by the app and by the `whorl` command.
//!
//! These forms are stored too. A field may be added, and none may change its meaning.

pub mod agent;
pub mod prompt;
pub mod reference;
pub mod splice;
pub mod variables;
pub mod workflow;
pub mod yaml;

use serde::de::DeserializeOwned;
use serde_json::Value;

/// What is wrong with a definition, in words for its author.
#[derive(Debug, PartialEq)]
pub struct Invalid(pub String);

pub type Result<T, E = Invalid> = std::result::Result<T, E>;

impl From<Invalid> for whorl_types::ApiError {
    fn from(Invalid(problem): Invalid) -> Self {
        Self::invalid(problem)
    }
}

impl From<Invalid> for whorl_types::Error {
    fn from(Invalid(problem): Invalid) -> Self {
        Self::InvalidRequest(problem)
    }
}

impl Invalid {
    #[must_use]
    pub fn within(self, place: &str) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

#[macro_export]
macro_rules! require {
    ($holds:expr, $($problem:tt)*) => {
        if let false = $holds {
            return Err($crate::Invalid(format!($($problem)*)).into());
        }
    };
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    from_value(serde_json::from_str(text).map_err(|error| Invalid(format!("it is not valid JSON: {error}")))?)
}

pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        // The parser quotes the offending value, which may be a whole document.
        let problem = Invalid(format!("{:.300}", error.inner().to_string()));
        if error.path().iter().len() == 0 { problem } else { problem.within(&format!("`{}`", error.path())) }
    })
}

/// Safe in a path, a header and a storage key.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    require!(
        name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed),
        "{what} is 1 to 64 ASCII letters, digits, `.`, `_` or `-`, and starts with a letter or digit"
    );
    Ok(())
}

pub fn check_sampling(temperature: Option<f64>, max_tokens: Option<u32>) -> Result<()> {
    require!(temperature.is_none_or(|it| (0.0..=2.0).contains(&it)), "`temperature` must be from 0 to 2");
    require!(max_tokens != Some(0), "`max_tokens` must be at least 1");
    Ok(())
}
