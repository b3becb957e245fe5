//! One timer for a whole call. A timer for each read would cost two more crossings a chunk.

use std::cell::Cell;
use std::time::Duration;

use whorl_ports::{Stopwatch, System};
use whorl_protocol::failure::{Blame, Failure};
use whorl_types::common::Fault;

/// A stream that never falls silent is still ended after this many timeouts.
pub const LONGEST_CALL: u32 = 10;

pub struct Watchdog {
    system: &'static dyn System,
    clock: Stopwatch,
    timeout: Duration,
    deadline: Cell<Duration>,
}

impl Watchdog {
    pub fn start(system: &'static dyn System, timeout: Duration) -> Self {
        Self {
            system,
            clock: Stopwatch::start(system),
            timeout,
            deadline: Cell::new(timeout),
        }
    }

    /// Notes a sign of life.
    pub fn feed(&self) {
        self.deadline
            .set((self.clock.elapsed() + self.timeout).min(self.timeout * LONGEST_CALL));
    }

    /// What is left of the first timeout, which all attempts share.
    pub fn time_for_retries(&self) -> Duration {
        self.timeout.saturating_sub(self.clock.elapsed())
    }

    /// Resolves when the call has timed out, and says how.
    pub async fn expired(&self) -> Failure {
        while let Some(left) = self.deadline.get().checked_sub(self.clock.elapsed()) {
            self.system.sleep(left).await;
        }
        if self.deadline.get() < self.timeout * LONGEST_CALL {
            Failure::new(
                Fault::Timeout,
                format!("it sent nothing for {} s", self.timeout.as_secs()),
            )
        } else {
            let problem = format!(
                "its reply had not ended after {} s",
                self.deadline.get().as_secs()
            );
            Failure::new(Fault::Timeout, problem).blaming(Blame::Request)
        }
    }
}
