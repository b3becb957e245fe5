//! Clocks, randomness and scheduling.

use std::time::Duration;

use async_trait::async_trait;
use futures::future::LocalBoxFuture;
use futures::{FutureExt, select_biased};
use whorl_types::common::Instant;

/// What a library needs of the machine that it runs on.
#[async_trait(?Send)]
pub trait System {
    /// The wall clock.
    fn now(&self) -> Instant;

    /// The time since some fixed moment. It never goes back.
    fn monotonic(&self) -> Duration;

    /// Bits from a cryptographic generator.
    fn random(&self) -> u64;

    /// Resolves once `duration` has passed.
    async fn sleep(&self, duration: Duration);

    /// Lets the other requests of this instance, and the host, run.
    async fn yield_now(&self);

    /// Runs `task` beside the caller, and on after the caller has returned.
    ///
    /// It may not begin until the caller returns or is next woken, so the caller must not wait for
    /// it before then.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
}

impl dyn System {
    /// Bytes from a cryptographic generator.
    pub fn random_bytes(&self, count: usize) -> Vec<u8> {
        std::iter::repeat_with(|| self.random())
            .flat_map(u64::to_le_bytes)
            .take(count)
            .collect()
    }

    /// A number from 0 up to, but not including, 1.
    pub fn random_fraction(&self) -> f64 {
        (self.random() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The result of `work`, or nothing if it was dropped at the time limit.
    ///
    /// The limit passes in steps, each of which waits its turn as the work does. So a node that is
    /// too busy to read an answer does not take the server for slow.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        const STEPS: u32 = 20;
        let mut work = std::pin::pin!(work.fuse());
        for _ in 0..STEPS {
            select_biased! {
                result = work => return Some(result),
                () = self.sleep(limit / STEPS).fuse() => {}
            }
        }
        None
    }
}
