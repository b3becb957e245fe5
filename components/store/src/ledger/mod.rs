//! The budget: reservations in key-value counters, and a usage row for each provider call.
//!
//! Only a cap that is set has a counter. What is spent while there is none is summed apart, so a cap
//! that is set later starts from the right figure without a race to seed it.
//!
//! Counters rise before a row is written and fall after it. A crash in between can therefore only
//! leave a counter too high, until its period ends.

pub mod account;
#[cfg(test)]
mod tests;

use account::{Meter, Payer};
use whorl_types::Error;
use whorl_types::common::{Amount, BudgetRefusal, Caller, Cap, Usage};

use crate::bindings::exports::whorl::store::ledger::{Claim, Reservation};
use crate::counters::{self, Counters, Take};
use crate::sql::{Row, Sql, params};
use crate::{Result, users};

pub struct Ledger<'a> {
    pub sql: &'a dyn Sql,
    pub counters: &'a dyn Counters,
}

/// A cap that the settled rows leave room under.
struct Check {
    cap: Cap,
    meter: Meter,
    needed: u64,
    settled: u64,
    uncounted: u64,
}

impl Ledger<'_> {
    pub fn reserve(&self, caller: &Caller, claim: Claim) -> Result<Reservation> {
        let pseudonym =
            caller.user.as_ref().map(|user| users::pseudonym(self.sql, &caller.tenant, user)).transpose()?;
        let payer = Payer::of(caller, pseudonym);
        let checks = self.check_rows(caller, &payer, claim.bound)?;
        let mut counters = 0;
        let held = checks
            .iter()
            .try_for_each(|check| self.take(caller, &payer, check, &claim).map(|()| counters |= check.meter.bit()))
            .and_then(|()| self.record_claim(caller, &payer, &claim, counters));
        match held {
            Ok(id) => Ok(Reservation { id, claim, pseudonym: payer.pseudonym, counters }),
            Err(error) => self.adjust(&payer, counters, |meter| -signed(claim.bound.of(meter.unit))).and(Err(error)),
        }
    }

    /// What the rows rule out never touches a counter, where it could crowd out a call that fits.
    fn check_rows(&self, caller: &Caller, payer: &Payer, bound: Amount) -> Result<Vec<Check>> {
        // A free model works even where a cap in USD is spent.
        let caps = caller.active_caps().filter(|cap| bound.of(cap.unit) > 0);
        caps.map(|&cap| {
            let sums = payer.settled(self.sql, cap.scope, cap.period)?;
            let meter = Meter { scope: cap.scope, period: cap.period, unit: cap.unit };
            let check = Check {
                cap,
                meter,
                needed: bound.of(cap.unit),
                settled: sums.total.of(cap.unit),
                uncounted: sums.uncounted.of(cap.unit),
            };
            if check.fits_beside(0) { Ok(check) } else { Err(check.refusal(caller, check.settled, false)) }
        })
        .collect()
    }

    fn take(&self, caller: &Caller, payer: &Payer, check: &Check, claim: &Claim) -> Result<()> {
        let room = signed(check.cap.limit.saturating_sub(check.uncounted));
        let Take::Refused(counted) =
            counters::take(self.counters, &payer.counter(check.meter), signed(check.needed), room)?
        else {
            return Ok(());
        };
        let lost = payer.reserved(self.sql, check.cap.scope, check.cap.period, claim.made_at)?.of(check.cap.unit);
        let used = check.uncounted.saturating_add_signed(counted).min(check.cap.limit);
        Err(check.refusal(caller, used, check.fits_beside(lost)))
    }

    fn record_claim(&self, caller: &Caller, payer: &Payer, claim: &Claim, counters: u32) -> Result<u64> {
        self.sql.one(
            "INSERT INTO reservations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            &[
                origin(caller, payer, claim).as_slice(),
                params![counters, claim.bound.tokens, claim.bound.cost, claim.deadline],
            ]
            .concat(),
            Row::take,
        )
    }

    pub fn settle(&self, caller: &Caller, reservation: &Reservation, usage: Usage, outcome: &str) -> Result<()> {
        let Reservation { id, claim, counters, .. } = reservation;
        let (payer, tokens) = (Payer::of(caller, reservation.pseudonym.clone()), usage.tokens);
        let (used, bound) =
            (|meter: Meter| signed(usage.amount().of(meter.unit)), |meter: Meter| signed(claim.bound.of(meter.unit)));
        let raised = self.adjust(&payer, *counters, |meter| (used(meter) - bound(meter)).max(0));
        let details = params![
            counters,
            tokens.input,
            tokens.cache_read,
            tokens.cache_write,
            tokens.output,
            usage.cost,
            usage.estimated,
            outcome,
            id
        ];
        let was_held: bool = self.sql.one(
            "INSERT INTO usage VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT id FROM reservations WHERE id = ?))
             RETURNING reservation IS NOT NULL",
            &[origin(caller, &payer, claim).as_slice(), details].concat(),
            Row::take,
        )?;
        // If the operator has released it, the counters have given its bound back already.
        let rest = |meter| used(meter).min(bound(meter)) - if was_held { bound(meter) } else { 0 };
        raised.and(self.adjust(&payer, *counters, rest))
    }

    pub fn release(&self, tenant: &str, id: u64) -> Result<bool> {
        let deleted = self.sql.first(
            "DELETE FROM reservations WHERE tenant = ? AND id = ? RETURNING tenant, project, pseudonym, day, counters, tokens, cost",
            params![tenant, id],
            |row| {
                let payer = Payer { tenant: row.take()?, project: row.take()?, pseudonym: row.take()?, day: row.take()? };
                Ok((payer, row.take()?, Amount { tokens: row.take()?, cost: row.take()? }))
            },
        )?;
        let Some((payer, counters, bound)) = deleted else { return Ok(false) };
        self.adjust(&payer, counters, |meter| -signed(bound.of(meter.unit))).map(|()| true)
    }

    fn adjust(&self, payer: &Payer, counters: u32, delta: impl Fn(Meter) -> i64) -> Result<()> {
        let mut changed = Meter::all_in(counters).filter(|meter| delta(*meter) != 0);
        changed.try_for_each(|meter| self.counters.add(&payer.counter(meter), delta(meter)).map(drop))
    }
}

impl Check {
    fn fits_beside(&self, reserved: u64) -> bool {
        self.settled.saturating_add(reserved).saturating_add(self.needed) <= self.cap.limit
    }

    fn refusal(&self, caller: &Caller, used: u64, retryable: bool) -> Error {
        let resets_at = caller.today.ends_at(self.cap.period);
        Error::BudgetExceeded(BudgetRefusal { cap: self.cap, resets_at, used, needed: self.needed, retryable })
    }
}

/// The columns that a reservation and a usage row begin with.
fn origin(caller: &Caller, payer: &Payer, claim: &Claim) -> Vec<crate::sql::Value> {
    params![
        payer.tenant,
        payer.project,
        caller.key_id,
        payer.pseudonym,
        caller.trace_id,
        claim.model,
        claim.provider,
        claim.made_at,
        payer.day
    ]
    .to_vec()
}

fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}
