//! Checking the stores, and sweeping what has expired out of them.

use whorl_keyspace::Records;
use whorl_types::Result;

use crate::backends::Backends;
use crate::row::params;
use crate::{erasure, sql};

impl Backends {
    /// Touches each store, and brings its format up to date.
    pub async fn check(&self) -> Result<()> {
        self.database
            .run("SELECT 1 FROM records LIMIT 1", &[])
            .await?;
        if let Some(redis) = self.redis {
            redis.call("PING", &[]).await?;
        } else if let Some(embedded) = self.embedded {
            embedded.counters.check()?;
        }
        self.announce_documents().await;
        Ok(())
    }

    /// Deletes up to `limit` of whatever has expired, and says how many.
    pub async fn sweep(&self, limit: u32) -> Result<u32> {
        let now = self.system.now();
        sql::limiter::sweep(self.nearby, now).await?;
        self.database
            .run("DELETE FROM quotas WHERE expires_at <= ?1", params![now])
            .await?;
        if self.redis_alone().is_some() {
            self.announce_documents().await;
            // The marks beside its documents.
            self.database.sweep(limit, now).await?;
        }
        let documents = erasure::sweep(self, limit).await?;
        Ok(documents
            + self
                .records()
                .sweep(limit.saturating_sub(documents), now)
                .await?)
    }

    /// A node that has documents says so before it is asked for one. One that is not their holder
    /// is still healthy.
    async fn announce_documents(&self) {
        _ = self.documents().await;
    }
}
