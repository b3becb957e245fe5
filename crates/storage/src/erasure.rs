//! What goes when a tenant, an end user or a document does.
//!
//! Each erasure leaves marks, by which the fences of work in flight shut, and is on the disk before it returns.
//! One that fails can be asked for again.

use std::time::Duration;

use whorl_keyspace::{Collection, Kind, Marks, Order, Records, Span, about, tenant_path, whole_tenant};
use whorl_types::common::Source;
use whorl_types::{Result, sources};

use crate::backends::Backends;
use crate::library::purge::{self, Target};

/// Erases all that a tenant has, and all of which it is the subject. Its usage stays.
pub async fn tenant(backends: &Backends, tenant: &str) -> Result<()> {
    let (database, records) = (backends.documents().await?, backends.records());
    let erase = async || {
        mark(backends, &[whole_tenant(tenant)]).await?;
        records.erase(&Span::under(Order::Alias, &about("", tenant))).await?;
        records.erase(&Span::under(Order::Path, &format!("{tenant}/"))).await?;
        purge::wait_for_writers(database, tenant).await?;
        purge::tenant(database, tenant).await?;
        records.erase_dependents(&[whole_tenant(tenant)]).await?;
        records.erase_dependents(&unrecorded(records, tenant).await?).await
    };
    erase().await?;
    records.remove(&tenant_path(tenant)).await?;
    // Requests that began meanwhile still found the tenant.
    erase().await?;
    finish(backends).await
}

/// A document that has passed to someone else loses only the versions that were this user's.
pub async fn user(backends: &Backends, tenant: &str, user: &str) -> Result<()> {
    let (database, records) = (backends.documents().await?, backends.records());
    let erased = [sources::user(tenant, user)];
    mark(backends, &erased).await?;
    purge::wait_for_writers(database, tenant).await?;
    loop {
        let targets = purge::of_user(database, tenant, user).await?;
        if targets.is_empty() {
            break;
        }
        delete(backends, tenant, &targets).await?;
    }
    // Requests that began meanwhile may have read the user's documents.
    mark(backends, &erased).await?;
    records.erase(&Span::under(Order::Alias, &about(tenant, user))).await?;
    records.erase_dependents(&erased).await?;
    finish(backends).await
}

/// Returns how many are gone.
pub async fn documents(backends: &Backends, tenant: &str, targets: &[Target]) -> Result<u32> {
    let count = delete(backends, tenant, targets).await?;
    finish(backends).await.map(|()| count)
}

/// Deletes up to `limit` documents that have expired, and says how many.
pub async fn expired(backends: &Backends, limit: u32) -> Result<u32> {
    let mut count = 0;
    while count < limit {
        let targets = purge::expired(backends.database, limit - count, backends.system.now()).await?;
        if targets.is_empty() {
            break;
        }
        for own in targets.chunk_by(|a, b| a.tenant == b.tenant) {
            delete(backends, own.first().map_or("", |target| &target.tenant), own).await?;
        }
        count += targets.len() as u32;
    }
    if count > 0 {
        backends.database.empty_log();
    }
    Ok(count)
}

async fn delete(backends: &Backends, tenant: &str, targets: &[Target]) -> Result<u32> {
    if targets.is_empty() {
        return Ok(0);
    }
    let records = backends.records();
    let erased: Vec<_> = targets.iter().filter(|it| it.is_latest).map(|it| it.document.clone()).collect();
    let sources = [erased.clone(), unrecorded(records, tenant).await?].concat();

    // First, since after a crash nothing would lead to them once the documents are gone.
    records.erase_dependents(&sources).await?;
    let count = purge::delete(backends.database, tenant, targets).await?;
    // Only now can no new request read the documents.
    mark(backends, &erased).await?;
    records.erase_dependents(&sources).await?;
    Ok(count)
}

/// Records of format 1 do not say which documents they quote. Those of an owner and its readers go with any.
async fn unrecorded(records: &dyn Records, owner: &str) -> Result<Vec<Source>> {
    let prefix = Collection::operators(Kind::Readers).path(&format!("{owner} "));
    let readers = records.scan(&Span::under(Order::Path, &prefix), false, u32::MAX, 0).await?;
    let tenants = readers.iter().filter_map(|(path, _)| path.strip_prefix(&prefix)).chain([owner]);
    Ok(tenants.map(|tenant| format!("{tenant}/unrecorded")).collect())
}

async fn mark(backends: &Backends, erased: &[Source]) -> Result<()> {
    if erased.is_empty() {
        return Ok(());
    }
    let marks = Marks::new(erased, backends.system.now());
    // A commit of documents looks for them in its own database.
    if backends.redis_alone().is_some() {
        backends.database.mark(&marks).await?;
    }
    backends.records().mark(&marks).await
}

async fn finish(backends: &Backends) -> Result<()> {
    backends.database.sync()?;
    backends.database.empty_log();
    // A request that begins in the millisecond of a mark counts as having been in flight.
    backends.system.sleep(Duration::from_millis(1)).await;
    Ok(())
}
