//! The models that run inside Whorl, and the gates that bound their share of the processor.

use async_trait::async_trait;
use whorl_types::Result;
use whorl_types::inference::{Embedded, Entailment, Gate, Lane, PremiseAndClaim, Slots};

/// The built-in models. A call waits for a tenant's share of them, and fails with `over-share` if
/// that takes too long.
#[async_trait(?Send)]
pub trait BuiltIn {
    /// One result for each text.
    async fn embed(&self, tenant: &str, lane: Lane, texts: Vec<String>) -> Result<Vec<Embedded>>;

    /// One result for each pair.
    async fn entail(&self, tenant: &str, pairs: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>>;
}

/// Bounds how much work of one kind runs at once on this node.
#[async_trait(?Send)]
pub trait Gates {
    /// Takes a slot at each gate, or at none if one is full.
    async fn enter(&self, gates: &[Gate]) -> Result<Option<Slots>>;

    /// Frees them.
    async fn leave(&self, slots: Slots) -> Result<()>;
}

impl dyn Gates {
    /// Does some work in a slot of each gate, unless one is full.
    pub async fn if_free<T>(
        &self,
        gates: &[Gate],
        work: impl AsyncFnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(slots) = self.enter(gates).await? else {
            return Ok(None);
        };
        let result = work().await;
        // Slots that cannot be freed lapse by themselves.
        _ = self.leave(slots).await;
        result.map(Some)
    }
}
