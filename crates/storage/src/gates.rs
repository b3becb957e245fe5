//! Gates, which are limits on concurrency. They guard this node's processor, so Redis has no part.

use async_trait::async_trait;
use whorl_ports::Gates;
use whorl_tenancy::limiter::Limit;
use whorl_types::Result;
use whorl_types::common::Pace;
use whorl_types::inference::{Gate, Slots};

use crate::backends::Backends;
use crate::sql::limiter;

#[async_trait(?Send)]
impl Gates for Backends {
    async fn enter(&self, gates: &[Gate]) -> Result<Option<Slots>> {
        let limits = Vec::from_iter(gates.iter().map(|gate| Limit {
            // No tenant's own limits have a name that begins so.
            name: format!("/gates/{}", gate.name),
            pace: Pace {
                tokens_per_minute: None,
                requests_per_minute: None,
                concurrent_requests: Some(gate.slots),
            },
        }));
        let holder = format!("{:x}", self.system.random());
        let decision = limiter::enter(self.nearby, &limits, &holder, self.system.now()).await?;

        let gates = limits.into_iter().map(|limit| limit.name).collect();
        Ok(decision.is_ok().then_some(Slots { gates, holder }))
    }

    async fn leave(&self, slots: Slots) -> Result<()> {
        limiter::release(self.nearby, &slots.gates, &slots.holder).await
    }
}
