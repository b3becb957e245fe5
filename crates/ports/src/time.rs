//! Timing a step, and sharing the processor during a long one.

use std::time::Duration;

use whorl_types::common::{Instant, Span};

use crate::system::System;

/// Times one step of a request.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    /// When the step began, by the wall clock.
    pub started_at: Instant,
    mark: Duration,
    system: &'static dyn System,
}

impl Stopwatch {
    /// Begins a step.
    pub fn start(system: &'static dyn System) -> Self {
        Self {
            started_at: system.now(),
            mark: system.monotonic(),
            system,
        }
    }

    /// The time since the start.
    pub fn elapsed(&self) -> Duration {
        self.system.monotonic().saturating_sub(self.mark)
    }

    /// The time since the start, in whole milliseconds.
    pub fn elapsed_ms(&self) -> u32 {
        u32::try_from(self.elapsed().as_millis()).unwrap_or(u32::MAX)
    }

    /// The span from the start until now.
    pub fn span(&self, name: &str, attributes: Vec<(String, String)>) -> Span {
        Span {
            name: name.to_owned(),
            started_at: self.started_at,
            duration_ms: self.elapsed_ms(),
            attributes,
        }
    }
}

/// The turn of a long computation on the processor.
///
/// Requests share instances and threads, and no host interrupts a guest. So a loop that can run
/// for long calls [`TimeSlice::yield_if_spent`] between its steps.
pub struct TimeSlice(Stopwatch);

impl TimeSlice {
    /// Another request may wait for one slice at each of its own waits, of which it has dozens.
    const LENGTH: Duration = Duration::from_millis(2);

    /// Begins a turn.
    pub fn start(system: &'static dyn System) -> Self {
        Self(Stopwatch::start(system))
    }

    /// Lets others run if this turn is over, and then begins the next.
    pub async fn yield_if_spent(&mut self) {
        if self.0.elapsed() >= Self::LENGTH {
            self.0.system.yield_now().await;
            *self = Self::start(self.0.system);
        }
    }

    /// Takes a short `step` for each item, and yields between them whenever the turn is over.
    pub async fn for_each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut step: impl FnMut(T),
    ) {
        // Reading the clock is a call to the host, which may cost more than a step.
        const STEPS_PER_READING: usize = 32;

        for (count, item) in (1..).zip(items) {
            step(item);
            if count % STEPS_PER_READING == 0 {
                self.yield_if_spent().await;
            }
        }
    }
}
