//! Prices as they are written: decimal USD, read without rounding.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};
use whorl_types::Usd;
use whorl_types::settings::{self, LongContext};

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    input: Option<PerToken>,
    output: Option<PerToken>,
    cache_read: Option<PerToken>,
    cache_write: Option<PerToken>,
    cache_write_long: Option<PerToken>,
    audio_input: Option<PerToken>,
    audio_output: Option<PerToken>,
    image_input: Option<PerToken>,
    image_output: Option<PerToken>,
    /// USD per thousand searches, which leaves picodollars a search.
    #[serde(alias = "rerank")]
    web_search: Option<Scaled<1000>>,
    long_context: Option<LongContextStep>,
    #[serde(default)]
    tiers: BTreeMap<String, Factor>,
    /// USD a call.
    #[serde(default)]
    fees: BTreeMap<String, Scaled<1>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongContextStep {
    above: u64,
    input: Factor,
    output: Factor,
}

impl Price {
    /// What this leaves out is taken from `listed`.
    pub fn over(self, listed: Self) -> Self {
        Self {
            input: self.input.or(listed.input),
            output: self.output.or(listed.output),
            cache_read: self.cache_read.or(listed.cache_read),
            cache_write: self.cache_write.or(listed.cache_write),
            cache_write_long: self.cache_write_long.or(listed.cache_write_long),
            audio_input: self.audio_input.or(listed.audio_input),
            audio_output: self.audio_output.or(listed.audio_output),
            image_input: self.image_input.or(listed.image_input),
            image_output: self.image_output.or(listed.image_output),
            web_search: self.web_search.or(listed.web_search),
            long_context: self.long_context.or(listed.long_context),
            tiers: listed.tiers.into_iter().chain(self.tiers).collect(),
            fees: listed.fees.into_iter().chain(self.fees).collect(),
        }
    }

    /// Absent without a price for input, which is also that of any kind of text that has none of
    /// its own.
    pub fn resolve(&self) -> Option<settings::Price> {
        let input = self.input?;
        let or_input = |price: Option<PerToken>| price.unwrap_or(input).0;
        // A model whose text is free runs on the operator's own machines, so its audio is free too.
        let is_free = input.0 == 0 && or_input(self.output) == 0;
        let or_free = |price: Option<PerToken>| price.map(|price| price.0).or(is_free.then_some(0));
        let thousandths = |factor: Factor| u32::try_from(factor.0).unwrap_or(u32::MAX);
        Some(settings::Price {
            input: input.0,
            cache_read: or_input(self.cache_read),
            cache_write: or_input(self.cache_write),
            cache_write_long: or_input(self.cache_write_long.or(self.cache_write)),
            output: or_input(self.output),
            audio_input: or_free(self.audio_input),
            audio_output: or_free(self.audio_output),
            image_input: self.image_input.or(self.image_output).map(|price| price.0),
            image_output: self.image_output.map(|price| price.0),
            web_search: self.web_search.map(|price| price.0),
            fees: self
                .fees
                .iter()
                .map(|(name, fee)| (name.clone(), fee.0))
                .collect(),
            long_context: self.long_context.as_ref().map(|step| LongContext {
                above: step.above,
                input: thousandths(step.input),
                output: thousandths(step.output),
            }),
            tiers: self
                .tiers
                .iter()
                .map(|(name, factor)| (name.clone(), thousandths(*factor)))
                .collect(),
        })
    }
}

/// USD per million tokens, which leaves picodollars a token.
type PerToken = Scaled<1_000_000>;

/// A plain number, which leaves thousandths.
type Factor = Scaled<1_000_000_000>;

/// A decimal times 10^12, divided by `BY` without a remainder.
#[derive(Clone, Copy)]
struct Scaled<const BY: u64>(u64);

impl<'de, const BY: u64> Deserialize<'de> for Scaled<BY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Usd::deserialize(deserializer) {
            Ok(Usd(amount)) if amount % BY == 0 => Ok(Self(amount / BY)),
            _ => Err(de::Error::custom(format!(
                "a price is a number of zero or more and under about 9 million, with at most {} decimals",
                12 - BY.ilog10()
            ))),
        }
    }
}
