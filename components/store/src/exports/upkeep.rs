//! What concerns the node, and no one tenant.

use whorl_ports::Gates;
use whorl_types::Result;
use whorl_types::inference::{Gate, Slots};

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

impl wit::gates::Guest for Store {
    async fn enter(gates: Vec<Gate>) -> Result<Option<Slots>> {
        backends().await?.enter(&gates).await
    }

    async fn leave(slots: Slots) -> Result<()> {
        backends().await?.leave(slots).await
    }
}
