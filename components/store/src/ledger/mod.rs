//! The budget: counters decide what is admitted, and the journal is the record.
//!
//! Only a cap that is set has a counter. What is spent while there is none is summed apart, so a cap
//! that is set later starts from the right figure.
//!
//! Counters rise before a row is written and fall after it. A crash in between can therefore only
//! leave a counter too high.

pub mod account;
pub mod counters;
pub mod journal;
#[cfg(test)]
mod tests;

use account::{Meter, Payer, Settled};
use counters::{Ask, Change, Counters, Seed, Take};
use journal::{Journal, Unsettled};
use whorl_types::Error;
use whorl_types::common::{Amount, BudgetRefusal, Caller, Cap, Instant, Period, Reservation, Scope, Usage};

use crate::Result;

pub struct Ledger<'a> {
    pub journal: &'a dyn Journal,
    pub counters: &'a dyn Counters,
}

/// A cap, and where the journal says that it stands.
struct Check {
    cap: Cap,
    meter: Meter,
    needed: u64,
    settled: u64,
    uncounted: u64,
}

impl Ledger<'_> {
    /// Sets the reservation's `counters`, and holds it.
    pub async fn reserve(&self, caller: &Caller, mut reservation: Reservation) -> Result<Reservation> {
        let checks = self.read_checks(caller, &reservation).await?;
        // What the rows rule out never touches a counter, where it could crowd out a call that fits.
        if let Some(check) = checks.iter().find(|check| !check.fits_beside(0)) {
            return Err(check.refusal(caller, check.settled, false));
        }
        reservation.counters = checks.iter().fold(0, |bits, check| bits | check.meter.bit());
        if !checks.is_empty() {
            self.take(caller, &reservation, &checks).await?;
        }
        match self.journal.hold(&reservation).await {
            Ok(()) => Ok(reservation),
            Err(error) => self.give_back(&reservation).await.and(Err(error)),
        }
    }

    async fn read_checks(&self, caller: &Caller, reservation: &Reservation) -> Result<Vec<Check>> {
        // A free model works even where a cap in USD is spent.
        let caps: Vec<_> = caller.active_caps().filter(|cap| reservation.bound.of(cap.unit) > 0).copied().collect();
        let sums = self.settled(Payer::of(&reservation.origin), &caps).await?;
        let check = |(cap, sums): (Cap, Settled)| Check {
            cap,
            meter: Meter { scope: cap.scope, period: cap.period, unit: cap.unit },
            needed: reservation.bound.of(cap.unit),
            settled: sums.total.of(cap.unit),
            uncounted: sums.uncounted.of(cap.unit),
        };
        Ok(caps.into_iter().zip(sums).map(check).collect())
    }

    /// One for each cap.
    pub async fn settled(&self, payer: Payer<'_>, caps: &[Cap]) -> Result<Vec<Settled>> {
        let accounts: Vec<_> =
            caps.iter().map(|cap| payer.account(cap.scope, cap.period).unwrap_or_default()).collect();
        if accounts.is_empty() { Ok(Vec::new()) } else { self.journal.settled(&accounts).await }
    }

    async fn take(&self, caller: &Caller, reservation: &Reservation, checks: &[Check]) -> Result<()> {
        let payer = Payer::of(&reservation.origin);
        let ask = |check: &Check| Ask {
            counter: payer.counter(check.meter),
            amount: check.needed,
            most: check.cap.limit.saturating_sub(check.uncounted),
        };
        let asks: Vec<_> = checks.iter().map(ask).collect();
        let mut seeds = Vec::new();
        let (at, counted) = loop {
            match self.counters.take(reservation, &asks, &seeds).await? {
                Take::Taken => return Ok(()),
                Take::Refused { at, counted } => break (at, counted),
                Take::Unseeded if seeds.is_empty() => seeds = self.seeds(caller, reservation).await?,
                Take::Unseeded => return Err(crate::sql::unexpected()),
            }
        };
        let check = checks.get(at).ok_or_else(crate::sql::unexpected)?;
        let lost = self.unsettled(payer, check.cap.scope, check.cap.period, reservation.origin.at).await?;
        let used = check.uncounted.saturating_add(counted).min(check.cap.limit);
        Err(check.refusal(caller, used, check.fits_beside(lost.of(check.cap.unit))))
    }

    /// Reservations are read before sums, so a call that settles in between is counted twice and not missed.
    async fn seeds(&self, caller: &Caller, reservation: &Reservation) -> Result<Vec<Seed>> {
        let payer = Payer::of(&reservation.origin);
        let open = self.journal.unsettled(&Unsettled::of(payer.tenant)).await?;
        let seed = |Check { meter, settled, uncounted, .. }: Check| {
            let is_held_here = |other: &&Reservation| {
                other.counters & meter.bit() != 0 && Payer::of(&other.origin).counter(meter) == payer.counter(meter)
            };
            let held = open.iter().filter(is_held_here).map(|other| (other.id.clone(), other.bound.of(meter.unit)));
            Seed { settled: settled.saturating_sub(uncounted), held: held.collect() }
        };
        Ok(self.read_checks(caller, reservation).await?.into_iter().map(seed).collect())
    }

    /// The sum of an account's reservations whose deadline is no later than `due_by`.
    pub async fn unsettled(&self, payer: Payer<'_>, scope: Scope, period: Period, due_by: Instant) -> Result<Amount> {
        let open = self.journal.unsettled(&Unsettled { due_by, ..Unsettled::of(payer.tenant) }).await?;
        let account = payer.account(scope, period);
        let its = open.iter().filter(|it| account.is_some() && Payer::of(&it.origin).account(scope, period) == account);
        Ok(its.fold(Amount::NONE, |sum, reservation| sum.plus(reservation.bound)))
    }

    pub async fn settle(&self, reservation: &Reservation, usage: Usage, outcome: &str) -> Result<()> {
        let used = usage.amount();
        let excess = changes(reservation, |meter, bound| (0, used.of(meter.unit).saturating_sub(bound)));
        let raised =
            if excess.iter().any(|change| change.used > 0) { self.counters.replace("", &excess).await } else { Ok(()) };
        let was_held = self.journal.settle(reservation, usage, outcome).await?;
        // If the operator has released it, the counters have given its bound back already.
        let rest =
            changes(reservation, |meter, bound| (if was_held { bound } else { 0 }, used.of(meter.unit).min(bound)));
        raised.and(self.replace(reservation, &rest).await)
    }

    pub async fn release(&self, tenant: &str, id: &str) -> Result<bool> {
        let Some(reservation) = self.journal.release(tenant, id).await? else { return Ok(false) };
        self.give_back(&reservation).await.map(|()| true)
    }

    async fn give_back(&self, reservation: &Reservation) -> Result<()> {
        self.replace(reservation, &changes(reservation, |_, bound| (bound, 0))).await
    }

    async fn replace(&self, reservation: &Reservation, changes: &[Change]) -> Result<()> {
        if changes.is_empty() { Ok(()) } else { self.counters.replace(&reservation.id, changes).await }
    }
}

/// `amounts` gets each meter with its bound, and gives what is held and what is used.
fn changes(reservation: &Reservation, amounts: impl Fn(Meter, u64) -> (u64, u64)) -> Vec<Change> {
    let change = |meter: Meter| {
        let (held, used) = amounts(meter, reservation.bound.of(meter.unit));
        Change { counter: Payer::of(&reservation.origin).counter(meter), held, used }
    };
    Meter::all_in(reservation.counters).map(change).collect()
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
