//! A circuit breaker for each provider. It lives here because an instance lasts only a moment.

use whorl_types::common::Instant;
use whorl_types::settings::Breaker;

use crate::Result;
use crate::bindings::exports::whorl::store::circuits::{Circuit, Sign};
use crate::sql::{Sql, params};

pub fn ask(sql: &dyn Sql, provider: &str, breaker: Breaker, now: Instant) -> Result<Circuit> {
    let state = sql.first(
        "SELECT failures, open_until, rest_until FROM circuits WHERE provider = ?",
        params![provider],
        |row| Ok((row.take::<u32>()?, row.take::<Instant>()?, row.take::<Instant>()?)),
    )?;
    let Some((failures, open_until, rest_until)) = state else { return Ok(Circuit::Healthy) };
    if rest_until > now {
        return Ok(Circuit::Resting(rest_until));
    } else if failures < breaker.failures {
        return Ok(Circuit::Doubtful);
    } else if open_until > now {
        return Ok(Circuit::Open(open_until));
    }
    // Whoever starts the next cooldown is the probe, so a probe that dies blocks nobody for longer.
    let next = now.saturating_add_unsigned(breaker.cooldown_ms);
    let claim = "UPDATE circuits SET open_until = ? WHERE provider = ? AND open_until <= ? RETURNING 1";
    Ok(if sql.any(claim, params![next, provider, now])? { Circuit::Doubtful } else { Circuit::Open(next) })
}

pub fn report(sql: &dyn Sql, provider: &str, sign: Sign, breaker: Breaker, now: Instant) -> Result<()> {
    match sign {
        Sign::Success => sql.run("DELETE FROM circuits WHERE provider = ? AND rest_until <= ?", params![provider, now]),
        Sign::Failure => sql.run(
            "INSERT INTO circuits VALUES (?, 1, ?, 0)
             ON CONFLICT DO UPDATE SET failures = failures + 1, open_until = excluded.open_until",
            params![provider, now.saturating_add_unsigned(breaker.cooldown_ms)],
        ),
        Sign::RestUntil(until) => sql.run(
            "INSERT INTO circuits VALUES (?, 0, 0, ?) ON CONFLICT DO UPDATE SET rest_until = excluded.rest_until",
            params![provider, until],
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::database;

    const BREAKER: Breaker = Breaker { failures: 2, cooldown_ms: 1000 };

    #[test]
    fn a_circuit_opens_lets_one_probe_through_and_closes_on_its_success() {
        let sql = database();
        let (ask, report) =
            (|now| ask(&sql, "p", BREAKER, now).unwrap(), |sign, now| report(&sql, "p", sign, BREAKER, now).unwrap());
        report(Sign::Failure, 0);
        assert_eq!(ask(1), Circuit::Doubtful);
        report(Sign::Failure, 10);
        assert_eq!([ask(1009), ask(1010), ask(1011)], [Circuit::Open(1010), Circuit::Doubtful, Circuit::Open(2010)]);
        report(Sign::Success, 1020);
        assert_eq!(ask(1021), Circuit::Healthy);
    }

    #[test]
    fn a_rest_lasts_as_long_as_the_provider_asked() {
        let sql = database();
        report(&sql, "p", Sign::RestUntil(5000), BREAKER, 0).unwrap();
        report(&sql, "p", Sign::Success, BREAKER, 1).unwrap();
        assert_eq!(
            [4999, 5000].map(|now| ask(&sql, "p", BREAKER, now).unwrap()),
            [Circuit::Resting(5000), Circuit::Doubtful]
        );
    }
}
