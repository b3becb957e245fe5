//! The table `[otlp]`.

use serde::Deserialize;
use whorl_types::settings;

use crate::endpoint::Address;
use crate::error::ConfigError;
use crate::names::SecretName;
use crate::secrets::Secrets;
use crate::tools::is_token;

const TRACES: &str = "/v1/traces";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Otlp {
    endpoint: Address,
    protocol: Option<Encoding>,
    allow_http: Option<bool>,
    secret: Option<SecretName>,
    header: Option<String>,
    service_name: Option<String>,
}

#[derive(PartialEq, Deserialize)]
enum Encoding {
    #[serde(rename = "http/protobuf")]
    Protobuf,
    #[serde(rename = "http/json")]
    Json,
}

impl Otlp {
    pub fn resolve(&self, secrets: &Secrets) -> Result<settings::Otlp, ConfigError> {
        let secret = self.secret.as_ref().map(|name| name.0.clone());
        let endpoint = self
            .endpoint
            .url("otlp.endpoint", secret.is_some(), self.allow_http)?;
        if let Some(name) = secret.as_ref().filter(|name| secrets.get(name).is_none()) {
            let problem =
                format!("the secret `{name}` is not set: add it to the variable `secrets`");
            return Err(ConfigError::at_key("otlp.secret", problem));
        }
        if self
            .header
            .as_ref()
            .is_some_and(|it| !is_token(it) || secret.is_none())
        {
            let problem = "it names the header that carries `secret`";
            return Err(ConfigError::at_key("otlp.header", problem));
        }

        let base = endpoint.trim_end_matches('/').trim_end_matches(TRACES);
        Ok(settings::Otlp {
            url: format!("{base}{TRACES}"),
            is_json: self.protocol == Some(Encoding::Json),
            secret,
            key_header: self.header.as_ref().map(|it| it.to_ascii_lowercase()),
            service_name: self.service_name.clone().unwrap_or("whorl".into()),
        })
    }
}
