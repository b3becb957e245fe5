//! The prices and limits in `data/imported.toml`, which `whorl import prices` has made from a
//! public table.

use serde::Deserialize;

use crate::price::Price;

const TABLE: &str = include_str!("../data/imported.toml");

/// A model as one vendor serves it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Imported {
    pub price: Price,
    pub context_tokens: Option<u32>,
    /// The highest output limit that the vendor takes.
    pub output_tokens: Option<u32>,
}

/// What is known of a model at a kind of provider, as an inline table of TOML.
pub fn imported_entry(vendor: &str, upstream: &str) -> Option<&'static str> {
    let (_, rest) = TABLE.split_once(&format!("\n\"{vendor}/{upstream}\" = "))?;
    rest.lines().next()
}

/// Only its own line is parsed, since every instance loads the configuration anew.
pub(crate) fn model(vendor: &str, upstream: &str) -> Option<Imported> {
    let value = toml::de::ValueDeserializer::parse(imported_entry(vendor, upstream)?).ok()?;
    Imported::deserialize(value).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::VENDORS;

    #[test]
    fn every_entry_is_found_and_has_a_price() {
        let entries: toml::Table = toml::from_str(TABLE).unwrap();
        assert!(entries.len() > 300);
        for name in entries.keys() {
            let (vendor, upstream) = name.split_once('/').unwrap();
            assert!(VENDORS.contains_key(vendor), "{name}");
            assert!(
                model(vendor, upstream).unwrap().price.resolve().is_some(),
                "{name}"
            );
        }
    }
}
