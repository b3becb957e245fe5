//! Limits on rate and concurrency. When Redis fails, this node counts alone.

use async_trait::async_trait;
use whorl_tenancy::limiter::{Drawn, Entered, Limit, Limiter};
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

    async fn draw(&self, bucket: &str, needed_us: i64, taken_us: i64) -> Result<Drawn> {
        let drawn = |wait: Option<u64>, is_local| {
            wait.map_or(Drawn::Taken { is_local }, |wait_ms| Drawn::Lacking {
                wait_ms,
            })
        };
        if let Some(server) = self.redis
            && let Ok(wait) = redis::limiter::draw(server, bucket, Some(needed_us), taken_us).await
        {
            return Ok(drawn(wait, false));
        }
        let now = self.system.now();
        let wait = sql::limiter::draw(self.nearby, bucket, Some(needed_us), taken_us, now).await?;
        Ok(drawn(wait, true))
    }

    async fn adjust(&self, bucket: &str, change_us: i64, is_local: bool) -> Result<()> {
        let adjusted = match self.redis.filter(|_| !is_local) {
            Some(server) => redis::limiter::draw(server, bucket, None, change_us).await,
            None => {
                sql::limiter::draw(self.nearby, bucket, None, change_us, self.system.now()).await
            }
        };
        adjusted.map(drop)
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
