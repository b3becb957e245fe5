//! The composed app, and the manifest that Spin runs it by.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};
use url::Url;
use whorl_files::READER;
use whorl_host::{Routes, Weight};
use whorl_types::settings::Settings;

use crate::variables::Variables;
use crate::wasm::Wasm;

const ROOT_MANIFEST: &str = include_str!("../../../spin.toml");
pub const WASM: &str = "whorl.wasm";
pub const READER_WASM: &str = "whorl-reader.wasm";

/// The manifest runs one Wasm as two components, so that heavy routes have their own instances.
pub const LIGHT_COMPONENT: &str = "whorl";
pub const HEAVY_COMPONENT: &str = "whorl-heavy";

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Usual,
    /// For hosts without SQLite and key-value atomics.
    Portable,
}

impl Build {
    pub fn wasm(self) -> Wasm {
        match self {
            Self::Usual => Wasm::usual_app(),
            Self::Portable => Wasm::portable_app(),
        }
    }

    /// The root manifest, with an outbound list of exactly the configured endpoints and stores.
    /// `config` becomes the default of that variable, and `models` is the folder to mount.
    pub fn manifest(
        self,
        settings: &Settings,
        variables: &Variables,
        config: &str,
        models: Option<&Path>,
    ) -> Result<String> {
        let mut manifest: Table = ROOT_MANIFEST.parse()?;
        let declared = manifest
            .get_mut("variables")
            .and_then(Value::as_table_mut)
            .context("spin.toml has no variables")?;
        declared.retain(|name, _| !name.starts_with("outbound"));
        declared.insert(
            "config".into(),
            Table::from_iter([("default".into(), config.into())]).into(),
        );

        let endpoints = origins(settings)?
            .into_iter()
            .map(|origin| origin.ascii_serialization());
        let hosts = endpoints
            .chain(stores(variables))
            .chain([format!("http://{READER}.spin.internal")]);
        let allowed = Vec::from_iter(BTreeSet::from_iter(hosts));
        for name in [LIGHT_COMPONENT, HEAVY_COMPONENT, READER] {
            let component = manifest
                .get_mut("component")
                .and_then(|all| all.get_mut(name)?.as_table_mut());
            let component =
                component.with_context(|| format!("spin.toml has no component `{name}`"))?;
            if name == READER {
                component.insert("source".into(), READER_WASM.into());
                continue;
            }
            component.insert("allowed_outbound_hosts".into(), allowed.clone().into());
            component.insert("source".into(), WASM.into());
            component.remove("build");
            match models {
                Some(folder) => component.insert("files".into(), vec![mount(folder)?].into()),
                None => component.remove("files"),
            };
            if self == Self::Portable {
                component.remove("key_value_stores");
                component.remove("sqlite_databases");
            }
        }
        Ok(toml::to_string(&manifest)?)
    }
}

fn mount(folder: &Path) -> Result<Table> {
    let source = folder
        .to_str()
        .context("Spin takes only a folder whose name is UTF-8")?;
    let fields = [("source", source), ("destination", whorl_weights::MOUNT)];
    Ok(Table::from_iter(
        fields.map(|(name, value)| (name.into(), value.into())),
    ))
}

/// The root manifest's routes, for the built-in host.
pub fn routes() -> Result<Routes> {
    let manifest: Table = ROOT_MANIFEST.parse()?;
    let triggers = manifest
        .get("trigger")
        .and_then(|triggers| triggers.get("http")?.as_array());

    let mut routes = Vec::new();
    for trigger in triggers.context("spin.toml has no HTTP trigger")? {
        let field = |name| {
            trigger
                .get(name)
                .and_then(Value::as_str)
                .context("a trigger in spin.toml is not whole")
        };
        let weight = match field("component")? {
            HEAVY_COMPONENT => Weight::Heavy,
            // It has no route.
            READER => continue,
            _ => Weight::Light,
        };
        routes.push((field("route")?, weight));
    }
    Ok(Routes::new(routes))
}

/// Where the configured providers, tools and webhooks are.
pub fn origins(settings: &Settings) -> Result<Vec<url::Origin>> {
    settings
        .endpoints()
        .map(|url| Ok(Url::parse(url)?.origin()))
        .collect()
}

/// The addresses of Redis and Postgres, without passwords. Spin knows Postgres by one scheme.
fn stores(variables: &Variables) -> impl Iterator<Item = String> {
    [("redis_url", 6379), ("postgres_url", 5432)]
        .into_iter()
        .filter_map(|(variable, usual_port)| {
            let url = Url::parse(variables.get(variable)?.trim()).ok()?;
            let scheme = url.scheme().trim_end_matches("ql");
            Some(format!(
                "{scheme}://{}:{}",
                url.host_str()?,
                url.port().unwrap_or(usual_port)
            ))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heavy_component_is_granted_exactly_what_the_light_one_is() {
        let manifest: Table = ROOT_MANIFEST.parse().unwrap();
        let mut light = manifest["component"][LIGHT_COMPONENT]
            .as_table()
            .unwrap()
            .clone();
        light.remove("build");
        assert_eq!(
            &light,
            manifest["component"][HEAVY_COMPONENT].as_table().unwrap()
        );
    }

    #[test]
    fn the_reader_is_granted_nothing() {
        let manifest: Table = ROOT_MANIFEST.parse().unwrap();
        let reader = manifest["component"][READER].as_table().unwrap();
        assert_eq!(Vec::from_iter(reader.keys()), ["source"]);
    }

    #[test]
    fn work_on_documents_is_heavy_and_model_calls_and_searches_are_not() {
        let routes = routes().unwrap();
        for path in [
            "/v1/memory/help",
            "/v1/memory/help/documents",
            "/v1/verify",
            "/v1/guard",
        ] {
            assert_eq!(routes.weight(path), Weight::Heavy, "{path}");
        }
        for path in [
            "/v1/chat/completions",
            "/v1/generate",
            "/v1/memory/help/query",
            "/healthz",
        ] {
            assert_eq!(routes.weight(path), Weight::Light, "{path}");
        }
    }
}
