//! A provider: the operator's table over its vendor's preset.

use std::num::NonZeroU32;

use whorl_types::settings::{Provider, ProviderKind};

use crate::catalogue::{VENDORS, Vendor};
use crate::error::ConfigError;
use crate::file;
use crate::secrets::{SECRET_VARIABLES, Secrets};

const TIMEOUT_SECONDS: u32 = 120;

/// A provider, with what its models inherit from it.
pub(crate) struct Resolved {
    pub provider: Provider,
    /// The name of its vendor's preset.
    pub kind: &'static str,
    pub vendor: &'static Vendor,
    pub allow_fields: Vec<String>,
}

pub(crate) fn resolve(
    name: &str,
    entry: &file::Provider,
    file: &file::File,
    secrets: &Secrets,
) -> Result<Resolved, ConfigError> {
    let key = |field: &str| format!("providers.{name}.{field}");
    let refuse = |field: &str, problem: &str| Err(ConfigError::at_key(&key(field), problem));
    let Some((kind, vendor)) = VENDORS.get_key_value(entry.kind.as_deref().unwrap_or(name)) else {
        let kinds: Vec<_> = VENDORS.keys().map(String::as_str).collect();
        return refuse("kind", &format!("it must be one of {}", kinds.join(", ")));
    };

    let endpoint = match (&entry.endpoint, &vendor.endpoint) {
        (Some(own), _) => own
            .url(&key("endpoint"), false, entry.allow_http)?
            .trim_end_matches('/'),
        (None, Some(preset)) => preset,
        (None, None) => {
            return refuse(
                "endpoint",
                &format!("a provider of kind `{kind}` needs one"),
            );
        }
    };

    // A vendor's key goes to another address than its own only when the operator says so.
    let is_vendors_own = vendor
        .endpoint
        .as_ref()
        .is_none_or(|preset| preset == endpoint);
    let implied_secret = vendor.secret.as_ref().filter(|_| is_vendors_own);
    let secret = entry
        .secret
        .as_ref()
        .map(|secret| &secret.0)
        .or(implied_secret);
    if let Some(secret) = secret {
        // Only now is it known that a key will travel there.
        if let Some(own) = &entry.endpoint {
            own.url(&key("endpoint"), true, entry.allow_http)?;
        }
        require_secret(name, secret, secrets)?;
    }

    let is_version = |text: &str| text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    if entry
        .api_version
        .as_ref()
        .is_some_and(|version| kind != "azure" || !is_version(version))
    {
        return refuse(
            "api_version",
            "it is for `azure` alone, and looks like 2024-10-21",
        );
    }
    if entry.prompt_caching.is_some() && vendor.api != ProviderKind::Anthropic {
        return refuse("prompt_caching", "it is for `anthropic` alone");
    }

    let timeout = entry
        .timeout_seconds
        .or(file.timeout_seconds)
        .map_or(TIMEOUT_SECONDS, NonZeroU32::get);
    // No vendor serves without a key, so a server that needs none is the operator's own.
    let is_self_hosted = vendor.self_hosted || secret.is_none();
    let provider = Provider {
        name: name.to_owned(),
        // Azure's classic paths have no Responses.
        kind: if entry.api_version.is_some() {
            ProviderKind::OpenaiCompat
        } else {
            vendor.api
        },
        endpoint: endpoint.to_owned(),
        secret: secret.cloned(),
        key_header: vendor.key_header.clone(),
        api_version: entry.api_version.clone(),
        timeout_ms: u64::from(timeout) * 1000,
        prompt_caching: entry.prompt_caching.unwrap_or(true),
        allow_urls: entry.allow_urls.unwrap_or(!is_self_hosted),
        reasoning: vendor.reasoning,
    };

    let added_fields = entry.allow_fields.iter().map(|name| &name.0);
    let allow_fields = vendor.own_fields().chain(added_fields).cloned().collect();
    Ok(Resolved {
        provider,
        kind,
        vendor,
        allow_fields,
    })
}

fn require_secret(provider: &str, secret: &str, secrets: &Secrets) -> Result<(), ConfigError> {
    if secrets.get(secret).is_some() {
        return Ok(());
    }
    let remedy = if SECRET_VARIABLES.contains(&secret) {
        format!("set SPIN_VARIABLE_{}", secret.to_uppercase())
    } else {
        "add it to the JSON object in SPIN_VARIABLE_SECRETS".to_owned()
    };
    Err(ConfigError(format!(
        "provider `{provider}` needs the secret `{secret}`, which is not set: {remedy}"
    )))
}
