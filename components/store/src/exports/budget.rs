//! The ledger, its alerts and its reports.

use whorl_guest::now;
use whorl_types::common::{Caller, Cap, Origin, Period, Reservation, Scope, Usage};

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::alerts::Alert;
use crate::bindings::exports::whorl::store::ledger::Claim;
use crate::bindings::exports::whorl::store::reports::{Dimension, Event, Line, Selection, Spend};
use crate::ledger::journal::Unsettled;
use crate::{Result, Store, alerts, metrics, reports, users};

impl wit::ledger::Guest for Store {
    async fn reserve(caller: Caller, Claim { model, provider, bound, longest_ms }: Claim) -> Result<Reservation> {
        let (backends, at) = (Backends::get().await?, now());
        let origin = Origin {
            tenant: caller.tenant.clone(),
            project: caller.project.clone(),
            key_id: caller.key_id.clone(),
            pseudonym: users::pseudonym(backends.records(), &caller, || whorl_guest::random_bytes(12)).await?,
            trace_id: caller.trace_id.clone(),
            model,
            provider,
            prompt: caller.prompt.clone(),
            at,
            day: caller.today.date.clone(),
        };
        let deadline = at.saturating_add_unsigned(longest_ms);
        backends
            .ledger()
            .reserve(&caller, Reservation { id: super::new_id(at), origin, bound, deadline, counters: 0 })
            .await
    }

    async fn settle(reservation: Reservation, usage: Usage, outcome: String) -> Result<()> {
        super::METRICS.defer(metrics::of_call(&reservation.origin, &usage));
        Backends::get().await?.ledger().settle(&reservation, usage, &outcome).await
    }
}

impl wit::alerts::Guest for Store {
    async fn raise(caller: Caller, refused: Option<Cap>) -> Result<bool> {
        let backends = Backends::get().await?;
        alerts::raise(&backends.ledger(), backends.records(), &caller, refused, now()).await
    }

    async fn take_due(limit: u32) -> Result<Vec<Alert>> {
        alerts::take_due(Backends::get().await?.records(), limit, now()).await
    }

    async fn confirm(receipt: String) -> Result<()> {
        alerts::confirm(Backends::get().await?.records(), receipt, now()).await
    }
}

impl wit::reports::Guest for Store {
    async fn spent(caller: Caller, scope: Scope, period: Period) -> Result<Spend> {
        let backends = Backends::get().await?;
        reports::spent(&backends.ledger(), backends.records(), &caller, scope, period).await
    }

    async fn events(selection: Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
        Backends::get().await?.journal().events(&selection, after, limit).await
    }

    async fn report(selection: Selection, by: Vec<Dimension>, limit: u32) -> Result<Vec<Line>> {
        reports::report(&Backends::get().await?, &selection, &by, limit).await
    }

    async fn reservations(tenant: String, after: String, limit: u32) -> Result<Vec<Reservation>> {
        let after = &after.escape_default().to_string();
        Backends::get().await?.journal().unsettled(&Unsettled { after, limit, ..Unsettled::of(&tenant) }).await
    }

    async fn release(tenant: String, id: String) -> Result<bool> {
        Backends::get().await?.ledger().release(&tenant, &id.escape_default().to_string()).await
    }
}
