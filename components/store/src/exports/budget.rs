//! The ledger, its alerts and its reports.

use whorl_guest::now;
use whorl_types::common::{Caller, Cap, Origin, Period, Reservation, Scope, Usage};

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::alerts::Alert;
use crate::bindings::exports::whorl::store::ledger::Claim;
use crate::bindings::exports::whorl::store::reports::{Dimension, Event, Line, Selection, Spend};
use crate::ledger::journal::Unsettled;
use crate::{Result, Store, alerts, authority, metrics, reports, users};

/// Charges the calls whose process has died.
pub(super) async fn settle_overdue(backends: &Backends) -> Result<()> {
    for (reservation, usage) in backends.ledger().settle_overdue(now()).await? {
        super::METRICS.defer(metrics::of_call(&reservation.origin, &usage));
    }
    Ok(())
}

/// The stores, once no reservation in them is overdue.
async fn up_to_date() -> Result<Backends> {
    let backends = Backends::get().await?;
    settle_overdue(&backends).await.map(|()| backends)
}

fn reservation(caller: &Caller, claim: &Claim, pseudonym: Option<String>) -> Reservation {
    let at = now();
    let origin = Origin {
        tenant: caller.tenant.clone(),
        project: caller.project.clone(),
        key_id: caller.key_id.clone(),
        pseudonym,
        trace_id: caller.trace_id.clone(),
        model: claim.model.clone(),
        provider: claim.provider.clone(),
        prompt: caller.prompt.clone(),
        at,
        day: caller.today.date.clone(),
    };
    let deadline = at.saturating_add_unsigned(claim.longest_ms);
    Reservation { id: super::new_id(at), origin, bound: claim.bound, deadline, counters: 0 }
}

impl wit::ledger::Guest for Store {
    async fn reserve(caller: Caller, claim: Claim) -> Result<Reservation> {
        let backends = Backends::get().await?;
        let (ledger, records) = (backends.ledger(), backends.records());
        let caller = authority::renew(records, caller, now()).await?;
        loop {
            let known = users::find(records, &caller).await?;
            let Some(name) = caller.user.as_ref().filter(|_| known.is_none()) else {
                return ledger.reserve(&caller, reservation(&caller, &claim, known)).await;
            };

            // A new end user is recorded only once their call is admitted, so that a refused one leaves nothing.
            let pseudonym = users::new_pseudonym();
            let held = ledger.reserve(&caller, reservation(&caller, &claim, Some(pseudonym.clone()))).await?;
            match users::link(records, &caller, name, &pseudonym).await {
                Ok(true) => return Ok(held),
                not_linked => {
                    ledger.release(&caller.tenant, &held.id).await?;
                    not_linked?;
                }
            }
        }
    }

    async fn settle(reservation: Reservation, usage: Usage, outcome: String) -> Result<()> {
        super::METRICS.defer(metrics::of_call(&reservation.origin, &usage));
        Backends::get().await?.ledger().settle(&reservation, usage, &outcome).await.map(drop)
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
        let backends = up_to_date().await?;
        reports::spent(&backends.ledger(), backends.records(), &caller, scope, period).await
    }

    async fn events(selection: Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
        up_to_date().await?.journal().events(&selection, after, limit).await
    }

    async fn report(selection: Selection, by: Vec<Dimension>, limit: u32) -> Result<Vec<Line>> {
        reports::report(&up_to_date().await?, &selection, &by, limit).await
    }

    async fn reservations(tenant: String, after: String, limit: u32) -> Result<Vec<Reservation>> {
        let after = &after.escape_default().to_string();
        up_to_date().await?.journal().unsettled(&Unsettled { after, limit, ..Unsettled::of(&tenant) }).await
    }

    async fn release(tenant: String, id: String) -> Result<bool> {
        Backends::get().await?.ledger().release(&tenant, &id.escape_default().to_string()).await
    }
}
