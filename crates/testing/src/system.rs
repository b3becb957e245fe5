//! A machine whose time and chance are the test's own.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, poll_fn};
use futures::task::ArcWake;
use whorl_ports::System;
use whorl_types::common::Instant;

/// A [`System`] with a seeded generator, and a clock that jumps whenever every task sleeps.
pub struct Simulated {
    elapsed: Cell<Duration>,
    random: RefCell<fastrand::Rng>,
    /// When each sleep ends, and whom to wake then.
    alarms: RefCell<Vec<(Duration, Waker)>>,
    spawned: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
}

impl Simulated {
    /// Where the wall clock starts: 2026-01-15T12:00:00Z.
    pub const START: Instant = 1_768_478_400_000;

    /// Leaked, since libraries hold their ports for as long as an instance lives.
    pub fn new(seed: u64) -> &'static Self {
        Box::leak(Box::new(Self {
            elapsed: Cell::default(),
            random: fastrand::Rng::with_seed(seed).into(),
            alarms: RefCell::default(),
            spawned: RefCell::default(),
        }))
    }

    /// Moves both clocks on.
    pub fn advance(&self, duration: Duration) {
        let now = self.elapsed.get() + duration;
        self.elapsed.set(now);
        let due: Vec<_> = self
            .alarms
            .borrow_mut()
            .extract_if(.., |(end, _)| *end <= now)
            .collect();
        due.into_iter().for_each(|(_, waker)| waker.wake());
    }

    /// Runs `work`, and the tasks that it spawns, until `work` has ended.
    ///
    /// # Panics
    ///
    /// If every task waits, and none for the clock.
    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        let woken = Arc::new(Woken::default());
        let waker: Waker = futures::task::waker(woken.clone());
        let mut context = Context::from_waker(&waker);
        loop {
            if let Poll::Ready(result) = work.as_mut().poll(&mut context) {
                return result;
            }

            let mut tasks = self.spawned.take();
            tasks.retain_mut(|task| task.poll_unpin(&mut context).is_pending());
            let has_new_tasks = !self.spawned.borrow().is_empty();
            self.spawned.borrow_mut().extend(tasks);

            if !woken.0.swap(false, Ordering::Relaxed) && !has_new_tasks {
                let alarm = self.alarms.borrow().iter().map(|(end, _)| *end).min();
                assert!(alarm.is_some(), "every task waits for another");
                self.advance(alarm.unwrap_or_default().saturating_sub(self.elapsed.get()));
            }
        }
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl ArcWake for Woken {
    fn wake_by_ref(woken: &Arc<Self>) {
        woken.0.store(true, Ordering::Relaxed);
    }
}

#[async_trait(?Send)]
impl System for Simulated {
    fn now(&self) -> Instant {
        Self::START + self.elapsed.get().as_millis() as Instant
    }

    fn monotonic(&self) -> Duration {
        self.elapsed.get()
    }

    fn random(&self) -> u64 {
        self.random.borrow_mut().u64(..)
    }

    async fn sleep(&self, duration: Duration) {
        let end = self.elapsed.get() + duration;
        poll_fn(|context| {
            if self.elapsed.get() >= end {
                return Poll::Ready(());
            }
            self.alarms
                .borrow_mut()
                .push((end, context.waker().clone()));
            Poll::Pending
        })
        .await;
    }

    async fn yield_now(&self) {
        let mut has_yielded = false;
        poll_fn(|context| {
            if std::mem::replace(&mut has_yielded, true) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.spawned.borrow_mut().push(task);
    }
}
