//! What each backend implements.

use async_trait::async_trait;
use whorl_types::Result;
use whorl_types::common::{Instant, Source};
use whorl_types::records::Condition;

use crate::fence::{Fence, Marks};
use crate::record::{Record, Span};

/// How many records one command erases, so that none holds up the store.
const BATCH: u32 = 1000;

/// An ordered map of values that may expire, and named sums, called tallies, on sheets.
#[async_trait(?Send)]
pub trait Records {
    /// One result for each path.
    async fn get(&self, paths: &[String], now: Instant) -> Result<Vec<Option<Vec<u8>>>>;

    /// What a record was last written to rest on.
    async fn sources(&self, path: &str) -> Result<Vec<Source>>;

    /// False if the condition fails, its owner does not exist, its fence is shut, or it has no
    /// room.
    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool>;

    /// False if there was no such record.
    async fn remove(&self, path: &str) -> Result<bool>;

    /// Paths with their values.
    async fn scan(
        &self,
        span: &Span,
        descending: bool,
        limit: u32,
        now: Instant,
    ) -> Result<Vec<(String, Vec<u8>)>>;

    /// Erases up to `limit` records. Returns how many.
    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32>;

    /// Erases up to `limit` records that rest on any of these. Returns how many.
    async fn erase_some_dependents(&self, sources: &[Source], limit: u32) -> Result<u32>;

    /// Leaves the marks of an erasure. Once it returns, each write has either ended or will see the
    /// marks.
    async fn mark(&self, marks: &Marks) -> Result<()>;

    /// The sum of the sizes of a tenant's records.
    async fn size(&self, tenant: &str) -> Result<u64>;

    /// Erases up to `limit` records that have expired, and returns how many.
    async fn sweep(&self, limit: u32, now: Instant) -> Result<u32>;

    /// Adds to tallies whose names are distinct and sorted, and returns the sums in no order.
    async fn tally(&self, sheet: &str, amounts: &[(String, u64)]) -> Result<Vec<u64>>;

    /// Every tally of a sheet, by name.
    async fn tallies(&self, sheet: &str) -> Result<Vec<(String, u64)>>;
}

impl dyn Records + '_ {
    /// The value at one path.
    pub async fn one(&self, path: &str, now: Instant) -> Result<Option<Vec<u8>>> {
        Ok(self
            .get(&[path.to_owned()], now)
            .await?
            .into_iter()
            .flatten()
            .next())
    }

    /// As `put`, but a shut fence is an error.
    pub async fn put_fenced(
        &self,
        record: Record,
        condition: Condition,
        now: Instant,
    ) -> Result<bool> {
        let fence = record.fence.clone();
        let is_written = self.put(record, condition, now).await?;
        if let Some(fence) = fence.filter(|_| !is_written) {
            self.check_fence(&fence, now).await?;
        }
        Ok(is_written)
    }

    /// Fails with `revoked` if the fence is shut.
    pub async fn check_fence(&self, fence: &Fence, now: Instant) -> Result<()> {
        fence.judge(self.get(&Vec::from_iter(fence.marks()), now).await?)
    }

    /// Erases a whole span, in batches.
    pub async fn erase(&self, span: &Span) -> Result<()> {
        while self.erase_some(span, BATCH).await? == BATCH {}
        Ok(())
    }

    /// Erases all that rests on any of these, in batches.
    pub async fn erase_dependents(&self, sources: &[Source]) -> Result<()> {
        for sources in sources.chunks(BATCH as usize) {
            while self.erase_some_dependents(sources, BATCH).await? > 0 {}
        }
        Ok(())
    }
}
