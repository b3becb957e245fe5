//! Records and caches.

use whorl_guest::now;
use whorl_types::common::Instant;

use crate::backends::Backends;
use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::cache::{Item, Meaning, Neighbour, Pool};
use crate::bindings::exports::whorl::store::records::{Condition, Drawer, Entry, Range};
use crate::{Result, Store, cache, erasure, gates};

impl wit::records::Guest for Store {
    async fn get(drawer: Drawer, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        let paths: Vec<_> = keys.iter().map(|key| drawer.path(key)).collect();
        Backends::get().await?.records().get(&paths, now()).await
    }

    async fn put(drawer: Drawer, entry: Entry, condition: Condition) -> Result<bool> {
        Backends::get().await?.records().put(drawer.record(entry), condition, now()).await
    }

    async fn remove(drawer: Drawer, key: String) -> Result<bool> {
        Backends::get().await?.records().remove(&drawer.path(&key)).await
    }

    async fn scan(drawer: Drawer, range: Range) -> Result<Vec<(String, Vec<u8>)>> {
        drawer.scan(Backends::get().await?.records(), &range, now()).await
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
        let documents = erasure::expired(&backends, limit, now()).await?;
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

    async fn put(tenant: String, pool: Pool, item: Item, max_bytes: u64, now: Instant) -> Result<()> {
        cache::put(Backends::get().await?.records(), &tenant, pool, item, max_bytes, now).await
    }
}
