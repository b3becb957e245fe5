//! A site whose pages may call for a tenant.

use http::Uri;
use serde::{Deserialize, Serialize};

/// As a browser sends it, or `*`.
#[derive(Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Origin(pub String);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let as_sent = |uri: Uri| {
            let (scheme, authority) = (uri.scheme_str()?, uri.authority()?.as_str());
            let is_bare = uri.path_and_query().is_none_or(|rest| rest == "/")
                && !authority.contains(['@', '*']);
            let is_usual = matches!(
                (scheme, uri.port_u16()),
                ("http", Some(80)) | ("https", Some(443))
            );
            is_bare.then(|| {
                format!(
                    "{scheme}://{}",
                    uri.host().filter(|_| is_usual).unwrap_or(authority)
                )
            })
        };
        let text = text.trim().to_ascii_lowercase();
        let origin = if text == Self::ANY {
            Some(text)
        } else {
            text.parse().ok().and_then(as_sent)
        };
        origin
            .filter(|origin| origin.len() <= 300)
            .map(Self)
            .ok_or("expected `*`, or an origin such as `https://app.example.com` with no path and no wildcard")
    }
}

impl Origin {
    /// Stands for every origin.
    pub const ANY: &str = "*";

    /// Whether a browser that sends this `Origin` is allowed.
    pub fn covers(&self, sent: &str) -> bool {
        self.0 == Self::ANY || self.0 == sent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_as_people_type_it_becomes_what_a_browser_sends() {
        let parse = |text: &str| {
            Origin::try_from(text.to_owned())
                .ok()
                .map(|origin| origin.0)
        };
        for typed in [
            "https://app.example",
            "HTTPS://App.Example/",
            " https://app.example:443 ",
        ] {
            assert_eq!(
                parse(typed).as_deref(),
                Some("https://app.example"),
                "{typed}"
            );
        }
        assert_eq!(
            parse("http://[::1]:5173/").as_deref(),
            Some("http://[::1]:5173")
        );
        for typed in [
            "app.example",
            "https://app.example/chat",
            "https://*.example",
            "null",
            "",
        ] {
            assert_eq!(parse(typed), None, "{typed}");
        }
    }
}
