//! The composed app, and the manifest that Spin runs it by.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::{Context, Result};
use toml::{Table, Value};
use url::Url;
use whorl_types::settings::Settings;

use crate::variables::Variables;

const ROOT_MANIFEST: &str = include_str!("../../../spin.toml");
pub const WASM: &str = "whorl.wasm";

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Usual,
    /// For hosts without SQLite and key-value atomics.
    Portable,
}

impl Build {
    #[cfg(embedded_app)]
    pub fn wasm(self) -> Result<Cow<'static, [u8]>> {
        Ok(Cow::Borrowed(match self {
            Self::Usual => include_bytes!(env!("WHORL_APP")),
            Self::Portable => include_bytes!(env!("WHORL_PORTABLE_APP")),
        }))
    }

    #[cfg(not(embedded_app))]
    pub fn wasm(self) -> Result<Cow<'static, [u8]>> {
        let path = if self == Self::Usual { env!("WHORL_APP") } else { env!("WHORL_PORTABLE_APP") };
        std::fs::read(path).map(Cow::Owned).context("a debug build has no app inside it: run `cargo xtask wasm`")
    }

    /// The root manifest, with an outbound list of exactly the configured endpoints and stores.
    /// `config` becomes the default of that variable.
    pub fn manifest(self, settings: &Settings, variables: &Variables, config: &str) -> Result<String> {
        let mut manifest: Table = ROOT_MANIFEST.parse()?;
        let declared =
            manifest.get_mut("variables").and_then(Value::as_table_mut).context("spin.toml has no variables")?;
        declared.retain(|name, _| !name.starts_with("outbound"));
        declared.insert("config".into(), Table::from_iter([("default".into(), config.into())]).into());
        let component =
            manifest.get_mut("component").and_then(|all| all.get_mut("whorl")).and_then(Value::as_table_mut);
        let component = component.context("spin.toml has no component `whorl`")?;
        let endpoints = origins(settings)?.into_iter().map(|origin| origin.ascii_serialization());
        let allowed = BTreeSet::from_iter(endpoints.chain(stores(variables)));
        component.insert("allowed_outbound_hosts".into(), Vec::from_iter(allowed).into());
        component.insert("source".into(), WASM.into());
        let is_embedded = |key: &str| matches!(key, "key_value_stores" | "sqlite_databases");
        component.retain(|key, _| key != "build" && !(self == Self::Portable && is_embedded(key)));
        Ok(toml::to_string(&manifest)?)
    }
}

pub fn origins(settings: &Settings) -> Result<Vec<url::Origin>> {
    settings.endpoints().map(|url| Ok(Url::parse(url)?.origin())).collect()
}

/// Without their passwords. Spin knows Postgres by one scheme.
fn stores(variables: &Variables) -> impl Iterator<Item = String> {
    [("redis_url", 6379), ("postgres_url", 5432)].into_iter().filter_map(|(variable, usual_port)| {
        let url = Url::parse(variables.get(variable)?.trim()).ok()?;
        let scheme = url.scheme().trim_end_matches("ql");
        Some(format!("{scheme}://{}:{}", url.host_str()?, url.port().unwrap_or(usual_port)))
    })
}
