//! Time, randomness and streams, as a component gets them from its host.

#![warn(missing_docs)]

mod stop;
pub mod streams;
mod wasi;

pub use stop::StopRelay;
pub use wasi::WASI;

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use futures::{FutureExt, select_biased};
use wasip3::clocks::monotonic_clock;
use wasip3::random::random;
use whorl_types::common::{Instant, Span};

/// The wall clock.
#[expect(clippy::disallowed_methods, reason = "the one place that reads it")]
pub fn now() -> Instant {
    let since_epoch = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Instant::try_from(since_epoch.as_millis()).unwrap_or(Instant::MAX)
}

/// Bytes from the host's cryptographic generator.
pub fn random_bytes(count: usize) -> Vec<u8> {
    // `get-random-bytes` may return fewer bytes than it was asked for.
    std::iter::repeat_with(random::get_random_u64).flat_map(u64::to_le_bytes).take(count).collect()
}

/// A number from 0 up to, but not including, 1.
pub fn random_fraction() -> f64 {
    (random::get_random_u64() >> 11) as f64 / (1u64 << 53) as f64
}

/// Resolves once `duration` has passed.
pub async fn sleep(duration: Duration) {
    monotonic_clock::wait_for(duration.as_nanos().try_into().unwrap_or(u64::MAX)).await;
}

/// Drops `work` at the limit.
///
/// The limit passes in steps, each of which waits its turn as the work does. So a node that is too
/// busy to read an answer does not take the server for slow.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    const STEPS: u32 = 20;
    let mut work = std::pin::pin!(work.fuse());
    for _ in 0..STEPS {
        select_biased! {
            result = work => return Some(result),
            () = sleep(limit / STEPS).fuse() => {}
        }
    }
    None
}

/// Times one step of a request.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    /// When the step began.
    pub started_at: Instant,
    mark: u64,
}

impl Stopwatch {
    /// Begins a step.
    pub fn start() -> Self {
        Self { started_at: now(), mark: monotonic_clock::now() }
    }

    /// The time since the start.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(monotonic_clock::now().saturating_sub(self.mark))
    }

    /// The same in whole milliseconds.
    pub fn elapsed_ms(&self) -> u32 {
        u32::try_from(self.elapsed().as_millis()).unwrap_or(u32::MAX)
    }

    /// The span from the start until now.
    pub fn span(&self, name: &str, attributes: Vec<(String, String)>) -> Span {
        Span { name: name.to_owned(), started_at: self.started_at, duration_ms: self.elapsed_ms(), attributes }
    }
}

/// Named values for a span or a log line.
#[macro_export]
macro_rules! fields {
    ($($name:ident = $value:expr),* $(,)?) => {
        vec![$((stringify!($name).to_owned(), $value.to_string())),*]
    };
}

/// What `load` gave the first time that it succeeded in this instance.
pub async fn once<T, E>(cell: &'static OnceLock<T>, load: impl Future<Output = Result<T, E>>) -> Result<&'static T, E> {
    match cell.get() {
        Some(loaded) => Ok(loaded),
        None => load.await.map(|loaded| cell.get_or_init(|| loaded)),
    }
}
