//! Limits on rate and concurrency.
//!
//! A bucket holds a minute's requests, and is stored as the time at which it will be full. Each request
//! moves that time on, and nothing moves it back, so a slow clock is only stricter.

mod redis;
pub mod sql;

use whorl_types::common::Instant;

use crate::Result;
use crate::backends::Backends;
use crate::bindings::exports::whorl::store::gates::{Gate, Passage, Refusal, Ticket};

const MINUTE_US: i64 = 60_000_000;

/// How many microseconds each bucket needs to fill up, or the first gate that is shut.
type Decision = Result<Vec<u64>, Refusal>;

impl Gate {
    /// The time that one request takes to come back.
    fn cost_us(&self) -> Option<i64> {
        self.pace.requests_per_minute.map(|rate| MINUTE_US / i64::from(rate.max(1)))
    }
}

/// When Redis fails, this node counts alone.
pub async fn enter(
    backends: &Backends,
    gates: &[Gate],
    holder: String,
    lease_ms: u32,
    now: Instant,
) -> Result<Passage> {
    let shared = match backends.redis {
        Some(server) => redis::enter(server, gates, &holder, lease_ms).await.ok(),
        None => None,
    };
    let is_local = shared.is_none();
    let decision = match shared {
        Some(decision) => decision,
        None => sql::enter(backends.nearby, gates, &holder, lease_ms, now).await?,
    };
    let held = gates.iter().filter(|gate| gate.pace.concurrent_requests.is_some()).map(|gate| gate.name.clone());
    let ticket = Ticket { holder, gates: held.collect(), is_local };
    Ok(decision.map_or_else(Passage::Refused, |backlogs| Passage::Admitted((ticket, backlogs))))
}

pub async fn renew(backends: &Backends, ticket: &Ticket, lease_ms: u32, now: Instant) -> Result<()> {
    match backends.redis.filter(|_| !ticket.is_local) {
        Some(server) => redis::renew(server, ticket, lease_ms).await,
        None => sql::renew(backends.nearby, &ticket.gates, &ticket.holder, lease_ms, now).await,
    }
}
