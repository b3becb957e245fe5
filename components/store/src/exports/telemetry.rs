//! Traces, metrics and reports of usage.

use whorl_guest::WASI;
use whorl_storage::Backends;
use whorl_telemetry::{
    Recorder, cap_refusals, find_trace, locate_trace, rate_trace, search_traces, trace,
};
use whorl_tenancy::limiter::{Drawn, Limiter, MINUTE_US};
use whorl_types::Result;
use whorl_types::billing::{Dimension, Event, Line, Selection, Spending};
use whorl_types::common::{Caller, Quota, Reservation, Scope};
use whorl_types::telemetry::{
    Feedback, FindingCount, Sample, Served, Trace, TraceDocument, TracePage, TraceQuery, Viewer,
};

use crate::bindings::exports::whorl::store as wit;
use crate::state::{Store, backends};

impl wit::trace_log::Guest for Store {
    async fn append(trace: Trace) -> Result<()> {
        let backends = backends().await?;
        if trace::is_refusal(&trace)
            && !has_room_for_refusal(backends, &trace.requester.tenant).await?
        {
            return Ok(());
        }
        trace::store(backends, trace, WASI.now()).await
    }
}

/// A refusal costs its sender nothing, so a flood of them must not fill the store.
async fn has_room_for_refusal(backends: &Backends, tenant: &str) -> Result<bool> {
    let (bucket, cost_us) = (
        format!("{tenant}/refusals"),
        MINUTE_US / trace::REFUSALS_A_MINUTE,
    );
    Ok(matches!(
        backends.draw(&bucket, cost_us, cost_us).await?,
        Drawn::Taken { .. }
    ))
}

impl wit::traces::Guest for Store {
    async fn get(viewer: Viewer, id: String) -> Result<Option<TraceDocument>> {
        find_trace(backends().await?, &viewer, &id).await
    }

    async fn search(viewer: Viewer, query: TraceQuery) -> Result<TracePage> {
        search_traces(backends().await?, &viewer, &query).await
    }

    async fn locate(id: String) -> Result<Option<String>> {
        locate_trace(backends().await?.records(), &id, WASI.now()).await
    }

    async fn refusals(tenant: String) -> Result<Vec<Vec<u8>>> {
        cap_refusals(backends().await?, &tenant).await
    }

    async fn rate(
        caller: Caller,
        viewer: Viewer,
        feedback: Feedback,
        retention_days: u32,
    ) -> Result<bool> {
        rate_trace(
            backends().await?,
            &caller,
            &viewer,
            feedback,
            retention_days,
        )
        .await
    }
}

impl wit::metrics::Guest for Store {
    async fn flush(requests: Vec<Served>) -> Result<()> {
        let Store {
            metrics, backends, ..
        } = Store::get().await?;
        requests
            .iter()
            .for_each(|request| metrics.count_request(request));
        metrics.flush(backends.brief_records()).await
    }

    async fn read() -> Result<Vec<Sample>> {
        Recorder::read(backends().await?.brief_records()).await
    }
}

impl wit::findings::Guest for Store {
    async fn count(tenant: String, findings: Vec<FindingCount>) {
        let Ok(store) = Store::get().await else {
            return;
        };
        findings
            .iter()
            .for_each(|found| store.metrics.count_finding(&tenant, found));
    }
}

/// The stores, once no reservation in them is overdue.
async fn up_to_date() -> Result<&'static Backends> {
    let store = Store::get().await?;
    store.settle_overdue().await?;
    Ok(store.backends)
}

impl wit::reports::Guest for Store {
    async fn spent(caller: Caller, scope: Scope) -> Result<Spending> {
        up_to_date().await?.ledger().spent(&caller, scope).await
    }

    async fn counts(caller: Caller) -> Result<Vec<(Quota, u64)>> {
        backends().await?.ledger().quota_counts(&caller).await
    }

    async fn events(selection: Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
        up_to_date()
            .await?
            .ledger()
            .journal
            .events(&selection, after, limit)
            .await
    }

    async fn report(selection: Selection, by: Vec<Dimension>, limit: u32) -> Result<Vec<Line>> {
        up_to_date()
            .await?
            .ledger()
            .report(&selection, &by, limit)
            .await
    }

    async fn reservations(tenant: String, after: String, limit: u32) -> Result<Vec<Reservation>> {
        up_to_date()
            .await?
            .ledger()
            .reservations(&tenant, &after, limit)
            .await
    }

    async fn release(tenant: String, id: String) -> Result<bool> {
        backends().await?.ledger().release(&tenant, &id).await
    }
}
