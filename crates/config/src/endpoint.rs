//! The URLs that Whorl calls.

use serde::Deserialize;
use url::{Host, Url};

use crate::credentials::ADVICE;

/// A URL that a key may be sent to: https, or http on loopback.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub String);

/// A base URL, without a trailing slash.
#[derive(Deserialize)]
#[serde(from = "Address")]
pub(crate) struct Endpoint(pub String);

impl From<Address> for Endpoint {
    fn from(Address(url): Address) -> Self {
        Self(url.trim_end_matches('/').to_owned())
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = Url::parse(text.trim()).map_err(|error| format!("the endpoint is not a URL: {error}"))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err(format!("the endpoint has a user, query or fragment, which could hold a credential: {ADVICE}"));
        }
        let loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        if url.scheme() == "https" || url.scheme() == "http" && loopback {
            Ok(Self(url.into()))
        } else {
            Err("the endpoint must start with https://, or with http:// for localhost, 127.0.0.1 or [::1]".into())
        }
    }
}
