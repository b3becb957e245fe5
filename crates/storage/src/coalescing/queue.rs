//! Jobs that wait to be done together.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use whorl_ports::System;
use whorl_types::{Error, Result};

type Outcome<T> = Cell<Option<Result<T>>>;

pub struct Queue<Job, T> {
    waiting: RefCell<Vec<(Job, Weak<Outcome<T>>)>>,
}

impl<Job, T> Default for Queue<Job, T> {
    fn default() -> Self {
        Self {
            waiting: RefCell::default(),
        }
    }
}

impl<Job, T> Queue<Job, T> {
    /// Does `job` with those that join it during one yield. `run` gives a result for each, in order.
    ///
    /// `run` cannot wait, because one request of an instance cannot wake another. A job whose
    /// future was dropped is not done.
    pub async fn submit(
        &self,
        job: Job,
        system: &dyn System,
        run: impl FnOnce(&[Job]) -> Vec<Result<T>>,
    ) -> Result<T> {
        let outcome = Rc::default();
        self.waiting
            .borrow_mut()
            .push((job, Rc::downgrade(&outcome)));
        system.yield_now().await;
        if let Some(done_by_another) = outcome.take() {
            return done_by_another;
        }

        let waiting = self.waiting.take().into_iter();
        let (jobs, outcomes): (Vec<_>, Vec<_>) = waiting
            .filter_map(|(job, outcome)| Some((job, outcome.upgrade()?)))
            .unzip();
        for (outcome, result) in outcomes.iter().zip(run(&jobs)) {
            outcome.set(Some(result));
        }
        outcome
            .take()
            .unwrap_or_else(|| Err(Error::Storage("a queued job got no result".into())))
    }
}
