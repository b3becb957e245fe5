//! The URLs that Whorl calls.

use serde::Deserialize;
use url::{Host, Url};

use crate::error::{ADVICE, ConfigError};

/// A URL that holds no credential.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address {
    url: String,
    /// It is plain http, to another machine.
    is_exposed: bool,
}

impl Address {
    /// A key goes only to https or loopback. Without one, plain http needs the operator's word.
    pub fn url(
        &self,
        key: &str,
        has_secret: bool,
        allow_http: Option<bool>,
    ) -> Result<&str, ConfigError> {
        let problem = match (self.is_exposed, allow_http, has_secret) {
            (false, _, _) | (true, Some(true), false) => return Ok(&self.url),
            (true, Some(true), true) => {
                "`allow_http` is for an endpoint without a `secret`, \
                 which would travel in the clear"
            }
            (true, Some(false) | None, _) => {
                "it must start with https://, or with http:// for loopback; \
                 inside a cluster, one without a key may set `allow_http`"
            }
        };
        Err(ConfigError::at_key(key, problem))
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = Url::parse(text.trim())
            .map_err(|error| format!("the endpoint is not a URL: {error}"))?;
        let has_user = !url.username().is_empty() || url.password().is_some();
        if has_user || url.query().is_some() || url.fragment().is_some() {
            return Err(format!(
                "the endpoint has a user, query or fragment, \
                 which could hold a credential: {ADVICE}"
            ));
        }

        let loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        match url.scheme() {
            "https" | "http" => Ok(Self {
                is_exposed: url.scheme() == "http" && !loopback,
                url: url.into(),
            }),
            _ => Err("the endpoint must start with https:// or http://".into()),
        }
    }
}
