//! Work that belongs to no tenant.

use whorl_types::Result;

use crate::bindings::exports::whorl::store as wit;
use crate::state::{Store, backends};

impl wit::upkeep::Guest for Store {
    async fn check() -> Result<()> {
        backends().await?.check().await
    }

    async fn sweep(limit: u32) -> Result<u32> {
        let store = Store::get().await?;
        store.settle_overdue().await?;
        store.backends.sweep(limit).await
    }
}
