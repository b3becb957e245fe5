//! A circuit breaker for each provider. Its state is a record, because an instance lasts only a
//! moment.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whorl_keyspace::{Condition, Record, Records};
use whorl_types::Result;
use whorl_types::common::Instant;
use whorl_types::routing::{Circuit, Sign};
use whorl_types::settings::Breaker;

/// How often a report is made again because another came between its read and its write.
const TRIES: usize = 4;

/// Fewer tenants that fail in a row may all have sent something that the provider chokes on.
const FEWEST_TENANTS: u32 = 3;

/// Only a provider that has failed, or asked for a rest, has one.
#[derive(Clone, Default, Deserialize, Serialize)]
struct State {
    #[serde(flatten)]
    shared: Health,
    /// What a tenant's own requests may have caused, and so holds for it alone.
    #[serde(default)]
    tenants: BTreeMap<String, Health>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Health {
    failures: u32,
    open_until: Instant,
    rest_until: Instant,
}

impl State {
    fn of(&mut self, tenant: Option<&str>) -> &mut Health {
        match tenant {
            Some(tenant) => self.tenants.entry(tenant.to_owned()).or_default(),
            None => &mut self.shared,
        }
    }

    fn count_failure(&mut self, tenant: Option<&str>, breaker: Breaker, now: Instant) {
        let open_until = now.saturating_add_unsigned(breaker.cooldown_ms);
        let health = self.of(tenant);
        *health = Health {
            failures: health.failures.saturating_add(1),
            open_until,
            ..*health
        };

        // With so many tenants failing, and no success between, it is the provider after all.
        let failing = self
            .tenants
            .values()
            .filter(|health| health.failures > 0)
            .count();
        let is_outage = failing >= breaker.failures.max(FEWEST_TENANTS) as usize;
        if is_outage || self.shared.failures >= breaker.failures {
            self.shared = Health {
                failures: self.shared.failures.max(breaker.failures),
                open_until,
                ..self.shared
            };
            self.tenants.clear();
        }
    }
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
        let state = bytes
            .as_ref()
            .and_then(|bytes| serde_json::from_slice(bytes).ok())
            .unwrap_or_default();
        Ok(Self { path, bytes, state })
    }

    async fn replace(self, records: &dyn Records, mut state: State, now: Instant) -> Result<bool> {
        state
            .tenants
            .retain(|_, health| health.failures > 0 || health.rest_until > now);
        let value = serde_json::to_vec(&state).unwrap_or_default();
        let record = Record {
            path: self.path,
            value,
            ..Record::default()
        };
        records
            .put(record, Condition::unchanged(self.bytes), now)
            .await
    }
}

/// Whether a tenant may call a provider. Once a cooldown has passed, exactly one caller is let
/// through as a probe.
pub async fn ask(
    records: &dyn Records,
    provider: &str,
    tenant: &str,
    breaker: Breaker,
    now: Instant,
) -> Result<Circuit> {
    let stored = Stored::read(records, provider, now).await?;
    if stored.bytes.is_none() {
        return Ok(Circuit::Healthy);
    }
    let mut state = stored.state.clone();
    let rest_until = state
        .shared
        .rest_until
        .max(state.of(Some(tenant)).rest_until);
    if rest_until > now {
        return Ok(Circuit::Resting(rest_until));
    }

    let health = state.of(Some(tenant).filter(|_| stored.state.shared.failures < breaker.failures));
    if health.failures < breaker.failures {
        return Ok(Circuit::Doubtful);
    } else if health.open_until > now {
        return Ok(Circuit::Open(health.open_until));
    }
    // Whoever starts the next cooldown is the probe, so a probe that dies blocks nobody for longer.
    let open_until = now.saturating_add_unsigned(breaker.cooldown_ms);
    health.open_until = open_until;
    let is_probe = stored.replace(records, state, now).await?;
    Ok(if is_probe {
        Circuit::Doubtful
    } else {
        Circuit::Open(open_until)
    })
}

/// Records a sign, and opens the circuit at the breaker's count of failures. With a `tenant`, a
/// failure or a rest holds for that tenant alone. A success holds for all.
pub async fn report(
    records: &dyn Records,
    provider: &str,
    tenant: Option<&str>,
    sign: Sign,
    breaker: Breaker,
    now: Instant,
) -> Result<()> {
    for _ in 0..TRIES {
        let stored = Stored::read(records, provider, now).await?;
        let mut state = stored.state.clone();
        match sign {
            Sign::Success if state.shared.rest_until > now => break,
            Sign::Success
                if state
                    .tenants
                    .values()
                    .all(|health| health.rest_until <= now) =>
            {
                return records.remove(&stored.path).await.map(drop);
            }
            Sign::Success => {
                state.shared = Health::default();
                state
                    .tenants
                    .values_mut()
                    .for_each(|health| health.failures = 0);
            }
            Sign::Failure => state.count_failure(tenant, breaker, now),
            Sign::RestUntil(rest_until) => state.of(tenant).rest_until = rest_until,
        }
        if stored.replace(records, state, now).await? {
            break;
        }
    }
    Ok(())
}
