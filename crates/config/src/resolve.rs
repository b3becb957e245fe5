//! Fills in defaults, and checks what one part of the configuration says about another.

use std::num::NonZeroU32;

use whorl_types::EXTRACTIVE;
use whorl_types::settings::{Chunking, Model, Price, Provider, ProviderKind, Settings};

use crate::{ConfigError, SECRET_VARIABLES, Secrets, file, models};

const TIMEOUT_SECONDS: u32 = 120;
const MAX_OUTPUT_TOKENS: u32 = 4096;
const CHUNKING: Chunking = Chunking { size: 1200, overlap: 200 };
const CHUNK_SIZES: std::ops::RangeInclusive<u32> = 16..=100_000;

pub(crate) fn settings(file: file::File, secrets: &Secrets) -> Result<Settings, ConfigError> {
    let providers = file.providers.iter().map(|(name, entry)| provider(name, entry, &file, secrets));
    let providers = providers.collect::<Result<Vec<_>, _>>()?;
    let models = file.models.iter().map(|(name, entry)| model(name, entry, &file, &providers));
    let models = models.collect::<Result<Vec<_>, _>>()?;
    if let (Some(provider), []) = (providers.first(), models.as_slice()) {
        let problem = format!("no model is listed: add a [models.NAME] table with provider = \"{}\"", provider.name);
        return Err(ConfigError::at_key("models", problem));
    }
    Ok(Settings {
        default_model: default_model(file.default_model.as_deref(), &models)?.to_owned(),
        models,
        limits: file.limits,
        chunking: chunking(&file.memory)?,
        log_level: file.log_level,
    })
}

fn provider(name: &str, entry: &file::Provider, file: &file::File, secrets: &Secrets) -> Result<Provider, ConfigError> {
    let (home, usual_secret) = match entry.kind {
        ProviderKind::Anthropic => (Some("https://api.anthropic.com"), Some("anthropic_api_key")),
        ProviderKind::Openai => (Some("https://api.openai.com/v1"), Some("openai_api_key")),
        ProviderKind::OpenaiCompat => (None, None),
    };
    let endpoint = entry.endpoint.as_ref().map(|endpoint| endpoint.0.as_str()).or(home).ok_or_else(|| {
        ConfigError::at_key(&format!("providers.{name}.endpoint"), "an `openai_compat` provider needs one")
    })?;
    // A vendor's key goes to another address only when the operator says so.
    let implied_secret = usual_secret.filter(|_| Some(endpoint) == home);
    let secret = entry.secret.as_ref().map(|secret| secret.0.as_str()).or(implied_secret);
    if let Some(missing) = secret.filter(|secret| secrets.get(secret).is_none()) {
        let remedy = if SECRET_VARIABLES.contains(&missing) {
            format!("set SPIN_VARIABLE_{}", missing.to_uppercase())
        } else {
            "add it to the JSON object in SPIN_VARIABLE_SECRETS".to_owned()
        };
        return Err(ConfigError(format!("provider `{name}` needs the secret `{missing}`, which is not set: {remedy}")));
    }
    let timeout = entry.timeout_seconds.or(file.timeout_seconds).map_or(TIMEOUT_SECONDS, NonZeroU32::get);
    Ok(Provider {
        name: name.to_owned(),
        kind: entry.kind,
        endpoint: endpoint.to_owned(),
        secret: secret.map(str::to_owned),
        timeout_ms: u64::from(timeout) * 1000,
    })
}

fn model(name: &str, entry: &file::Model, file: &file::File, providers: &[Provider]) -> Result<Model, ConfigError> {
    if name == EXTRACTIVE {
        return Err(ConfigError::at_key(&format!("models.{name}"), "this name belongs to the built-in model"));
    }
    let provider = providers.iter().find(|provider| provider.name == entry.provider).ok_or_else(|| {
        let problem = format!("there is no [providers.{}] table", entry.provider);
        ConfigError::at_key(&format!("models.{name}.provider"), problem)
    })?;
    let upstream = entry.upstream.as_deref().unwrap_or(name);
    Ok(Model {
        name: name.to_owned(),
        provider: provider.clone(),
        upstream: upstream.to_owned(),
        price: entry.price.as_ref().map(price),
        max_output_tokens: entry
            .max_output_tokens
            .or(file.max_output_tokens)
            .map_or(MAX_OUTPUT_TOKENS, NonZeroU32::get),
        sampling: entry.sampling.unwrap_or_else(|| models::accepts_sampling(upstream)),
    })
}

/// A kind of token without a price of its own costs the same as input.
fn price(entry: &file::Price) -> Price {
    let or_input = |price: Option<file::PerToken>| price.unwrap_or(entry.input).0;
    Price {
        input: entry.input.0,
        cache_read: or_input(entry.cache_read),
        cache_write: or_input(entry.cache_write),
        output: or_input(entry.output),
    }
}

fn default_model<'a>(named: Option<&'a str>, models: &'a [Model]) -> Result<&'a str, ConfigError> {
    match (named, models) {
        (Some(name), _) if name == EXTRACTIVE || models.iter().any(|model| model.name == name) => Ok(name),
        (Some(name), _) => Err(ConfigError::at_key("default_model", format!("there is no [models.{name}] table"))),
        (None, []) => Ok(EXTRACTIVE),
        (None, [only]) => Ok(&only.name),
        (None, _) => Err(ConfigError::at_key("default_model", "it must be set when several models are listed")),
    }
}

fn chunking(memory: &file::Memory) -> Result<Chunking, ConfigError> {
    let size = memory.chunk_size.unwrap_or(CHUNKING.size);
    let overlap = memory.chunk_overlap.unwrap_or(CHUNKING.overlap);
    if !CHUNK_SIZES.contains(&size) {
        let problem = format!("it must be from {} to {}", CHUNK_SIZES.start(), CHUNK_SIZES.end());
        Err(ConfigError::at_key("memory.chunk_size", problem))
    } else if overlap >= size {
        Err(ConfigError::at_key("memory.chunk_overlap", format!("{overlap} must be less than chunk_size, {size}")))
    } else {
        Ok(Chunking { size, overlap })
    }
}
