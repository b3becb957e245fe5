//! Limits on rate and concurrency in SQLite or Postgres. The key-value store has no expiry, and
//! would keep a dead request's slot for ever.

use whorl_tenancy::limiter::{Decision, LEASE_MS, Limit, MINUTE_US, Refusal};
use whorl_types::Result;
use whorl_types::common::Instant;

use super::database::Database;
use crate::row::{Row, params};

enum Token {
    Taken { backlog_us: u64 },
    Lacking { wait_ms: u64 },
}

pub async fn enter(
    database: Database<'_>,
    limits: &[Limit],
    holder: &str,
    now: Instant,
) -> Result<Decision> {
    let mut backlogs = Vec::new();
    for (at, limit) in limits.iter().enumerate() {
        let wait_ms = match take_token(database, limit, now * 1000).await? {
            Token::Taken { backlog_us } => {
                backlogs.push(backlog_us);
                if take_slot(database, limit, holder, now).await? {
                    continue;
                }
                None
            }
            Token::Lacking { wait_ms } => Some(wait_ms),
        };
        for entered in limits.iter().take(backlogs.len()) {
            give_back(database, entered, holder).await?;
        }
        return Ok(Err(Refusal { at, wait_ms }));
    }
    Ok(Ok(backlogs))
}

async fn take_token(database: Database<'_>, limit: &Limit, now_us: i64) -> Result<Token> {
    let Some(cost) = limit.cost_us() else {
        return Ok(Token::Taken { backlog_us: 0 });
    };
    take(
        database,
        &limit.name,
        now_us + MINUTE_US - cost,
        cost,
        now_us,
    )
    .await
}

/// Returns the wait if the bucket lacks `needed_us`. Without that, it is changed whatever it holds.
pub async fn draw(
    database: Database<'_>,
    bucket: &str,
    needed_us: Option<i64>,
    change_us: i64,
    now: Instant,
) -> Result<Option<u64>> {
    let now_us = now * 1000;
    let latest = needed_us.map_or(i64::MAX, |needed| now_us + MINUTE_US - needed);
    Ok(
        match take(database, bucket, latest, change_us, now_us).await? {
            Token::Taken { .. } => None,
            Token::Lacking { wait_ms } => Some(wait_ms),
        },
    )
}

/// Moves the time at which a bucket is full on by `cost`, unless that is past `latest` already.
async fn take(
    database: Database<'_>,
    bucket: &str,
    latest: i64,
    cost: i64,
    now_us: i64,
) -> Result<Token> {
    let take = "INSERT INTO buckets VALUES (?1, ?2) ON CONFLICT (gate) DO UPDATE
                SET full_at = CASE WHEN buckets.full_at + ?3 > ?2
                                   THEN buckets.full_at + ?3 ELSE ?2 END
                WHERE buckets.full_at <= ?4 RETURNING full_at";
    let taken = database
        .first(
            take,
            params![bucket, (now_us + cost), cost, latest],
            Row::take::<i64>,
        )
        .await?;
    if let Some(full_at) = taken {
        return Ok(Token::Taken {
            backlog_us: full_at.abs_diff(now_us),
        });
    }

    let full_at = database
        .first(
            "SELECT full_at FROM buckets WHERE gate = ?1",
            params![bucket],
            Row::take,
        )
        .await?;
    Ok(Token::Lacking {
        wait_ms: full_at
            .unwrap_or(latest)
            .max(latest)
            .abs_diff(latest)
            .div_ceil(1000),
    })
}

async fn take_slot(
    database: Database<'_>,
    limit: &Limit,
    holder: &str,
    now: Instant,
) -> Result<bool> {
    let Some(most) = limit.pace.concurrent_requests else {
        return Ok(true);
    };
    let held = "(SELECT count(*) FROM slots WHERE gate = ?1 AND lapses_at > ?2)";
    let take = format!("INSERT INTO slots SELECT ?1, ?4, ?5 WHERE {held} < ?3 RETURNING 1");
    if database
        .count(
            &take,
            params![limit.name, now, most, holder, (now + LEASE_MS)],
        )
        .await?
        == 0
    {
        return Ok(false);
    }
    // On Postgres, racers do not see each other's rows until they count again.
    let fits = format!("SELECT 1 WHERE {held} <= ?3");
    Ok(database
        .count(&fits, params![limit.name, now, most])
        .await?
        > 0)
}

