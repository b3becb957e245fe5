//! A machine on which every step takes long, to see where a computation yields.

use std::cell::Cell;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::LocalBoxFuture;
use whorl_ports::System;
use whorl_types::common::Instant;

use crate::system::Simulated;

/// A [`System`] whose clock passes a second with each reading, so that every time slice is spent.
pub struct Hurried {
    inner: &'static Simulated,
    yields: Cell<usize>,
}

impl Hurried {
    /// Leaked, since libraries hold their ports for as long as an instance lives.
    pub fn new(inner: &'static Simulated) -> &'static Self {
        Box::leak(Box::new(Self {
            inner,
            yields: Cell::new(0),
        }))
    }

    /// How often a task has yielded.
    pub fn yields(&self) -> usize {
        self.yields.get()
    }
}

#[async_trait(?Send)]
impl System for Hurried {
    fn now(&self) -> Instant {
        self.inner.now()
    }

    fn monotonic(&self) -> Duration {
        self.inner.advance(Duration::from_secs(1));
        self.inner.monotonic()
    }

    fn random(&self) -> u64 {
        self.inner.random()
    }

    async fn sleep(&self, duration: Duration) {
        self.inner.sleep(duration).await;
    }

    async fn yield_now(&self) {
        self.yields.update(|count| count + 1);
        self.inner.yield_now().await;
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.inner.spawn(task);
    }
}
