//! The ledger, its alerts, the circuits and the caches.

use whorl_guest::WASI;
use whorl_routing::{breaker, cache};
use whorl_telemetry::trace;
use whorl_tenancy::token_rates;
use whorl_types::Result;
use whorl_types::billing::{Alert, Estimate};
use whorl_types::common::{Caller, Cap, Reservation, Usage};
use whorl_types::routing::{Circuit, Item, Meaning, Neighbour, Pool, Sign};
use whorl_types::settings::Breaker;
use whorl_types::telemetry::Trace;

use crate::bindings::exports::whorl::store as wit;
use crate::state::{Store, backends};

impl wit::ledger::Guest for Store {
    async fn reserve(caller: Caller, estimate: Estimate) -> Result<Reservation> {
        let store = Store::get().await?;
        let (backends, caller) = (store.backends, store.renew(caller).await?);
        let draws = token_rates::draw(backends, &caller.token_rates, &estimate).await?;
        match backends.ledger().reserve(&caller, &estimate).await {
            Ok(held) => Ok(Reservation { draws, ..held }),
            Err(refusal) => {
                token_rates::correct(backends, &draws, 0).await;
                Err(refusal)
            }
        }
    }

    async fn reserve_if_callable(
        caller: Caller,
        estimate: Estimate,
    ) -> Result<(Circuit, Option<Reservation>)> {
        let Store {
            backends, settings, ..
        } = Store::get().await?;
        let (records, now) = (backends.brief_records(), WASI.now());
        let asked = breaker::ask(
            records,
            &estimate.provider,
            &caller.tenant,
            settings.breaker,
            now,
        );
        // Circuits that cannot be read stop no call.
        match asked.await.unwrap_or(Circuit::Healthy) {
            circuit @ (Circuit::Resting(_) | Circuit::Open(_)) => Ok((circuit, None)),
            circuit => Ok((circuit, Some(Self::reserve(caller, estimate).await?))),
        }
    }

    async fn settle(
        reservation: Reservation,
        usage: Usage,
        outcome: String,
        trace: Option<Trace>,
    ) -> (Result<()>, Result<()>) {
        let store = match Store::get().await {
            Ok(store) => store,
            Err(error) => return (Err(error.clone()), Err(error)),
        };
        store.metrics.count_call(&reservation.origin, &usage);
        let settled = store
            .backends
            .ledger()
            .settle(&reservation, usage, &outcome)
            .await
            .map(drop);
        token_rates::correct(store.backends, &reservation.draws, usage.tokens.total()).await;
        match trace {
            Some(trace) => (
                settled,
                trace::store(store.backends, trace, WASI.now()).await,
            ),
            None => (settled, Ok(())),
        }
    }
}

impl wit::alerts::Guest for Store {
    async fn raise(caller: Caller, refused: Option<Cap>) -> Result<bool> {
        backends()
            .await?
            .ledger()
            .raise_alerts(&caller, refused)
            .await
    }

    async fn take_due(limit: u32) -> Result<Vec<Alert>> {
        backends().await?.ledger().take_due_alerts(limit).await
    }

    async fn confirm(receipt: String) -> Result<()> {
        backends().await?.ledger().confirm_alert(receipt).await
    }
}

impl wit::circuits::Guest for Store {
    async fn ask(provider: String, tenant: String, breaker: Breaker) -> Result<Circuit> {
        breaker::ask(
            backends().await?.brief_records(),
            &provider,
            &tenant,
            breaker,
            WASI.now(),
        )
        .await
    }

    async fn report(provider: String, tenant: Option<String>, sign: Sign) -> Result<()> {
        let Store {
            backends, settings, ..
        } = Store::get().await?;
        breaker::report(
            backends.brief_records(),
            &provider,
            tenant.as_deref(),
            sign,
            settings.breaker,
            WASI.now(),
        )
        .await
    }
}

impl wit::cache::Guest for Store {
    async fn get(tenant: String, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        cache::store::get(backends().await?.records(), &tenant, &keys, WASI.now()).await
    }

    async fn nearest(tenant: String, meaning: Meaning) -> Result<Vec<Neighbour>> {
        let Store {
            backends, settings, ..
        } = Store::get().await?;
        cache::store::nearest(
            backends.records(),
            &tenant,
            &meaning,
            settings.cache.similarity,
            WASI.now(),
        )
        .await
    }

    async fn put(caller: Caller, pool: Pool, item: Item, max_bytes: u64) -> Result<()> {
        cache::store::put(
            backends().await?.records(),
            &caller,
            pool,
            item,
            max_bytes,
            WASI.now(),
        )
        .await
    }
}
