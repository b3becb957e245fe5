//! What this crate needs of the world.

use async_trait::async_trait;
use whorl_ports::{Models, System};
use whorl_types::Error;
use whorl_types::settings::Settings;
use whorl_types::telemetry::FindingCount;

/// Everything that a [`Moderator`](crate::Moderator) reaches.
#[derive(Clone, Copy)]
pub struct Ports {
    /// Clocks and scheduling.
    pub system: &'static dyn System,
    /// The models without guardrails: those that callers name, and those that guardrails ask.
    pub models: &'static dyn Models,
    /// The configuration and the keys.
    pub vault: &'static dyn Vault,
    /// Where findings are counted.
    pub metrics: &'static dyn Metrics,
}

/// What the operator has set.
#[async_trait(?Send)]
pub trait Vault {
    /// The configuration, for its list of models.
    async fn settings(&self) -> Result<&'static Settings, Error>;

    /// The secret from which a tenant's placeholders are made. Fails without a data key.
    async fn placeholder_key(&self, tenant: &str) -> Result<String, Error>;
}

/// The operator's counters.
#[async_trait(?Send)]
pub trait Metrics {
    /// Adds the findings of one call. It cannot fail: a lost count must not refuse a call.
    async fn count_findings(&self, tenant: &str, counts: Vec<FindingCount>);
}
