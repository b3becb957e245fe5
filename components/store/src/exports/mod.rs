//! Joins the WIT interfaces to the backends, the clock and randomness.

mod budget;
mod library;
mod records;

use whorl_guest::now;
use whorl_types::common::{Caller, Instant};
use whorl_types::settings::Breaker;

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::circuits::{Circuit, Sign};
use crate::bindings::exports::whorl::store::gates::{Gate, Passage, Ticket};
use crate::bindings::exports::whorl::store::metrics::Sample;
use crate::metrics::Recorder;
use crate::{Result, Store, authority, circuits, gates, metrics};

/// Sorts by time.
fn new_id(now: Instant) -> String {
    format!("{now:012x}{}", hex::encode(whorl_guest::random_bytes(8)))
}

impl wit::health::Guest for Store {
    async fn check() -> Result<()> {
        let backends = Backends::get().await?;
        backends.check().await?;
        // A node that has documents says so before it is asked for one. One that is not their holder is still healthy.
        _ = backends.documents().await;
        Ok(())
    }
}

impl wit::authority::Guest for Store {
    async fn renew(caller: Caller) -> Result<Caller> {
        authority::renew(Backends::get().await?.records(), caller, now()).await
    }
}

impl wit::gates::Guest for Store {
    async fn enter(gates: Vec<Gate>, lease_ms: u32) -> Result<Passage> {
        let now = now();
        gates::enter(&Backends::get().await?, &gates, new_id(now), lease_ms, now).await
    }

    async fn renew(ticket: Ticket, lease_ms: u32) -> Result<()> {
        gates::renew(&Backends::get().await?, &ticket, lease_ms, now()).await
    }
}

static METRICS: Recorder = Recorder::new();

impl wit::metrics::Guest for Store {
    async fn add(samples: Vec<Sample>) -> Result<()> {
        METRICS.add(Backends::get().await?.brief_records(), samples).await
    }

    async fn read() -> Result<Vec<Sample>> {
        metrics::read(Backends::get().await?.brief_records()).await
    }
}

impl wit::circuits::Guest for Store {
    async fn ask(provider: String, tenant: String, breaker: Breaker, now: Instant) -> Result<Circuit> {
        circuits::ask(Backends::get().await?.brief_records(), &provider, &tenant, breaker, now).await
    }

    async fn report(
        provider: String,
        tenant: Option<String>,
        sign: Sign,
        breaker: Breaker,
        now: Instant,
    ) -> Result<()> {
        circuits::report(Backends::get().await?.brief_records(), &provider, tenant.as_deref(), sign, breaker, now).await
    }
}
