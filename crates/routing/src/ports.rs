//! What the gateway needs of the store, the vault and the host.

use async_trait::async_trait;
use whorl_ports::{Gates, System};
use whorl_types::Result;
use whorl_types::billing::{Alert, Estimate};
use whorl_types::common::{Caller, Cap, Reservation, Usage};
use whorl_types::inference::{Embedded, Entailment, PremiseAndClaim};
use whorl_types::routing::{Circuit, Item, Meaning, Neighbour, Pool, Sign};
use whorl_types::settings::{Breaker, Level, Settings};
use whorl_types::telemetry::Trace;

use crate::transport::Transport;

/// The operator's settings, and every port.
#[derive(Clone, Copy)]
pub struct Gateway {
    /// The models, the tools and the webhook.
    pub settings: &'static Settings,
    /// Clocks and randomness.
    pub system: &'static dyn System,
    /// Outbound HTTP.
    pub transport: &'static dyn Transport,
    /// The ledger.
    pub budget: &'static dyn Budget,
    /// Messages about caps.
    pub alerts: &'static dyn Alerts,
    /// The health of providers.
    pub circuits: &'static dyn Circuits,
    /// Replies and reasoning that are kept.
    pub cache: &'static dyn Cache,
    /// The built-in models.
    pub encoders: &'static dyn Encoders,
    /// Bounds each tenant's share of those.
    pub gates: &'static dyn Gates,
    /// The operator's secrets.
    pub credentials: &'static dyn Credentials,
    /// The operator's log, and the tenants' traces.
    pub log: &'static dyn Log,
}

/// The results of the two writes that end a request.
pub struct Settled {
    /// That of the usage row.
    pub row: Result<()>,
    /// That of the trace, if there was one.
    pub trace: Result<()>,
}

/// Reserving and settling calls.
#[async_trait(?Send)]
pub trait Budget {
    /// Holds a call's upper bound under the caller's caps.
    async fn reserve(&self, caller: &Caller, estimate: Estimate) -> Result<Reservation>;

    /// Asks the provider's circuit, and reserves unless that rests or is open.
    async fn reserve_if_callable(
        &self,
        caller: &Caller,
        estimate: Estimate,
    ) -> Result<(Circuit, Option<Reservation>)>;

    /// Replaces a reservation by what was used, and stores the trace of its request.
    async fn settle(
        &self,
        reservation: Reservation,
        usage: Usage,
        outcome: &str,
        trace: Option<Trace>,
    ) -> Settled;
}

/// Messages about caps that fill up, kept until they are delivered.
#[async_trait(?Send)]
pub trait Alerts {
    /// Raises what the caller's spending, or a refusal under one cap, calls for. True if one is
    /// new.
    async fn raise(&self, caller: &Caller, refused: Option<Cap>) -> Result<bool>;

    /// No two callers get the same alert at once.
    async fn take_due(&self, limit: u32) -> Result<Vec<Alert>>;

    /// Notes that an alert was delivered.
    async fn confirm(&self, receipt: String) -> Result<()>;
}

/// [`crate::breaker`], as all instances share it.
#[async_trait(?Send)]
pub trait Circuits {
    /// As [`crate::breaker::ask`].
    async fn ask(&self, provider: &str, tenant: &str, breaker: Breaker) -> Result<Circuit>;

    /// As [`crate::breaker::report`].
    async fn report(&self, provider: &str, tenant: Option<&str>, sign: Sign) -> Result<()>;
}

/// [`crate::cache::store`], as all instances share it.
#[async_trait(?Send)]
pub trait Cache {
    /// One result for each key.
    async fn get(&self, tenant: &str, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>>;

    /// The few stored questions that are nearest, if they are similar enough.
    async fn nearest(&self, tenant: &str, meaning: &Meaning) -> Result<Vec<Neighbour>>;

    /// Keeps a value, and drops the pool's oldest beyond `max_bytes`.
    async fn put(&self, caller: &Caller, pool: Pool, item: Item, max_bytes: u64) -> Result<()>;
}

/// The built-in models, with no bound on their use.
#[async_trait(?Send)]
pub trait Encoders {
    /// One result for each text.
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Embedded>>;

    /// One result for each pair.
    async fn entail(&self, pairs: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>>;
}

/// The secrets that calls need.
#[async_trait(?Send)]
pub trait Credentials {
    /// The key of a configured provider.
    async fn provider_key(&self, provider: &str) -> Option<String>;

    /// The key of a configured tool or MCP server.
    async fn tool_key(&self, server: &str) -> Option<String>;

    /// The key of the OpenTelemetry collector.
    async fn collector_key(&self) -> Option<String>;

    /// The value of a message's `webhook-signature` header.
    async fn sign_webhook(&self, message: String) -> Option<String>;

    /// Replaces every secret in a text.
    async fn scrub(&self, text: String) -> String;
}

/// Where the gateway tells what has happened.
#[async_trait(?Send)]
pub trait Log {
    /// Writes a line for the operator.
    async fn write(&self, level: Level, message: &str, fields: Vec<(String, String)>);

    /// Stores the trace of a request that has no settlement to carry it.
    async fn append_trace(&self, trace: Trace) -> Result<()>;
}
