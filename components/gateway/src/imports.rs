//! The imported interfaces, as the ports of `whorl-routing`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use async_trait::async_trait;
use whorl_ports::Gates;
use whorl_routing::Gateway;
use whorl_routing::ports::{Alerts, Budget, Cache, Circuits, Credentials, Encoders, Log, Settled};
use whorl_types::Result;
use whorl_types::billing::{Alert, Estimate};
use whorl_types::common::{Caller, Cap, Reservation, Usage};
use whorl_types::inference::{Embedded, Entailment, Gate, PremiseAndClaim, Slots};
use whorl_types::routing::{Circuit, Item, Meaning, Neighbour, Pool, Sign};
use whorl_types::settings::{Breaker, Level, Settings};
use whorl_types::telemetry::Trace;

use crate::bindings::whorl::inference::encoders;
use crate::bindings::whorl::store::{alerts, cache, circuits, gates, ledger, trace_log};
use crate::bindings::whorl::vault::{config, credentials, log};
use crate::transport::WasiHttp;

pub async fn gateway() -> Result<Gateway> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    Ok(Gateway {
        settings: whorl_guest::once(&SETTINGS, config::load()).await?,
        system: whorl_guest::WASI,
        transport: &WasiHttp,
        budget: &Imports,
        alerts: &Imports,
        circuits: &Imports,
        cache: &Imports,
        encoders: &Imports,
        gates: &Imports,
        credentials: &Imports,
        log: &Imports,
    })
}

struct Imports;

#[async_trait(?Send)]
impl Budget for Imports {
    async fn reserve(&self, caller: &Caller, estimate: Estimate) -> Result<Reservation> {
        ledger::reserve(caller.clone(), estimate).await
    }

    async fn reserve_if_callable(
        &self,
        caller: &Caller,
        estimate: Estimate,
    ) -> Result<(Circuit, Option<Reservation>)> {
        ledger::reserve_if_callable(caller.clone(), estimate).await
    }

    async fn settle(
        &self,
        reservation: Reservation,
        usage: Usage,
        outcome: &str,
        trace: Option<Trace>,
    ) -> Settled {
        let (row, trace) = ledger::settle(reservation, usage, outcome.into(), trace).await;
        Settled { row, trace }
    }
}

#[async_trait(?Send)]
impl Alerts for Imports {
    async fn raise(&self, caller: &Caller, refused: Option<Cap>) -> Result<bool> {
        alerts::raise(caller.clone(), refused).await
    }

    async fn take_due(&self, limit: u32) -> Result<Vec<Alert>> {
        alerts::take_due(limit).await
    }

    async fn confirm(&self, receipt: String) -> Result<()> {
        alerts::confirm(receipt).await
    }
}

#[async_trait(?Send)]
impl Circuits for Imports {
    async fn ask(&self, provider: &str, tenant: &str, breaker: Breaker) -> Result<Circuit> {
        circuits::ask(provider.into(), tenant.into(), breaker).await
    }

    async fn report(&self, provider: &str, tenant: Option<&str>, sign: Sign) -> Result<()> {
        circuits::report(provider.into(), tenant.map(str::to_owned), sign).await
    }
}

#[async_trait(?Send)]
impl Cache for Imports {
    async fn get(&self, tenant: &str, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        cache::get(tenant.into(), keys).await
    }

    async fn nearest(&self, tenant: &str, meaning: &Meaning) -> Result<Vec<Neighbour>> {
        cache::nearest(tenant.into(), meaning.clone()).await
    }

    async fn put(&self, caller: &Caller, pool: Pool, item: Item, max_bytes: u64) -> Result<()> {
        cache::put(caller.clone(), pool, item, max_bytes).await
    }
}

#[async_trait(?Send)]
impl Credentials for Imports {
    /// Asked once in an instance, during which no variable changes.
    async fn provider_key(&self, provider: &str) -> Option<String> {
        thread_local!(static KEYS: RefCell<BTreeMap<String, String>> = RefCell::default());
        if let Some(known) = KEYS.with_borrow(|keys| keys.get(provider).cloned()) {
            return Some(known);
        }
        let key = credentials::provider_key(provider.into()).await?;
        KEYS.with_borrow_mut(|keys| keys.insert(provider.into(), key.clone()));
        Some(key)
    }

    async fn tool_key(&self, server: &str) -> Option<String> {
        credentials::tool_key(server.into()).await
    }

    async fn collector_key(&self) -> Option<String> {
        credentials::collector_key().await
    }

    async fn sign_webhook(&self, message: String) -> Option<String> {
        credentials::sign_webhook(message).await
    }

    async fn scrub(&self, text: String) -> String {
        credentials::scrub(text).await
    }
}

#[async_trait(?Send)]
impl Log for Imports {
    async fn write(&self, level: Level, message: &str, fields: Vec<(String, String)>) {
        log::write(level, message.into(), fields).await;
    }

    async fn append_trace(&self, trace: Trace) -> Result<()> {
        trace_log::append(trace).await
    }
}

#[async_trait(?Send)]
impl Gates for Imports {
    async fn enter(&self, wanted: &[Gate]) -> Result<Option<Slots>> {
        gates::enter(wanted.to_vec()).await
    }

    async fn leave(&self, slots: Slots) -> Result<()> {
        gates::leave(slots).await
    }
}

#[async_trait(?Send)]
impl Encoders for Imports {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Embedded>> {
        encoders::embed(texts).await
    }

    async fn entail(&self, pairs: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>> {
        encoders::entail(pairs).await
    }
}
