//! Joins the WIT interfaces to the host's stores.

use whorl_types::accounts::{Credential, Key, Page, Tenant};
use whorl_types::common::{Caller, Instant, Period, Scope, Usage};
use whorl_types::documents::{Passage, Receipt, StoredDocument};
use whorl_types::settings::Breaker;

use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::cache::{Item, Meaning, Neighbour, Pool};
use crate::bindings::exports::whorl::store::circuits::{Circuit, Sign};
use crate::bindings::exports::whorl::store::ledger::{Claim, Reservation};
use crate::bindings::exports::whorl::store::library::{Entry, Fingerprint, IndexSlice, Shelf};
use crate::bindings::exports::whorl::store::reports::{Dimension, Event, Hold, Line, Selection, Spend};
use crate::host::{KeyValue, database};
use crate::ledger::Ledger;
use crate::library::{documents, index};
use crate::{Result, Store, cache, circuits, reports, tenants, traces, users};

impl wit::health::Guest for Store {
    async fn check() -> Result<()> {
        database()?.run("SELECT 1 FROM tenants LIMIT 1", &[])?;
        KeyValue::check()
    }
}

impl wit::tenants::Guest for Store {
    async fn get_tenant(id: String) -> Result<Option<Tenant>> {
        tenants::get(database()?, &id)
    }

    async fn add_tenant(tenant: Tenant) -> Result<bool> {
        tenants::add(database()?, &tenant)
    }

    async fn swap_settings(id: String, previous: String, settings: String) -> Result<bool> {
        tenants::swap_settings(database()?, &id, &previous, &settings)
    }

    async fn delete_tenant(id: String) -> Result<bool> {
        tenants::delete(database()?, &id)
    }

    async fn list_tenants(page: Page) -> Result<Vec<Tenant>> {
        tenants::list(database()?, &page)
    }

    async fn add_key(key: Key, hash: Vec<u8>) -> Result<bool> {
        tenants::add_key(database()?, &key, &hash)
    }

    async fn find_key(id: String) -> Result<Option<Credential>> {
        tenants::find_key(database()?, &id)
    }

    async fn list_keys(tenant: String, page: Page) -> Result<Vec<Key>> {
        tenants::list_keys(database()?, &tenant, &page)
    }

    async fn delete_key(tenant: String, id: String) -> Result<bool> {
        tenants::delete_key(database()?, &tenant, &id)
    }
}

impl wit::traces::Guest for Store {
    async fn save_trace(tenant: String, id: String, started_at: Instant, body: String) -> Result<()> {
        traces::save(database()?, &tenant, &id, started_at, &body)
    }

    async fn get_trace(tenant: String, id: String) -> Result<Option<String>> {
        traces::get(database()?, &tenant, &id)
    }
}

fn ledger() -> Result<Ledger<'static>> {
    Ok(Ledger { sql: database()?, counters: &KeyValue })
}

impl wit::ledger::Guest for Store {
    async fn reserve(caller: Caller, claim: Claim) -> Result<Reservation> {
        ledger()?.reserve(&caller, claim)
    }

    async fn settle(caller: Caller, reservation: Reservation, usage: Usage, outcome: String) -> Result<()> {
        ledger()?.settle(&caller, &reservation, usage, &outcome)
    }
}

impl wit::circuits::Guest for Store {
    async fn ask(provider: String, breaker: Breaker, now: Instant) -> Result<Circuit> {
        circuits::ask(database()?, &provider, breaker, now)
    }

    async fn report(provider: String, sign: Sign, breaker: Breaker, now: Instant) -> Result<()> {
        circuits::report(database()?, &provider, sign, breaker, now)
    }
}

impl wit::cache::Guest for Store {
    async fn get(tenant: String, keys: Vec<String>, now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
        cache::get(database()?, &tenant, keys, now)
    }

    async fn nearest(tenant: String, meaning: Meaning, similarity: f32, now: Instant) -> Result<Vec<Neighbour>> {
        cache::nearest(database()?, &tenant, &meaning, similarity, now)
    }

    async fn put(tenant: String, pool: Pool, item: Item, max_bytes: u64, now: Instant) -> Result<()> {
        cache::put(database()?, &tenant, pool, item, max_bytes, now)
    }
}

impl wit::reports::Guest for Store {
    async fn spent(caller: Caller, scope: Scope, period: Period) -> Result<Spend> {
        reports::spent(database()?, &caller, scope, period)
    }

    async fn events(selection: Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
        reports::events(database()?, &selection, after, limit)
    }

    async fn report(selection: Selection, by: Vec<Dimension>, limit: u32) -> Result<Vec<Line>> {
        reports::report(database()?, &selection, &by, limit)
    }

    async fn holds(tenant: String, after: u64, limit: u32) -> Result<Vec<Hold>> {
        reports::holds(database()?, &tenant, after, limit)
    }

    async fn release(tenant: String, id: u64) -> Result<bool> {
        ledger()?.release(&tenant, id)
    }

    async fn erase_user(tenant: String, user: String) -> Result<()> {
        users::erase(database()?, &tenant, &user)
    }
}

impl wit::library::Guest for Store {
    async fn fingerprints(shelf: Shelf, ids: Vec<String>) -> Result<Vec<Fingerprint>> {
        documents::fingerprints(database()?, &shelf, ids)
    }

    async fn commit(shelf: Shelf, entries: Vec<Entry>, now: Instant) -> Result<Vec<Receipt>> {
        documents::commit(database()?, &shelf, &entries, now)
    }

    async fn get_document(shelf: Shelf, id: String, version: Option<u32>) -> Result<StoredDocument> {
        documents::get(database()?, &shelf, &id, version)
    }

    async fn delete_document(shelf: Shelf, id: String) -> Result<()> {
        documents::delete(database()?, &shelf, &id)
    }

    async fn postings(shelf: Shelf, terms: Vec<String>) -> Result<IndexSlice> {
        index::postings(database()?, &shelf, &terms)
    }

    async fn passages(shelf: Shelf, chunks: Vec<u64>) -> Result<Vec<Option<Passage>>> {
        index::passages(database()?, &shelf, &chunks)
    }
}
