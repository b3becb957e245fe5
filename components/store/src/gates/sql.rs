//! Gates in SQLite or Postgres. The key-value store would keep a dead request's slot for ever.

use whorl_types::common::Instant;

use super::{Decision, MINUTE_US};
use crate::Result;
use crate::bindings::exports::whorl::store::gates::{Gate, Refusal};
use crate::database::Database;
use crate::sql::{Row, params};

pub async fn enter(
    database: Database<'_>,
    gates: &[Gate],
    holder: &str,
    lease_ms: u32,
    now: Instant,
) -> Result<Decision> {
    let mut backlogs = Vec::new();
    for (gate, number) in gates.iter().zip(0..) {
        let wait_ms = match take_token(database, gate, now * 1000).await? {
            Ok(backlog) => {
                backlogs.push(backlog);
                if take_slot(database, gate, holder, now + i64::from(lease_ms), now).await? {
                    continue;
                }
                None
            }
            Err(wait_ms) => Some(wait_ms),
        };
        give_back(database, gates.get(..backlogs.len()).unwrap_or_default(), holder).await?;
        return Ok(Err(Refusal { gate: number, wait_ms }));
    }
    Ok(Ok(backlogs))
}

/// The bucket's backlog in microseconds, or else the wait in milliseconds.
async fn take_token(database: Database<'_>, gate: &Gate, now_us: i64) -> Result<Result<u64, u64>> {
    let Some(cost) = gate.cost_us() else { return Ok(Ok(0)) };
    let latest = now_us + MINUTE_US - cost;
    let take = "INSERT INTO buckets VALUES (?1, ?2) ON CONFLICT (gate) DO UPDATE
                SET full_at = CASE WHEN buckets.full_at + ?3 > ?2 THEN buckets.full_at + ?3 ELSE ?2 END
                WHERE buckets.full_at <= ?4 RETURNING full_at";
    let taken = database.first(take, params![gate.name, (now_us + cost), cost, latest], Row::take::<i64>).await?;
    if let Some(full_at) = taken {
        return Ok(Ok(full_at.abs_diff(now_us)));
    }
    let full_at = database.first("SELECT full_at FROM buckets WHERE gate = ?1", params![gate.name], Row::take).await?;
    Ok(Err(full_at.unwrap_or(latest).max(latest).abs_diff(latest).div_ceil(1000)))
}

async fn take_slot(
    database: Database<'_>,
    gate: &Gate,
    holder: &str,
    lapses_at: Instant,
    now: Instant,
) -> Result<bool> {
    let Some(most) = gate.pace.concurrent_requests else { return Ok(true) };
    let held = "(SELECT count(*) FROM slots WHERE gate = ?1 AND lapses_at > ?2)";
    let take = format!("INSERT INTO slots SELECT ?1, ?4, ?5 WHERE {held} < ?3 RETURNING 1");
    // On Postgres, racers do not see each other's rows until they count again.
    Ok(database.count(&take, params![gate.name, now, most, holder, lapses_at]).await? > 0
        && database.count(&format!("SELECT 1 WHERE {held} <= ?3"), params![gate.name, now, most]).await? > 0)
}

async fn give_back(database: Database<'_>, gates: &[Gate], holder: &str) -> Result<()> {
    for gate in gates {
        if let Some(cost) = gate.cost_us() {
            database.run("UPDATE buckets SET full_at = full_at - ?2 WHERE gate = ?1", params![gate.name, cost]).await?;
        }
        if gate.pace.concurrent_requests.is_some() {
            renew(database, std::slice::from_ref(&gate.name), holder, 0, 0).await?;
        }
    }
    Ok(())
}

pub async fn renew(database: Database<'_>, gates: &[String], holder: &str, lease_ms: u32, now: Instant) -> Result<()> {
    for gate in gates {
        if lease_ms == 0 {
            database.run("DELETE FROM slots WHERE gate = ?1 AND holder = ?2", params![gate, holder]).await?;
        } else {
            let keep = "INSERT INTO slots VALUES (?1, ?2, ?3) ON CONFLICT (gate, holder) DO UPDATE SET lapses_at = ?3";
            database.run(keep, params![gate, holder, (now + i64::from(lease_ms))]).await?;
        }
    }
    Ok(())
}

/// A full bucket is the same as none.
pub async fn sweep(database: Database<'_>, now: Instant) -> Result<()> {
    database.run("DELETE FROM buckets WHERE full_at <= ?1", params![now * 1000]).await?;
    database.run("DELETE FROM slots WHERE lapses_at <= ?1", params![now]).await
}

#[cfg(test)]
mod tests {
    use whorl_types::common::Pace;

    use super::*;
    use crate::testing::{Now, database};

    fn gate(name: &str, requests_per_minute: Option<u32>, concurrent_requests: Option<u32>) -> Gate {
        Gate { name: name.into(), pace: Pace { requests_per_minute, concurrent_requests } }
    }

    #[test]
    fn a_bucket_refills_evenly_and_a_slow_clock_gains_nothing() {
        let database = Database::Sqlite(&database());
        let wait = |now| {
            enter(database, &[gate("a", Some(2), None)], "h", 1, now).now().unwrap().err().map(|it| it.wait_ms.unwrap())
        };
        assert_eq!([100_000, 100_000, 100_000, 90_000].map(wait), [None, None, Some(30_000), Some(40_000)]);
        assert_eq!([129_999, 130_000, 130_000].map(wait), [Some(1), None, Some(30_000)]);
    }

    #[test]
    fn a_refusal_takes_nothing_and_a_slot_lapses_unless_it_is_renewed() {
        let database = Database::Sqlite(&database());
        let gates = [gate("key", Some(2), Some(2)), gate("tenant", None, Some(1))];
        let shut = |(holder, now)| enter(database, &gates, holder, 100, now).now().unwrap().err().map(|it| it.gate);
        assert_eq!([("a", 0), ("b", 1), ("c", 2)].map(shut), [None, Some(1), Some(1)]);
        renew(database, &["tenant".into()], "a", 100, 50).now().unwrap();
        assert_eq!([("d", 149), ("e", 150), ("f", 300)].map(shut), [Some(1), None, Some(0)]);
    }
}
