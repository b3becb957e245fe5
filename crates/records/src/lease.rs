//! Keeps two requests from working on one run at once.

use std::time::Duration;

use futures::future::{Either, select};
use whorl_types::Error;

use crate::{Condition, Drawer, Entry, Kind};

/// How long a lease, a slot or a claim outlives a process that has died.
pub const LEASE_MS: u32 = 15_000;

#[must_use = "a lease that is not used blocks others until it lapses"]
pub struct Lease {
    drawer: Drawer,
    key: String,
    holder: Vec<u8>,
}

impl Lease {
    pub async fn take(tenant: &str, key: String) -> Result<Self, Error> {
        let lease = Self { drawer: Drawer::of(tenant, Kind::Leases), key, holder: whorl_guest::random_bytes(16) };
        if lease.write(Condition::Absent).await? {
            return Ok(lease);
        }
        let seconds = LEASE_MS / 1000;
        Err(Error::Busy(format!("another request is at work on this run, or was cut off less than {seconds} s ago")))
    }

    /// Renews it while `work` runs, and then gives it up. One that cannot be written lapses by itself.
    pub async fn around<T>(self, work: impl Future<Output = T>) -> T {
        let (mut work, renewal) = (std::pin::pin!(work), Duration::from_millis(u64::from(LEASE_MS) / 3));
        let is_own = || Condition::Equals(self.holder.clone());
        loop {
            match select(work.as_mut(), Box::pin(whorl_guest::sleep(renewal))).await {
                Either::Left((result, _)) => {
                    if self.write(is_own()).await == Ok(true) {
                        _ = crate::remove(self.drawer.clone(), self.key.clone()).await;
                    }
                    return result;
                }
                Either::Right(_) => _ = self.write(is_own()).await,
            }
        }
    }

    async fn write(&self, condition: Condition) -> Result<bool, Error> {
        let expires_at = Some(whorl_guest::now() + i64::from(LEASE_MS));
        let entry =
            Entry { key: self.key.clone(), value: self.holder.clone(), subject: None, expires_at, writer: None };
        crate::put(self.drawer.clone(), entry, condition).await
    }
}
