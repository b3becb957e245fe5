//! A circuit breaker for each provider. It lives here because an instance lasts only a moment.

use serde::{Deserialize, Serialize};
use whorl_types::common::Instant;
use whorl_types::settings::Breaker;

use crate::Result;
use crate::bindings::exports::whorl::store::circuits::{Circuit, Sign};
use crate::records::{Condition, Record, Records};

/// How often a report is made again because another came between its read and its write.
const TRIES: usize = 4;

/// Only a provider that has failed, or asked for a rest, has one.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct State {
    failures: u32,
    open_until: Instant,
    rest_until: Instant,
}

struct Stored {
    path: String,
    bytes: Option<Vec<u8>>,
    state: State,
}

impl Stored {
    async fn read(records: &dyn Records, provider: &str, now: Instant) -> Result<Self> {
        let path = format!("/circuits/{}", provider.escape_default());
        let bytes = records.one(&path, now).await?;
        let state = bytes.as_ref().and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default();
        Ok(Self { path, bytes, state })
    }

    async fn replace(self, records: &dyn Records, state: State, now: Instant) -> Result<bool> {
        let record = Record {
            path: self.path,
            alias: None,
            expires_at: None,
            value: serde_json::to_vec(&state).unwrap_or_default(),
        };
        records.put(record, Condition::unchanged(self.bytes), now).await
    }
}

pub async fn ask(records: &dyn Records, provider: &str, breaker: Breaker, now: Instant) -> Result<Circuit> {
    let stored = Stored::read(records, provider, now).await?;
    let state = stored.state;
    if stored.bytes.is_none() {
        return Ok(Circuit::Healthy);
    } else if state.rest_until > now {
        return Ok(Circuit::Resting(state.rest_until));
    } else if state.failures < breaker.failures {
        return Ok(Circuit::Doubtful);
    } else if state.open_until > now {
        return Ok(Circuit::Open(state.open_until));
    }
    // Whoever starts the next cooldown is the probe, so a probe that dies blocks nobody for longer.
    let open_until = now.saturating_add_unsigned(breaker.cooldown_ms);
    let is_probe = stored.replace(records, State { open_until, ..state }, now).await?;
    Ok(if is_probe { Circuit::Doubtful } else { Circuit::Open(open_until) })
}

pub async fn report(records: &dyn Records, provider: &str, sign: Sign, breaker: Breaker, now: Instant) -> Result<()> {
    for _ in 0..TRIES {
        let stored = Stored::read(records, provider, now).await?;
        let state = match sign {
            Sign::Success if stored.state.rest_until > now => break,
            Sign::Success => return records.remove(&stored.path).await.map(drop),
            Sign::Failure => State {
                failures: stored.state.failures.saturating_add(1),
                open_until: now.saturating_add_unsigned(breaker.cooldown_ms),
                ..stored.state
            },
            Sign::RestUntil(rest_until) => State { rest_until, ..stored.state },
        };
        if stored.replace(records, state, now).await? {
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::Database;
    use crate::testing::{Now, database};

    const BREAKER: Breaker = Breaker { failures: 2, cooldown_ms: 1000 };

    #[test]
    fn a_circuit_opens_lets_one_probe_through_and_closes_on_its_success() {
        let sql = Database::Sqlite(&database());
        let (ask, report) = (
            |now| ask(&sql, "p", BREAKER, now).now().unwrap(),
            |sign, now| report(&sql, "p", sign, BREAKER, now).now().unwrap(),
        );
        report(Sign::Failure, 0);
        assert_eq!(ask(1), Circuit::Doubtful);
        report(Sign::Failure, 10);
        assert_eq!([ask(1009), ask(1010), ask(1011)], [Circuit::Open(1010), Circuit::Doubtful, Circuit::Open(2010)]);
        report(Sign::Success, 1020);
        assert_eq!(ask(1021), Circuit::Healthy);
    }

    #[test]
    fn a_rest_lasts_as_long_as_the_provider_asked() {
        let sql = Database::Sqlite(&database());
        report(&sql, "p", Sign::RestUntil(5000), BREAKER, 0).now().unwrap();
        report(&sql, "p", Sign::Success, BREAKER, 1).now().unwrap();
        assert_eq!(
            [4999, 5000].map(|now| ask(&sql, "p", BREAKER, now).now().unwrap()),
            [Circuit::Resting(5000), Circuit::Doubtful]
        );
    }
}
