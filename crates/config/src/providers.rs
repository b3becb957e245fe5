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
    pub vendor: &'static Vendor,
    pub allow_fields: Vec<String>,
}

impl Resolved {
    /// The provider, with the API and the path at which it serves one model.
    pub fn serving(&self, upstream: &str) -> Provider {
        let mut provider = self.provider.clone();
        let mut routes = self.vendor.routes.iter();
        if let Some(route) = routes.find(|it| it.prefixes.iter().any(|it| upstream.starts_with(it)))
            && let Some(base) = provider.endpoint.strip_suffix("/v1")
        {
            provider.endpoint = format!("{base}{}", route.path);
            provider.kind = route.api;
        }
        provider
    }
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

    let preset = preset_endpoint(entry, vendor)
        .map_err(|(field, problem)| ConfigError::at_key(&key(field), problem))?;
    let endpoint = match (&entry.endpoint, &preset) {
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
    let is_vendors_own = vendor.endpoint.is_none() || preset.as_deref() == Some(endpoint);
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
    let mut apis = vendor.routes.iter().map(|it| it.api).chain([vendor.api]);
    if entry.prompt_caching.is_some() && !apis.any(|api| api == ProviderKind::Anthropic) {
        return refuse(
            "prompt_caching",
            "it is for `anthropic` and `bedrock` alone",
        );
    }

    let timeout = entry
        .timeout_seconds
        .or(file.timeout_seconds)
        .map_or(TIMEOUT_SECONDS, NonZeroU32::get);
    // No vendor serves without a key, so a server that needs none is the operator's own.
    let is_self_hosted = vendor.self_hosted || secret.is_none();
    let max_batch = entry.max_batch.map(NonZeroU32::get);
    let provider = Provider {
        name: name.to_owned(),
        vendor: kind.trim_end_matches("_responses").to_owned(),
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
        embedding_batch: max_batch.or(vendor.embedding_batch),
        scoring_batch: max_batch.or(vendor.scoring_batch),
    };

    let added_fields = entry.allow_fields.iter().map(|name| &name.0);
    let allow_fields = vendor.own_fields().chain(added_fields).cloned().collect();
    Ok(Resolved {
        provider,
        vendor,
        allow_fields,
    })
}

/// The vendor's endpoint with its region and project, unless the operator's own stands for those.
/// An error is a key and its problem.
fn preset_endpoint(
    entry: &file::Provider,
    vendor: &Vendor,
) -> Result<Option<String>, (&'static str, &'static str)> {
    let mut endpoint = vendor.endpoint.clone();
    for (field, given, usual) in [
        ("region", &entry.region, vendor.region.as_ref()),
        ("project", &entry.project, None),
    ] {
        let placeholder = format!("{{{field}}}");
        let template = endpoint.as_ref().filter(|it| it.contains(&placeholder));
        let is_word = |text: &str| {
            !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        };
        endpoint = match (template, given.as_ref().or(usual)) {
            _ if given.is_some() && entry.endpoint.is_some() => {
                return Err((field, "leave it out, since `endpoint` is given"));
            }
            (Some(template), Some(value)) if is_word(value) => {
                Some(template.replace(&placeholder, value))
            }
            (Some(_), Some(_)) => return Err((field, "it holds only letters, digits and `-`")),
            (Some(_), None) if entry.endpoint.is_none() => {
                return Err((field, "this kind of provider needs one"));
            }
            (None, Some(_)) => return Err((field, "this kind of provider has none")),
            (_, None) => endpoint,
        };
    }
    Ok(endpoint)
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
