//! Clocks, randomness and scheduling, as a component gets them from its host.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::future::LocalBoxFuture;
use wasip3::clocks::monotonic_clock;
use wasip3::random::random;
use whorl_ports::System;
use whorl_types::common::Instant;

/// The [`System`] of every component.
pub const WASI: &dyn System = &Wasi;

struct Wasi;

#[async_trait(?Send)]
impl System for Wasi {
    #[expect(
        clippy::disallowed_methods,
        reason = "the one place that reads the wall clock"
    )]
    fn now(&self) -> Instant {
        let since_epoch = SystemTime::now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Instant::try_from(since_epoch.as_millis()).unwrap_or(Instant::MAX)
    }

    fn monotonic(&self) -> Duration {
        Duration::from_nanos(monotonic_clock::now())
    }

    fn random(&self) -> u64 {
        random::get_random_u64()
    }

    async fn sleep(&self, duration: Duration) {
        monotonic_clock::wait_for(duration.as_nanos().try_into().unwrap_or(u64::MAX)).await;
    }

    async fn yield_now(&self) {
        wit_bindgen::yield_async().await;
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        wit_bindgen::spawn(task);
    }
}
