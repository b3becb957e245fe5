//! Keeps two requests from working on one run at once.

use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::{Either, select};
use whorl_types::Error;
use whorl_types::common::Instant;
use whorl_types::leases::{Lease, LeaseChange};

use crate::system::System;

/// How long a lease outlives a process that has died.
const LIFETIME: Duration = Duration::from_secs(15);

/// Where the leases on one kind of run are kept.
#[async_trait(?Send)]
pub trait Leases {
    /// Returns false if the lease on that run is another request's.
    async fn change(&self, lease: Lease, change: LeaseChange) -> Result<bool, Error>;
}

/// A lease that this request has taken.
#[must_use = "a lease that is not used blocks others until it lapses"]
pub struct HeldLease {
    system: &'static dyn System,
    leases: &'static dyn Leases,
    tenant: String,
    run: String,
    holder: Vec<u8>,
}

impl HeldLease {
    /// Fails with `busy` while another request holds the lease on this run.
    pub async fn take(
        system: &'static dyn System,
        leases: &'static dyn Leases,
        tenant: &str,
        run: &str,
    ) -> Result<Self, Error> {
        let holder = system.random_bytes(16);
        let held = Self {
            system,
            leases,
            tenant: tenant.into(),
            run: run.into(),
            holder,
        };
        if held.change(LeaseChange::Take).await? {
            return Ok(held);
        }

        let seconds = LIFETIME.as_secs();
        Err(Error::Busy(format!(
            "another request is at work on this run, or was cut off less than {seconds} s ago"
        )))
    }

    /// Renews the lease while `work` runs, and then releases it. A lease that cannot be written
    /// lapses by itself, so neither failure is the work's.
    pub async fn around<T>(self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            match select(work.as_mut(), self.system.sleep(LIFETIME / 3)).await {
                Either::Left((result, _)) => {
                    _ = self.change(LeaseChange::Release).await;
                    return result;
                }
                Either::Right(_) => _ = self.change(LeaseChange::Renew).await,
            }
        }
    }

    async fn change(&self, change: LeaseChange) -> Result<bool, Error> {
        let lease = Lease {
            tenant: self.tenant.clone(),
            run: self.run.clone(),
            holder: self.holder.clone(),
            expires_at: self.system.now() + LIFETIME.as_millis() as Instant,
        };
        self.leases.change(lease, change).await
    }
}
