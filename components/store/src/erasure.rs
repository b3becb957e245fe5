//! What goes when a tenant, an end user or a document does.

use crate::backends::Backends;
use crate::bindings::exports::whorl::store::cache::Pool;
use crate::bindings::exports::whorl::store::records::{Drawer, Kind};
use crate::records::drawers::{about, tenant_path};
use crate::records::{Order, Span};
use crate::{Result, cache, library};

/// The tenant's own record goes late, so that an erasure that fails can be asked for again.
pub async fn tenant(backends: &Backends, tenant: &str) -> Result<()> {
    let records = backends.records();
    let erase = async || {
        records.erase(&Span::under(Order::Alias, &about("", tenant))).await?;
        records.erase(&Span::under(Order::Path, &format!("{tenant}/"))).await?;
        library::erase_tenant(backends.library(), tenant)
    };
    erase().await?;
    records.remove(&tenant_path(tenant)).await?;
    // Whatever requests in flight have added meanwhile.
    erase().await
}

/// Cached replies do not record whom they were for, so all of the tenant's go.
pub async fn user(backends: &Backends, tenant: &str, user: &str) -> Result<()> {
    let records = backends.records();
    records.erase(&Span::under(Order::Alias, &about(tenant, user))).await?;
    cache::forget(records, tenant, Pool::Replies).await?;
    cache::forget(records, tenant, Pool::Reasoning).await
}

/// All of a tenant's stored text that may quote a document.
pub async fn quotations(backends: &Backends, tenant: &str) -> Result<()> {
    let records = backends.records();
    for kind in [Kind::TraceTexts, Kind::Replays] {
        records.erase(&Span::under(Order::Path, &Drawer::of(tenant, kind).path(""))).await?;
    }
    cache::forget(records, tenant, Pool::Replies).await
}
