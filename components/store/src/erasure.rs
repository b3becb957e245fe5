//! What goes when a tenant, an end user or a document does.

use whorl_types::common::Instant;

use crate::backends::Backends;
use crate::bindings::exports::whorl::store::cache::Pool;
use crate::bindings::exports::whorl::store::records::{Drawer, Kind};
use crate::library::purge;
use crate::records::drawers::{about, tenant_path};
use crate::records::{Order, Span};
use crate::{Result, cache};

/// The tenant's own record goes late, so that an erasure that fails can be asked for again.
pub async fn tenant(backends: &Backends, tenant: &str) -> Result<()> {
    let records = backends.records();
    let erase = async || {
        records.erase(&Span::under(Order::Alias, &about("", tenant))).await?;
        records.erase(&Span::under(Order::Path, &format!("{tenant}/"))).await?;
        purge::tenant(backends.database, tenant).await?;
        quotations(backends, tenant).await
    };
    erase().await?;
    records.remove(&tenant_path(tenant)).await?;
    // Whatever requests in flight have added meanwhile.
    erase().await
}

/// Cached replies do not record whom they were for, so all of the tenant's go.
pub async fn user(backends: &Backends, tenant: &str, user: &str) -> Result<()> {
    if purge::user(backends.database, tenant, user).await? {
        quotations(backends, tenant).await?;
    }
    let records = backends.records();
    records.erase(&Span::under(Order::Alias, &about(tenant, user))).await?;
    cache::forget(records, tenant, Pool::Replies).await?;
    cache::forget(records, tenant, Pool::Reasoning).await?;
    backends.database.empty_log();
    Ok(())
}

/// Deletes up to `limit` documents, and says how many.
pub async fn expired(backends: &Backends, limit: u32, now: Instant) -> Result<u32> {
    let (count, owners) = purge::expired(backends.database, limit, now).await?;
    for owner in owners {
        quotations(backends, &owner).await?;
    }
    Ok(count)
}

/// All stored text that may quote a document of this tenant: its own, and that of those it shares with.
pub async fn quotations(backends: &Backends, owner: &str) -> Result<()> {
    let (records, prefix) =
        (backends.records(), Drawer { tenant: None, kind: Kind::Readers }.path(&format!("{owner} ")));
    let readers = records.scan(&Span::under(Order::Path, &prefix), false, u32::MAX, 0).await?;
    for tenant in readers.iter().filter_map(|(path, _)| path.strip_prefix(&prefix)).chain([owner]) {
        for kind in [Kind::TraceTexts, Kind::Replays] {
            records.erase(&Span::under(Order::Path, &Drawer::of(tenant, kind).path(""))).await?;
        }
        cache::forget(records, tenant, Pool::Replies).await?;
    }
    backends.database.empty_log();
    Ok(())
}
