//! Limits on rate and concurrency. When Redis fails, this node counts alone.

use async_trait::async_trait;
use whorl_tenancy::limiter::{Entered, Limit, Limiter};
use whorl_types::Result;
use whorl_types::access::Lease;

use crate::backends::Backends;
use crate::{redis, sql};

#[async_trait(?Send)]
impl Limiter for Backends {
    async fn enter(&self, limits: &[Limit], holder: &str) -> Result<Entered> {
        if let Some(server) = self.redis
            && let Ok(decision) = redis::limiter::enter(server, limits, holder).await
        {
            return Ok(Entered {
                decision,
                is_local: false,
            });
        }
        let decision = sql::limiter::enter(self.nearby, limits, holder, self.system.now()).await?;
        Ok(Entered {
            decision,
            is_local: true,
        })
    }

    async fn extend(&self, lease: &Lease) -> Result<()> {
        match self.redis.filter(|_| !lease.is_local) {
            Some(server) => redis::limiter::extend(server, lease).await,
            None => {
                sql::limiter::extend(self.nearby, &lease.limits, &lease.holder, self.system.now())
                    .await
            }
        }
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        match self.redis.filter(|_| !lease.is_local) {
            Some(server) => redis::limiter::release(server, lease).await,
            None => sql::limiter::release(self.nearby, &lease.limits, &lease.holder).await,
        }
    }
}
