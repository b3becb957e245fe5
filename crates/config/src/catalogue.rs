//! What Whorl knows of vendors and models, from the files in `data/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use whorl_types::settings::{Feature, ProviderKind, Reasoning};

use crate::file::Lack;
use crate::price::Price;

/// The preset of one `kind` of provider.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Vendor {
    #[serde(default = "compatible", with = "Api")]
    pub api: ProviderKind,
    pub endpoint: Option<String>,
    pub region: Option<String>,
    #[serde(default)]
    pub routes: Vec<Route>,
    pub embedding_batch: Option<u32>,
    pub scoring_batch: Option<u32>,
    pub secret: Option<String>,
    pub key_header: Option<String>,
    #[serde(default)]
    pub lacks: Vec<Lack>,
    pub image_tokens: Option<u32>,
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    /// It is, or may be, a server inside the operator's network.
    #[serde(default)]
    pub self_hosted: bool,
    #[serde(default = "by_model", with = "ReasoningName")]
    pub reasoning: Reasoning,
    /// Names of groups in `fields.toml`.
    #[serde(default)]
    fields: Vec<String>,
}

/// Where a vendor that speaks several APIs serves some of its models.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Route {
    pub prefixes: Vec<String>,
    pub path: String,
    #[serde(with = "Api")]
    pub api: ProviderKind,
}

impl Vendor {
    /// What its API takes beyond that of OpenAI or Anthropic.
    pub fn own_fields(&self) -> impl Iterator<Item = &String> {
        self.fields
            .iter()
            .filter_map(|group| FIELDS.get(group))
            .flatten()
    }
}

#[derive(Deserialize)]
#[serde(remote = "Reasoning", rename_all = "snake_case")]
enum ReasoningName {
    Shown,
    Hidden,
    ByModel,
}

fn by_model() -> Reasoning {
    Reasoning::ByModel
}

#[derive(Deserialize)]
#[serde(remote = "ProviderKind", rename_all = "snake_case")]
enum Api {
    Anthropic,
    Openai,
    OpenaiResponses,
    OpenaiCompat,
    Tei,
}

fn compatible() -> ProviderKind {
    ProviderKind::OpenaiCompat
}

/// A model as its maker lists it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KnownModel {
    pub price: Price,
    #[serde(default)]
    pub lacks: Vec<Lack>,
    pub context_tokens: Option<u32>,
    pub image_tokens: Option<u32>,
}

// A file that does not parse would leave its table empty, which this module's test notices.
pub(crate) static VENDORS: LazyLock<BTreeMap<String, Vendor>> =
    LazyLock::new(|| toml::from_str(include_str!("../data/vendors.toml")).unwrap_or_default());

static FIELDS: LazyLock<BTreeMap<String, Vec<String>>> =
    LazyLock::new(|| toml::from_str(include_str!("../data/fields.toml")).unwrap_or_default());

static MODELS: LazyLock<BTreeMap<String, BTreeMap<String, KnownModel>>> =
    LazyLock::new(|| toml::from_str(include_str!("../data/models.toml")).unwrap_or_default());

/// A model by its name or by a dated snapshot's, with the vendor that makes it.
pub(crate) fn model(upstream: &str) -> Option<(&'static str, &'static KnownModel)> {
    let upstream = without_maker(upstream);
    let is_snapshot = |rest: &str| {
        rest.starts_with("-20") && rest.bytes().all(|b| b.is_ascii_digit() || b == b'-')
    };
    let is_it = |name: &str| {
        upstream
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || is_snapshot(rest))
    };
    MODELS.iter().find_map(|(vendor, models)| {
        Some((
            vendor.as_str(),
            models.iter().find(|(name, _)| is_it(name))?.1,
        ))
    })
}

/// Bedrock puts a model's maker before its name.
fn without_maker(upstream: &str) -> &str {
    ["anthropic.", "openai."]
        .iter()
        .find_map(|maker| Some(upstream.split_once(maker)?.1))
        .unwrap_or(upstream)
}

/// What a model's name says that it lacks. Claude from 4.7 and OpenAI's reasoning models take no
/// temperature, and Claude from 4.1 takes it only without `top_p`.
pub(crate) fn lacks_by_name(upstream: &str) -> Vec<Feature> {
    let name = without_maker(upstream.rsplit('/').next().unwrap_or(upstream));
    let parts: Vec<&str> = name.split(['-', '.', '@']).collect();
    // A date, as in `claude-sonnet-4-20250514`, is too large to parse.
    let number = |at: usize| {
        parts
            .get(at)
            .and_then(|part| part.parse::<u8>().ok())
            .unwrap_or(0)
    };
    match parts.as_slice() {
        ["claude", "opus" | "sonnet" | "haiku" | "fable", ..] => match (number(2), number(3)) {
            (5.., _) | (4, 7..) => vec![Feature::Sampling],
            (4, 6) => vec![Feature::TemperatureWithTopP],
            (4, 1..) => vec![Feature::TemperatureWithTopP, Feature::AdaptiveThinking],
            _ => vec![Feature::AdaptiveThinking],
        },
        ["claude", ..] => vec![Feature::AdaptiveThinking],
        ["gpt", ..] if (5..35).contains(&number(1)) => vec![Feature::Sampling],
        ["o1" | "o3" | "o4", ..] => vec![Feature::Sampling],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alias_names_a_model_in_the_table() {
        let aliases: Vec<_> = VENDORS
            .values()
            .flat_map(|vendor| vendor.aliases.values())
            .collect();
        assert_eq!(aliases.len(), 9);
        assert!(aliases.iter().all(|name| model(name).is_some()));
    }

    #[test]
    fn every_group_of_fields_that_a_vendor_names_exists() {
        let groups: Vec<_> = VENDORS.values().flat_map(|vendor| &vendor.fields).collect();
        assert!(!groups.is_empty() && groups.iter().all(|group| FIELDS.contains_key(*group)));
    }

    #[test]
    fn a_snapshot_is_its_model_and_a_longer_name_is_not() {
        assert_eq!(
            model("claude-haiku-4-5-20251001").unwrap().1.context_tokens,
            Some(200_000)
        );
        assert_eq!(
            model("gpt-5.4-mini-2026-03-17").unwrap().1.context_tokens,
            Some(272_000)
        );
        assert!(model("claude-sonnet-5-9").is_none() && model("gpt-5.4-pro").is_none());
    }

    #[test]
    fn the_root_manifest_allows_every_vendor() {
        let manifest = include_str!("../../../spin.toml");
        for endpoint in VENDORS
            .values()
            .filter_map(|vendor| vendor.endpoint.as_ref())
            .filter(|it| it.starts_with("https"))
        {
            let origin = url::Url::parse(&endpoint.replace("bedrock-mantle.{region}", "*"))
                .unwrap()
                .origin()
                .ascii_serialization();
            assert!(manifest.contains(&format!("\"{origin}\"")), "{origin}");
        }
    }

    #[test]
    fn newer_families_refuse_a_temperature() {
        for name in [
            "claude-opus-4-7",
            "anthropic/claude-sonnet-5",
            "us.anthropic.claude-opus-5",
            "gpt-7-sol",
            "o3-mini",
        ] {
            assert_eq!(lacks_by_name(name), [Feature::Sampling], "{name}");
        }
        for name in [
            "claude-sonnet-4-20250514",
            "gpt-4.1",
            "gpt-35-turbo",
            "gpt-oss",
            "smollm2",
        ] {
            assert!(!lacks_by_name(name).contains(&Feature::Sampling), "{name}");
        }
    }
}