async fn give_back(database: Database<'_>, limit: &Limit, holder: &str) -> Result<()> {
    if let Some(cost) = limit.cost_us() {
        database
            .run(
                "UPDATE buckets SET full_at = full_at - ?2 WHERE gate = ?1",
                params![limit.name, cost],
            )
            .await?;
    }
    if limit.pace.concurrent_requests.is_some() {
        release(database, std::slice::from_ref(&limit.name), holder).await?;
    }
    Ok(())
}

pub async fn extend(
    database: Database<'_>,
    limits: &[String],
    holder: &str,
    now: Instant,
) -> Result<()> {
    let keep = "INSERT INTO slots VALUES (?1, ?2, ?3)
                ON CONFLICT (gate, holder) DO UPDATE SET lapses_at = ?3";
    for limit in limits {
        database
            .run(keep, params![limit, holder, (now + LEASE_MS)])
            .await?;
    }
    Ok(())
}

pub async fn release(database: Database<'_>, limits: &[String], holder: &str) -> Result<()> {
    for limit in limits {
        database
            .run(
                "DELETE FROM slots WHERE gate = ?1 AND holder = ?2",
                params![limit, holder],
            )
            .await?;
    }
    Ok(())
}

/// A full bucket is the same as none.
pub async fn sweep(database: Database<'_>, now: Instant) -> Result<()> {
    database
        .run(
            "DELETE FROM buckets WHERE full_at <= ?1",
            params![now * 1000],
        )
        .await?;
    database
        .run("DELETE FROM slots WHERE lapses_at <= ?1", params![now])
        .await
}

#[cfg(test)]
mod tests {
    use whorl_types::common::Pace;

    use super::*;
    use crate::testing::{Now, database};

    fn limit(
        name: &str,
        requests_per_minute: Option<u32>,
        concurrent_requests: Option<u32>,
    ) -> Limit {
        Limit {
            name: name.into(),
            pace: Pace {
                tokens_per_minute: None,
                requests_per_minute,
                concurrent_requests,
            },
        }
    }

    #[test]
    fn a_bucket_refills_evenly_and_a_slow_clock_gains_nothing() {
        let database = Database::Sqlite(&database());
        let wait = |now| {
            let decision = enter(database, &[limit("a", Some(2), None)], "h", now)
                .now()
                .unwrap();
            decision.err().map(|refusal| refusal.wait_ms.unwrap())
        };
        assert_eq!(
            [100_000, 100_000, 100_000, 90_000].map(wait),
            [None, None, Some(30_000), Some(40_000)]
        );
        assert_eq!(
            [129_999, 130_000, 130_000].map(wait),
            [Some(1), None, Some(30_000)]
        );
    }

    #[test]
    fn a_refusal_takes_nothing_and_a_slot_lapses_unless_it_is_extended() {
        let database = Database::Sqlite(&database());
        let limits = [
            limit("key", Some(2), Some(2)),
            limit("tenant", None, Some(1)),
        ];
        let reached = |(holder, now)| {
            enter(database, &limits, holder, now)
                .now()
                .unwrap()
                .err()
                .map(|it| it.at)
        };
        assert_eq!(
            [("a", 0), ("b", 1), ("c", 2)].map(reached),
            [None, Some(1), Some(1)]
        );

        extend(database, &["tenant".into()], "a", 50).now().unwrap();
        let later = [
            ("d", LEASE_MS + 49),
            ("e", LEASE_MS + 50),
            ("f", LEASE_MS + 51),
        ];
        assert_eq!(later.map(reached), [Some(1), None, Some(0)]);
    }
}
