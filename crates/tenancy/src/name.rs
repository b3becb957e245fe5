//! Names that the operator chooses.

use serde::{Deserialize, Serialize};
use whorl_types::Error;

/// The name of a tenant, a project or a namespace: safe in a path, a header and a storage key.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        whorl_definitions::check_name("a name", &name)
            .map(|()| Self(name))
            .map_err(|invalid| invalid.0)
    }
}

impl Name {
    /// Checks a name. `what` says where it was given.
    pub fn parse(what: &str, name: &str) -> Result<String, Error> {
        let checked = Self::try_from(name.to_owned());
        checked
            .map(|name| name.0)
            .map_err(|rule| Error::InvalidRequest(format!("{what}: {rule}")))
    }
}
