//! A provider: the operator's table over its vendor's preset.

use std::num::NonZeroU32;

use whorl_types::settings::{Provider, ProviderKind};

use crate::catalogue::{VENDORS, Vendor};
use crate::{ConfigError, SECRET_VARIABLES, Secrets, file};

const TIMEOUT_SECONDS: u32 = 120;

pub(crate) struct Resolved {
    pub provider: Provider,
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
    let at = |key: &str, problem: &str| ConfigError::at_key(&format!("providers.{name}.{key}"), problem);
    let (kind, vendor) = VENDORS.get_key_value(entry.kind.as_deref().unwrap_or(name)).ok_or_else(|| {
        at("kind", &format!("it must be one of {}", VENDORS.keys().cloned().collect::<Vec<_>>().join(", ")))
    })?;
    let own = |has_secret| {
        let url = entry
            .endpoint
            .as_ref()
            .map(|it| it.url(&format!("providers.{name}.endpoint"), has_secret, entry.allow_http));
        url.transpose()
    };
    let endpoint = own(false)?.map(|url| url.trim_end_matches('/')).or(vendor.endpoint.as_deref());
    let endpoint = endpoint.ok_or_else(|| at("endpoint", &format!("a provider of kind `{kind}` needs one")))?;
    // A vendor's key goes to another address than its own only when the operator says so.
    let implied_secret =
        vendor.secret.as_ref().filter(|_| vendor.endpoint.as_ref().is_none_or(|home| home == endpoint));
    let secret = entry.secret.as_ref().map(|secret| &secret.0).or(implied_secret);
    own(secret.is_some())?;
    if let Some(missing) = secret.filter(|secret| secrets.get(secret).is_none()) {
        let remedy = if SECRET_VARIABLES.contains(&missing.as_str()) {
            format!("set SPIN_VARIABLE_{}", missing.to_uppercase())
        } else {
            "add it to the JSON object in SPIN_VARIABLE_SECRETS".to_owned()
        };
        return Err(ConfigError(format!("provider `{name}` needs the secret `{missing}`, which is not set: {remedy}")));
    }
    let is_version = |version: &String| version.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    if entry.api_version.as_ref().is_some_and(|version| kind != "azure" || !is_version(version)) {
        return Err(at("api_version", "it is for `azure` alone, and looks like 2024-10-21"));
    }
    if entry.prompt_caching.is_some() && vendor.api != ProviderKind::Anthropic {
        return Err(at("prompt_caching", "it is for `anthropic` alone"));
    }
    let timeout = entry.timeout_seconds.or(file.timeout_seconds).map_or(TIMEOUT_SECONDS, NonZeroU32::get);
    // No vendor serves without a key, so a server that needs none is the operator's own, whichever API it speaks.
    let is_self_hosted = vendor.self_hosted || secret.is_none();
    let provider = Provider {
        name: name.to_owned(),
        // Azure's classic paths have no Responses.
        kind: if entry.api_version.is_some() { ProviderKind::OpenaiCompat } else { vendor.api },
        endpoint: endpoint.to_owned(),
        secret: secret.cloned(),
        key_header: vendor.key_header.clone(),
        api_version: entry.api_version.clone(),
        timeout_ms: u64::from(timeout) * 1000,
        prompt_caching: entry.prompt_caching.unwrap_or(true),
        allow_urls: entry.allow_urls.unwrap_or(!is_self_hosted),
        reasoning: vendor.reasoning,
    };
    let allow_fields = vendor.own_fields().chain(entry.allow_fields.iter().map(|name| &name.0)).cloned().collect();
    Ok(Resolved { provider, kind, vendor, allow_fields })
}
