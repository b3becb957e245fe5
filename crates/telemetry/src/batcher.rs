//! Decides when an instance's counts go to the store.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use whorl_ports::System;
use whorl_types::telemetry::Served;

/// A busy instance flushes this often.
const INTERVAL: Duration = Duration::from_millis(100);

/// The requests that an instance has answered and not yet flushed.
///
/// An instance can end at any time after its last request, and no destructor runs. So there is no
/// timer of its own: one of the requests stays on until the flush is done.
#[derive(Default)]
pub struct Batcher {
    requests: RefCell<Vec<Served>>,
    last_flush: Cell<Option<Duration>>,
}

impl Batcher {
    /// How long a reader waits so that every request that has ended is in the totals.
    pub const LONGEST_DELAY: Duration = INTERVAL.saturating_mul(2);

    /// Adds a request. The first of each batch waits until a flush is due, and is given the batch.
    /// In a quiet instance that is at once.
    pub async fn add(&self, request: Served, system: &dyn System) -> Option<Vec<Served>> {
        self.requests.borrow_mut().push(request);
        if self.requests.borrow().len() > 1 {
            return None;
        }

        let due = self.last_flush.get().map(|last| last + INTERVAL);
        if let Some(wait) = due.and_then(|due| due.checked_sub(system.monotonic())) {
            system.sleep(wait).await;
        }
        self.last_flush.set(Some(system.monotonic()));
        Some(self.requests.take())
    }
}

#[cfg(test)]
mod tests {
    use whorl_testing::Simulated;

    use super::*;

    #[test]
    fn a_lone_request_is_flushed_at_once_and_those_that_follow_it_together() {
        let (system, batcher) = (Simulated::new(0), Batcher::default());
        let add = async || {
            let request = Served {
                route: "/".into(),
                method: "GET".into(),
                status: 200,
                tenant: None,
                duration_us: 1,
            };
            let batch = batcher.add(request, system).await;
            batch.map(|batch| (batch.len(), system.monotonic()))
        };
        assert_eq!(system.run(add()), Some((1, Duration::ZERO)));
        let three = system.run(futures::future::join3(add(), add(), add()));
        assert_eq!(three, (Some((3, INTERVAL)), None, None));
    }
}
