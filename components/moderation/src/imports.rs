//! This component's imports, as the library takes them.

use std::sync::OnceLock;

use async_trait::async_trait;
use whorl_guest::WASI;
use whorl_guest_models::MODELS;
use whorl_screening::{Metrics, Ports, Vault};
use whorl_types::Error;
use whorl_types::settings::Settings;
use whorl_types::telemetry::FindingCount;

use crate::bindings::whorl::store::findings;
use crate::bindings::whorl::vault::{config, masking};

pub const PORTS: Ports = Ports {
    system: WASI,
    models: MODELS,
    vault: &Imports,
    metrics: &Imports,
};

struct Imports;

#[async_trait(?Send)]
impl Vault for Imports {
    async fn settings(&self) -> Result<&'static Settings, Error> {
        static SETTINGS: OnceLock<Settings> = OnceLock::new();
        whorl_guest::once(&SETTINGS, config::load()).await
    }

    async fn placeholder_key(&self, tenant: &str) -> Result<String, Error> {
        masking::placeholder_key(tenant.to_owned()).await
    }
}

#[async_trait(?Send)]
impl Metrics for Imports {
    async fn count_findings(&self, tenant: &str, counts: Vec<FindingCount>) {
        findings::count(tenant.into(), counts).await;
    }
}
