//! Limits on rate and concurrency.
//!
//! A rate is a token bucket that holds a minute's requests, and is stored as the time at which it
//! will be full. Each request moves that time on, and no clock moves it back, so a slow one is
//! only stricter. A limit on concurrency has slots, which a request holds by a lease.

use async_trait::async_trait;
use whorl_types::Result;
use whorl_types::access::{Bucket, Lease};
use whorl_types::common::Pace;

/// A bucket holds the requests of this long.
pub const MINUTE_US: i64 = 60_000_000;

/// How long a lease outlives a process that has died.
pub const LEASE_MS: i64 = 15_000;

/// The limits of one party, such as a key.
pub struct Limit {
    /// Where its bucket and its slots are stored.
    pub name: String,
    /// Its rate, and its number of slots.
    pub pace: Pace,
}

impl Limit {
    /// The time that one request's token takes to come back.
    pub fn cost_us(&self) -> Option<i64> {
        self.pace
            .requests_per_minute
            .map(|rate| MINUTE_US / i64::from(rate.max(1)))
    }
}

/// The first limit that a request has reached.
pub struct Refusal {
    /// Its index.
    pub at: usize,
    /// The time until its bucket has a token. Absent if it has no free slot.
    pub wait_ms: Option<u64>,
}

/// How many microseconds each bucket now needs to fill up, unless the request is refused.
pub type Decision = Result<Vec<u64>, Refusal>;

/// A decision, and where it was made.
pub struct Entered {
    /// The decision.
    pub decision: Decision,
    /// Whether it was made by this node's database, and not by Redis.
    pub is_local: bool,
}

/// The result of [`Limiter::draw`].
pub enum Drawn {
    /// The bucket had enough.
    Taken {
        /// Whether it is in this node's database, and not in Redis.
        is_local: bool,
    },
    /// Nothing was taken.
    Lacking {
        /// The time until it has enough.
        wait_ms: u64,
    },
}

/// Where buckets and slots are kept.
#[async_trait(?Send)]
pub trait Limiter {
    /// Takes a token and a slot of each limit, in order, or nothing of any.
    async fn enter(&self, limits: &[Limit], holder: &str) -> Result<Entered>;

    /// Takes `taken_us` of refill from one bucket, if that holds at least `needed_us`.
    async fn draw(&self, bucket: &str, needed_us: i64, taken_us: i64) -> Result<Drawn>;

    /// Takes more from a bucket whatever it holds, or gives some back.
    async fn adjust(&self, bucket: &str, change_us: i64, is_local: bool) -> Result<()>;

    /// Keeps a lease for another [`LEASE_MS`].
    async fn extend(&self, lease: &Lease) -> Result<()>;

    /// Frees the slots of a lease.
    async fn release(&self, lease: &Lease) -> Result<()>;
}

/// How many more requests a bucket would admit at once.
pub fn remaining(bucket: &Bucket) -> u64 {
    let minute = MINUTE_US.unsigned_abs();
    minute.saturating_sub(bucket.backlog_us) * u64::from(bucket.requests_per_minute) / minute
}

/// A bucket that has its next token after `wait_ms`.
pub fn empty_bucket(requests_per_minute: u32, wait_ms: u64) -> Bucket {
    let minute = MINUTE_US.unsigned_abs();
    let cost_us = minute / u64::from(requests_per_minute.max(1));
    Bucket {
        requests_per_minute,
        backlog_us: minute - cost_us + wait_ms.max(1) * 1000,
    }
}
