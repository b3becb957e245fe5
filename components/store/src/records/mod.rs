//! An ordered map of values that may expire, and tallies. Each backend has this little to implement.
//!
//! A path is `{owner}/{kind}/{key}`, so all that a tenant has is one range. The operator's owner is empty.

pub mod drawers;
mod redis;
mod sql;

use async_trait::async_trait;
use whorl_types::common::{Instant, Source};

use crate::Result;
pub use crate::bindings::exports::whorl::store::records::Condition;
use crate::fence::{Fence, Marks};
use crate::sql::{json_array, unexpected};

/// Sorts after every character of a path.
const END: char = '\x7f';

/// How many records one command erases, so that none holds up the store.
const BATCH: u32 = 1000;

#[derive(Default)]
pub struct Record {
    pub path: String,
    /// A second place in a second order, under the same owner.
    pub alias: Option<String>,
    pub expires_at: Option<Instant>,
    pub value: Vec<u8>,
    /// Erasing any of them erases the record.
    pub sources: Vec<Source>,
    /// The bytes that it counts toward its owner's storage limit.
    pub size: u64,
    /// What the sizes of its owner's records may add up to, unless this write makes the sum no larger.
    pub room: Option<u64>,
    pub fence: Option<Fence>,
}

#[derive(Clone, Copy)]
pub enum Order {
    Path,
    Alias,
}

/// Paths or aliases between two, neither included.
pub struct Span {
    pub order: Order,
    pub after: String,
    pub before: String,
}

impl Span {
    pub fn under(order: Order, prefix: &str) -> Self {
        Self { order, after: prefix.to_owned(), before: format!("{prefix}{END}") }
    }
}

#[async_trait(?Send)]
pub trait Records {
    /// One result for each path.
    async fn get(&self, paths: &[String], now: Instant) -> Result<Vec<Option<Vec<u8>>>>;

    async fn sources(&self, path: &str) -> Result<Vec<Source>>;

    /// Also false if its owner does not exist, its fence is shut, or it has no room.
    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool>;

    async fn remove(&self, path: &str) -> Result<bool>;

    /// Paths with their values.
    async fn scan(&self, span: &Span, descending: bool, limit: u32, now: Instant) -> Result<Vec<(String, Vec<u8>)>>;

    /// Up to `limit` records. Returns how many.
    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32>;

    /// Up to `limit` records that rest on any of these. Returns how many.
    async fn erase_some_dependents(&self, sources: &[Source], limit: u32) -> Result<u32>;

    /// Once it returns, each write has either ended or will see the marks.
    async fn mark(&self, marks: &Marks) -> Result<()>;

    /// The sum of the sizes of a tenant's records.
    async fn size(&self, tenant: &str) -> Result<u64>;

    /// Erases up to `limit` records that have expired, and returns how many.
    async fn sweep(&self, limit: u32, now: Instant) -> Result<u32>;

    /// Adds to tallies whose names are distinct and sorted, and returns the sums in no order.
    async fn tally(&self, sheet: &str, amounts: &[(String, u64)]) -> Result<Vec<u64>>;

    async fn tallies(&self, sheet: &str) -> Result<Vec<(String, u64)>>;
}

impl dyn Records + '_ {
    pub async fn one(&self, path: &str, now: Instant) -> Result<Option<Vec<u8>>> {
        Ok(self.get(&[path.to_owned()], now).await?.into_iter().flatten().next())
    }

    /// As `put`, but a shut fence is an error.
    pub async fn put_fenced(&self, record: Record, condition: Condition, now: Instant) -> Result<bool> {
        let fence = record.fence.clone();
        let is_written = self.put(record, condition, now).await?;
        if let Some(fence) = fence.filter(|_| !is_written) {
            fence.check(self, now).await?;
        }
        Ok(is_written)
    }

    pub async fn erase(&self, span: &Span) -> Result<()> {
        while self.erase_some(span, BATCH).await? == BATCH {}
        Ok(())
    }

    pub async fn erase_dependents(&self, sources: &[Source]) -> Result<()> {
        for sources in sources.chunks(BATCH as usize) {
            while self.erase_some_dependents(sources, BATCH).await? > 0 {}
        }
        Ok(())
    }
}

impl Record {
    /// The path of the tenant that owns it, if one does.
    fn owners_path(&self) -> Option<String> {
        self.path.split('/').next().filter(|owner| !owner.is_empty()).map(drawers::tenant_path)
    }

    /// As a JSON array, if it has any.
    fn listed_sources(&self) -> Option<String> {
        (!self.sources.is_empty()).then(|| json_array(self.sources.iter().map(String::as_str)))
    }

    /// The paths of its fence's marks as a JSON array, and the least expiry at which one refuses it.
    fn fence_parameters(&self) -> (String, Instant) {
        let marks = json_array(self.fence.iter().flat_map(Fence::marks));
        (marks, self.fence.as_ref().map_or(0, Fence::first_expiry))
    }
}

fn read_sources(listed: Option<String>) -> Result<Vec<Source>> {
    listed.map_or(Ok(Vec::new()), |json| serde_json::from_str(&json).map_err(|_| unexpected()))
}

impl Condition {
    /// That a key still holds what was read from it.
    pub fn unchanged(read: Option<Vec<u8>>) -> Self {
        read.map_or(Self::Absent, Self::Equals)
    }

    pub fn holds_for(&self, stored: Option<Vec<u8>>) -> bool {
        *self == Self::Always || *self == Self::unchanged(stored)
    }
}
