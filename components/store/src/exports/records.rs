//! Records and caches.

use whorl_guest::now;
use whorl_types::Error;
use whorl_types::common::{Caller, Instant, Source};

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::cache::{Item, Meaning, Neighbour, Pool};
use crate::bindings::exports::whorl::store::records::{Condition, Drawer, Entry, Range};
use crate::records::{Order, Records, Span};
use crate::{Result, Store, cache, erasure, gates, library};

/// What rests on a document is not served past that document's expiry, swept or not.
async fn to_read(drawer: &Drawer) -> Result<Backends> {
    let backends = Backends::get().await?;
    if drawer.kind.may_quote_documents() {
        erasure::expired(&backends, u32::MAX).await?;
    }
    Ok(backends)
}

fn after_change(backends: &Backends, drawer: &Drawer) -> Result<()> {
    if drawer.kind.grants_access() { backends.database.sync() } else { Ok(()) }
}

impl wit::records::Guest for Store {
    async fn get(drawer: Drawer, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        let paths: Vec<_> = keys.iter().map(|key| drawer.path(key)).collect();
        to_read(&drawer).await?.records().get(&paths, now()).await
    }

    async fn sources(drawer: Drawer, key: String) -> Result<Vec<Source>> {
        Backends::get().await?.records().sources(&drawer.path(&key)).await
    }

    async fn put(drawer: Drawer, entry: Entry, condition: Condition) -> Result<bool> {
        let backends = Backends::get().await?;
        let most_bytes = entry.writer.as_ref().and_then(|writer| writer.most_bytes);
        let (records, mut record) = (backends.records(), drawer.record(entry));
        let Some((tenant, most)) = drawer.tenant.as_ref().zip(most_bytes).filter(|_| record.size > 0) else {
            let is_written = records.put_fenced(record, condition, now()).await?;
            return after_change(&backends, &drawer).map(|()| is_written);
        };

        record.room = Some(most.saturating_sub(library::size(backends.database, tenant).await?));
        let path = record.path.clone();
        if records.put_fenced(record, condition.clone(), now()).await? {
            return Ok(true);
        }
        // Then either the condition has failed, or there was no room.
        if condition.holds_for(records.one(&path, now()).await?) { Err(Error::full(most, "bytes")) } else { Ok(false) }
    }

    async fn remove(drawer: Drawer, key: String) -> Result<bool> {
        let backends = Backends::get().await?;
        let was_there = backends.records().remove(&drawer.path(&key)).await?;
        after_change(&backends, &drawer).map(|()| was_there)
    }

    async fn remove_under(drawer: Drawer, prefix: String) -> Result<()> {
        Backends::get().await?.records().erase(&Span::under(Order::Path, &drawer.path(&prefix))).await
    }

    async fn scan(drawer: Drawer, range: Range) -> Result<Vec<(String, Vec<u8>)>> {
        drawer.scan(to_read(&drawer).await?.records(), &range, now()).await
    }

    async fn erase_tenant(tenant: String) -> Result<()> {
        erasure::tenant(&Backends::get().await?, &tenant).await
    }

    async fn erase_user(tenant: String, user: String) -> Result<()> {
        erasure::user(&Backends::get().await?, &tenant, &user).await
    }

    async fn sweep(limit: u32) -> Result<u32> {
        let backends = Backends::get().await?;
        gates::sql::sweep(backends.nearby, now()).await?;
        super::budget::settle_overdue(&backends).await?;
        if backends.redis_alone().is_some() {
            // A node that has documents says so before it is asked for one. Whether it is the first does not matter here.
            _ = backends.documents().await;
            // The marks beside its documents.
            backends.database.sweep(limit, now()).await?;
        }
        let documents = erasure::expired(&backends, limit).await?;
        Ok(documents + backends.records().sweep(limit - documents, now()).await?)
    }
}

impl wit::cache::Guest for Store {
    async fn get(tenant: String, keys: Vec<String>, now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
        cache::get(Backends::get().await?.records(), &tenant, &keys, now).await
    }

    async fn nearest(tenant: String, meaning: Meaning, similarity: f32, now: Instant) -> Result<Vec<Neighbour>> {
        cache::nearest(Backends::get().await?.records(), &tenant, &meaning, similarity, now).await
    }

    async fn put(caller: Caller, pool: Pool, item: Item, max_bytes: u64, now: Instant) -> Result<()> {
        cache::put(Backends::get().await?.records(), &caller, pool, item, max_bytes, now).await
    }
}
