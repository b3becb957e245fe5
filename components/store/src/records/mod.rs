//! An ordered map of values that may expire, and tallies. Each backend has this little to implement.
//!
//! A path is `{owner}/{kind}/{key}`, so all that a tenant has is one range. The operator's owner is empty.

pub mod drawers;
mod redis;
mod sql;

use async_trait::async_trait;
use whorl_types::common::Instant;

use crate::Result;
pub use crate::bindings::exports::whorl::store::records::Condition;

/// Sorts after every character of a path.
const END: char = '\x7f';

pub struct Record {
    pub path: String,
    /// A second place in a second order, under the same owner.
    pub alias: Option<String>,
    pub expires_at: Option<Instant>,
    pub value: Vec<u8>,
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

    /// Also false if the owner is a tenant that has been deleted, so that a request in flight leaves nothing of it.
    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool>;

    async fn remove(&self, path: &str) -> Result<bool>;

    /// Paths with their values.
    async fn scan(&self, span: &Span, descending: bool, limit: u32, now: Instant) -> Result<Vec<(String, Vec<u8>)>>;

    /// Up to `limit` records. Returns how many.
    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32>;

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

    /// In batches, so that no one command holds up the store.
    pub async fn erase(&self, span: &Span) -> Result<()> {
        const BATCH: u32 = 1000;
        while self.erase_some(span, BATCH).await? == BATCH {}
        Ok(())
    }
}

impl Record {
    /// The path of the tenant that owns it, if one does.
    fn owners_path(&self) -> Option<String> {
        self.path.split('/').next().filter(|owner| !owner.is_empty()).map(drawers::tenant_path)
    }
}

impl Condition {
    /// That a key still holds what was read from it.
    pub fn unchanged(read: Option<Vec<u8>>) -> Self {
        read.map_or(Self::Absent, Self::Equals)
    }
}
