//! A model: the operator's table over what the catalogue knows of it.

use std::num::NonZeroU32;

use whorl_types::EXTRACTIVE;
use whorl_types::settings::Model;

use crate::error::ConfigError;
use crate::providers::Resolved;
use crate::{catalogue, file};

const MAX_OUTPUT_TOKENS: u32 = 4096;

/// The dearest image that any vendor is known to bill.
const IMAGE_TOKENS: u32 = 48_200;

pub(crate) fn resolve(
    name: &str,
    entry: &file::Model,
    file: &file::File,
    providers: &[Resolved],
) -> Result<Model, ConfigError> {
    let refuse = |field: &str, problem: &str| {
        Err(ConfigError::at_key(
            &format!("models.{name}{field}"),
            problem,
        ))
    };
    if name == EXTRACTIVE || !name.bytes().all(|b| b.is_ascii_graphic()) {
        let problem = "a model's name is ASCII without spaces, \
                       and `extractive` belongs to the built-in model";
        return refuse("", problem);
    }
    let Some(Resolved {
        provider,
        kind,
        vendor,
        allow_fields,
    }) = providers
        .iter()
        .find(|it| it.provider.name == entry.provider)
    else {
        return refuse(
            ".provider",
            &format!("there is no [providers.{}] table", entry.provider),
        );
    };
    let is_other_model = |other: &str| other != name && file.models.contains_key(other);
    if let Some(wrong) = entry.fallbacks.iter().find(|other| !is_other_model(other)) {
        return refuse(
            ".fallbacks",
            &format!("`{wrong}` is not another listed model"),
        );
    }

    let upstream = entry.upstream.as_deref().unwrap_or(name);
    let upstream = vendor
        .aliases
        .get(upstream)
        .map_or(upstream, String::as_str);
    let (maker, known) = catalogue::model(upstream).unzip();

    // The catalogue has the maker's own prices, which say nothing of a reseller's.
    let is_from_maker = maker == Some(kind.trim_end_matches("_responses"));
    let listed_price = known
        .filter(|_| is_from_maker)
        .map(|known| known.price.clone());
    let price = entry
        .price
        .clone()
        .unwrap_or_default()
        .over(listed_price.unwrap_or_default())
        .resolve();
    if entry.price.is_some() && price.is_none() {
        return refuse(".price", "it needs `input`");
    }

    let lacks = match (&entry.lacks, known) {
        (Some(own), _) => own.iter().map(|lack| lack.0).collect(),
        (None, Some(known)) => vendor
            .lacks
            .iter()
            .chain(&known.lacks)
            .map(|lack| lack.0)
            .collect(),
        (None, None) => vendor
            .lacks
            .iter()
            .map(|lack| lack.0)
            .chain(catalogue::lacks_by_name(upstream))
            .collect(),
    };
    let image_tokens = entry
        .image_tokens
        .map(NonZeroU32::get)
        .or(known.and_then(|known| known.image_tokens));
    Ok(Model {
        name: name.to_owned(),
        provider: provider.clone(),
        upstream: upstream.to_owned(),
        price,
        max_output_tokens: entry
            .max_output_tokens
            .or(file.max_output_tokens)
            .map_or(MAX_OUTPUT_TOKENS, NonZeroU32::get),
        context_tokens: entry
            .context_tokens
            .map(NonZeroU32::get)
            .or(known.and_then(|known| known.context_tokens)),
        image_tokens: image_tokens.or(vendor.image_tokens).unwrap_or(IMAGE_TOKENS),
        allowance_tokens: entry.allowance_tokens.map(NonZeroU32::get),
        lacks,
        allow_fields: allow_fields
            .iter()
            .chain(entry.allow_fields.iter().map(|name| &name.0))
            .cloned()
            .collect(),
        fallbacks: entry.fallbacks.clone(),
    })
}
