//! The budget: reservations in key-value counters, and a usage row for each provider call.
//!
//! Only a cap that is set has a counter. What a tenant spends while a period has no cap is summed
//! as `uncounted`, so a cap that is set later starts from the right figure without a race to seed it.

use whorl_types::Error;
use whorl_types::common::{BudgetRefusal, Caller, Instant, Period};

use crate::Result;
use crate::bindings::exports::whorl::store::ledger::{Charge, Reservation};
use crate::bindings::exports::whorl::store::reports::Spend;
use crate::calendar::Window;
use crate::counters::{self, Counters, Take};
use crate::sql::{Sql, params};

pub struct Ledger<'a> {
    pub sql: &'a dyn Sql,
    pub counters: &'a dyn Counters,
}

impl Ledger<'_> {
    pub fn reserve(&self, caller: &Caller, tokens: u64, now: Instant) -> Result<Reservation> {
        let mut reservation = Reservation { tokens, made_at: now, counted_in: Vec::new() };
        // The month first: when both caps are spent, its reset is the one that matters.
        for period in [Period::Month, Period::Day] {
            let Some(cap) = caller.limits.tokens(period) else { continue };
            if let Err(error) = self.take(&caller.tenant, period, cap, &reservation) {
                self.adjust(&caller.tenant, &reservation, -signed(tokens))?;
                return Err(error);
            }
            reservation.counted_in.push(period);
        }
        Ok(reservation)
    }

    fn take(&self, tenant: &str, period: Period, cap: u64, reservation: &Reservation) -> Result<()> {
        let window = Window::containing(reservation.made_at, period)?;
        let needed = reservation.tokens;
        let refusal =
            |used| Error::BudgetExceeded(BudgetRefusal { period, resets_at: window.resets_at, cap, used, needed });

        // What the rows already rule out never touches the counter, where it could crowd out a call that fits.
        let settled = totals(self.sql, tenant, period, &window)?;
        if settled.tokens.saturating_add(needed) > cap {
            return Err(refusal(settled.tokens));
        }
        let room = signed(cap.saturating_sub(settled.uncounted));
        match counters::take(self.counters, &counter_key(tenant, period, &window), signed(needed), room)? {
            Take::Taken => Ok(()),
            Take::Refused(counted) => Err(refusal(settled.uncounted.saturating_add_signed(counted).min(cap))),
        }
    }

    /// Counters rise before the row is written and fall after it, so a crash in between overcounts.
    pub fn settle(&self, caller: &Caller, reservation: &Reservation, charge: &Charge) -> Result<()> {
        let correction = signed(charge.usage.tokens.total()) - signed(reservation.tokens);
        let raised = self.adjust(&caller.tenant, reservation, correction.max(0));
        self.record(caller, reservation, charge)?;
        raised.and(self.adjust(&caller.tenant, reservation, correction.min(0)))
    }

    fn adjust(&self, tenant: &str, reservation: &Reservation, delta: i64) -> Result<()> {
        if delta != 0 {
            for &period in &reservation.counted_in {
                let window = Window::containing(reservation.made_at, period)?;
                self.counters.add(&counter_key(tenant, period, &window), delta)?;
            }
        }
        Ok(())
    }

    fn record(&self, caller: &Caller, reservation: &Reservation, charge: &Charge) -> Result<()> {
        let tokens = charge.usage.tokens;
        self.sql.run(
            "INSERT INTO usage (tenant, project, key_id, trace_id, model, provider, outcome, at, day, input_tokens,
                cache_read_tokens, cache_write_tokens, output_tokens, cost, estimated, counted_in_day, counted_in_month)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                caller.tenant,
                caller.project,
                caller.key_id,
                caller.trace_id,
                charge.model,
                charge.provider,
                charge.outcome,
                reservation.made_at,
                Window::containing(reservation.made_at, Period::Day)?.first_day.to_string(),
                tokens.input,
                tokens.cache_read,
                tokens.cache_write,
                tokens.output,
                charge.usage.cost,
                charge.usage.estimated,
                reservation.counted_in.contains(&Period::Day),
                reservation.counted_in.contains(&Period::Month),
            ],
        )
    }
}

pub fn spent(sql: &dyn Sql, tenant: &str, period: Period, now: Instant) -> Result<Spend> {
    let window = Window::containing(now, period)?;
    let Totals { tokens, cost, .. } = totals(sql, tenant, period, &window)?;
    Ok(Spend { tokens, cost, resets_at: window.resets_at })
}

struct Totals {
    tokens: u64,
    cost: u64,
    /// The part of `tokens` that the period's counter does not hold.
    uncounted: u64,
}

fn totals(sql: &dyn Sql, tenant: &str, period: Period, window: &Window) -> Result<Totals> {
    sql.one(
        "SELECT coalesce(sum(tokens), 0), coalesce(sum(cost), 0),
                coalesce(sum(iif(?, uncounted_in_day, uncounted_in_month)), 0)
         FROM usage_days WHERE tenant = ? AND day BETWEEN ? AND ?",
        params![(period == Period::Day), tenant, window.first_day.to_string(), window.last_day.to_string()],
        |row| Ok(Totals { tokens: row.take()?, cost: row.take()?, uncounted: row.take()? }),
    )
}

/// `v1` is the version of the stored format. A tenant id holds no slash.
fn counter_key(tenant: &str, period: Period, window: &Window) -> String {
    format!("whorl/v1/tokens/{tenant}/{}/{}", period.name(), window.first_day)
}

fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests;
