//! Who may call, how often, and what is kept for their later requests.

use whorl_keyspace::{Collection, Collections, Condition, Entry, Kind, Range};
use whorl_storage::erasure;
use whorl_tenancy::limiter::Limiter;
use whorl_types::Result;
use whorl_types::access::{Application, Decision, Denial, Lease, Table, Throttle};
use whorl_types::common::{Caller, Counted};

use crate::bindings::exports::whorl::store as wit;
use crate::bindings::exports::whorl::store::replays::Part;
use crate::state::{Store, backends};

impl wit::identity::Guest for Store {
    async fn identify(application: Application) -> Decision {
        match Store::get().await {
            Ok(store) => store.authenticator.identify(application).await,
            Err(error) => Decision {
                tenant: None,
                result: Err(Denial::Refused(error)),
            },
        }
    }

    async fn count_failure(network: String) -> Result<Option<Throttle>> {
        Store::get()
            .await?
            .authenticator
            .count_failure(&network)
            .await
    }

    async fn extend(lease: Lease) -> Result<()> {
        backends().await?.extend(&lease).await
    }

    async fn release(lease: Lease) -> Result<()> {
        backends().await?.release(&lease).await
    }
}

impl wit::authority::Guest for Store {
    async fn renew(caller: Caller) -> Result<Caller> {
        Store::get().await?.renew(caller).await
    }
}

fn operators(table: Table) -> Collection {
    Collection::operators(match table {
        Table::Tenants => Kind::Tenants,
        Table::Keys => Kind::Keys,
        Table::Origins => Kind::Origins,
        Table::Readers => Kind::Readers,
        Table::Audit => Kind::Audit,
    })
}

impl wit::directory::Guest for Store {
    async fn get(table: Table, key: String) -> Result<Option<Vec<u8>>> {
        backends().await?.one(&operators(table), &key).await
    }

    async fn put(table: Table, entry: Entry, condition: Condition) -> Result<bool> {
        backends()
            .await?
            .put(&operators(table), entry, condition)
            .await
    }

    async fn remove(table: Table, key: String) -> Result<bool> {
        backends().await?.remove(&operators(table), &key).await
    }

    async fn scan(table: Table, range: Range) -> Result<Vec<(String, Vec<u8>)>> {
        backends().await?.scan(&operators(table), &range).await
    }

    async fn erase_tenant(tenant: String) -> Result<()> {
        erasure::tenant(backends().await?, &tenant).await
    }

    async fn erase_user(tenant: String, user: String) -> Result<()> {
        erasure::user(backends().await?, &tenant, &user).await
    }
}

fn replays(tenant: &str, part: Part) -> Collection {
    match part {
        Part::Lock => Collection::of(tenant, Kind::IdempotencyLocks),
        Part::Reply => Collection::of(tenant, Kind::Replays),
    }
}

impl wit::replays::Guest for Store {
    async fn get(tenant: String, part: Part, key: String) -> Result<Option<Vec<u8>>> {
        backends().await?.one(&replays(&tenant, part), &key).await
    }

    async fn put(tenant: String, part: Part, entry: Entry, condition: Condition) -> Result<bool> {
        backends()
            .await?
            .put(&replays(&tenant, part), entry, condition)
            .await
    }

    async fn unlock(tenant: String, key: String) -> Result<()> {
        backends()
            .await?
            .remove(&replays(&tenant, Part::Lock), &key)
            .await
            .map(drop)
    }
}

impl wit::responses::Guest for Store {
    async fn get(tenant: String, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        let responses = Collection::of(&tenant, Kind::Responses);
        backends().await?.get(&responses, &keys).await
    }

    async fn put(tenant: String, entry: Entry) -> Result<()> {
        let responses = Collection::of(&tenant, Kind::Responses);
        backends()
            .await?
            .put(&responses, entry, Condition::Always)
            .await
            .map(drop)
    }

    async fn remove(tenant: String, key: String) -> Result<()> {
        let responses = Collection::of(&tenant, Kind::Responses);
        backends().await?.remove(&responses, &key).await.map(drop)
    }
}

impl wit::quotas::Guest for Store {
    async fn take(caller: Caller, counted: Counted) -> Result<()> {
        backends()
            .await?
            .ledger()
            .take_quota(&caller, counted)
            .await
    }

    async fn give_back(caller: Caller, counted: Counted) -> Result<()> {
        backends()
            .await?
            .ledger()
            .give_back_quota(&caller, counted)
            .await
    }
}
