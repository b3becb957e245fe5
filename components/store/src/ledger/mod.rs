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
mod sums;
#[cfg(test)]
mod tests;

use std::time::Duration;

use account::{Meter, Payer, Settled};
use counters::{Ask, Change, Counters, Take};
use journal::{Journal, Settlement, Unsettled};
use whorl_types::common::{Amount, BudgetRefusal, Caller, Cap, Instant, Period, Reservation, Scope, Tokens, Usage};
use whorl_types::{DAY_MS, Error};

use crate::Result;
use crate::sql::Sql;

/// Before each further try to write a usage row, which is the bill.
const WAITS_MS: [u64; 6] = [0, 200, 1000, 2000, 4000, 8000];

/// How long a call that ends at its deadline has to be settled.
const GRACE_MS: i64 = 5000;

/// The outcome of a call whose process has died.
pub const LOST: &str = "lost";

pub struct Ledger<'a> {
    pub journal: &'a dyn Journal,
    pub counters: &'a dyn Counters,
    /// The journal's own database, if its sums admit calls in place of the counters.
    pub sums_in: Option<&'a dyn Sql>,
}

/// A cap, and where the journal says that it stands.
struct Check {
    cap: Cap,
    meter: Meter,
    needed: u64,
    settled: u64,
    uncounted: u64,
    /// Reserved by calls that began before there was this cap, and so is in no counter.
    held_uncounted: u64,
}

impl Ledger<'_> {
    /// Sets the reservation's `counters`, and holds it.
    pub async fn reserve(&self, caller: &Caller, mut reservation: Reservation) -> Result<Reservation> {
        if let Some(sql) = self.sums_in {
            return self.hold_by_sums(sql, caller, &reservation).await.map(|()| reservation);
        }
        let checks = self.read_checks(caller, &reservation).await?;
        // What the rows rule out never touches a counter, where it could crowd out a call that fits.
        if let Some(check) = checks.iter().find(|check| !check.fits_beside(0)) {
            return Err(check.refusal(caller, check.settled, false));
        }
        if let Some(check) = checks.iter().find(|check| !check.fits_beside(check.held_uncounted)) {
            return Err(check.refusal(caller, check.settled.saturating_add(check.held_uncounted), true));
        }
        reservation.counters = checks.iter().fold(0, |bits, check| bits | check.meter.bit());
        if !checks.is_empty() {
            self.take(caller, &reservation, checks).await?;
        }
        match self.journal.hold(&reservation).await {
            Ok(()) => Ok(reservation),
            Err(error) => self.give_back(&reservation).await.and(Err(error)),
        }
    }

    async fn read_checks(&self, caller: &Caller, reservation: &Reservation) -> Result<Vec<Check>> {
        let (caps, payer) = (caps_on(caller, reservation), Payer::of(&reservation.origin));
        // Before the sums, so that a call that settles in between is counted twice and not missed.
        let earlier = if caps.is_empty() { Vec::new() } else { self.reserved_before_change(caller).await? };
        let sums = self.settled(payer, &caps).await?;
        let check = |(cap, sums): (Cap, Settled)| {
            let meter = Meter { scope: cap.scope, period: cap.period, unit: cap.unit };
            let is_uncounted = |other: &&Reservation| {
                other.counters & meter.bit() == 0 && Payer::of(&other.origin).counter(meter) == payer.counter(meter)
            };
            let held = earlier.iter().filter(is_uncounted).map(|other| other.bound.of(cap.unit));
            Check {
                cap,
                meter,
                needed: reservation.bound.of(cap.unit),
                settled: sums.total.of(cap.unit),
                uncounted: sums.uncounted.of(cap.unit),
                held_uncounted: held.fold(0, u64::saturating_add),
            }
        };
        Ok(caps.into_iter().zip(sums).map(check).collect())
    }

    /// The open reservations that may have been made under the tenant's earlier settings. None lasts a day.
    async fn reserved_before_change(&self, caller: &Caller) -> Result<Vec<Reservation>> {
        let Some(changed_at) = caller.grant.settings_changed_at.filter(|at| caller.grant.since - at < DAY_MS) else {
            return Ok(Vec::new());
        };
        // An id starts with its time. A call may have read the old settings just before they changed.
        let before = &format!("{:012x}", changed_at + GRACE_MS);
        self.journal.unsettled(&Unsettled { before, ..Unsettled::of(&caller.tenant) }).await
    }

    /// One for each cap.
    pub async fn settled(&self, payer: Payer<'_>, caps: &[Cap]) -> Result<Vec<Settled>> {
        let accounts: Vec<_> =
            caps.iter().map(|cap| payer.account(cap.scope, cap.period).unwrap_or_default()).collect();
        if accounts.is_empty() { Ok(Vec::new()) } else { self.journal.settled(&accounts).await }
    }

    async fn take(&self, caller: &Caller, reservation: &Reservation, mut checks: Vec<Check>) -> Result<()> {
        let (payer, mut open) = (Payer::of(&reservation.origin), None::<Vec<Reservation>>);
        loop {
            let asks: Vec<_> = checks.iter().map(|check| check.ask(payer, open.as_deref())).collect();
            let refused = match self.counters.take(reservation, &asks).await? {
                Take::Taken => return Ok(()),
                Take::Refused { at, counted } => checks.get(at).map(|check| (check, counted)),
                Take::Unseeded => None,
            };
            let (was_read, now_open) = match open.take() {
                Some(open) => (true, open),
                None => (false, self.journal.unsettled(&Unsettled::of(payer.tenant)).await?),
            };
            if let Some((check, counted)) = refused {
                let held_until = |due_by| {
                    let held = now_open.iter().filter(|it| it.deadline <= due_by && check.holds(payer, it));
                    held.map(|it| it.bound.of(check.cap.unit)).fold(0, u64::saturating_add)
                };
                // Else the counter holds something that the journal does not know of, and is told so.
                if was_read || !self.counters.follows_journal() || !check.fits_beside(held_until(Instant::MAX)) {
                    let used = check.outside_counter().saturating_add(counted).min(check.cap.limit);
                    return Err(check.refusal(caller, used, check.fits_beside(held_until(reservation.origin.at))));
                }
            } else if was_read {
                return Err(crate::sql::unexpected());
            }
            // Sums are read after reservations, so a call that settles in between is counted twice and not missed.
            (open, checks) = (Some(now_open), self.read_checks(caller, reservation).await?);
        }
    }

    /// The sum of an account's reservations.
    pub async fn unsettled(&self, payer: Payer<'_>, scope: Scope, period: Period) -> Result<Amount> {
        let (open, account) =
            (self.journal.unsettled(&Unsettled::of(payer.tenant)).await?, payer.account(scope, period));
        let its = open.iter().filter(|it| account.is_some() && Payer::of(&it.origin).account(scope, period) == account);
        Ok(its.fold(Amount::NONE, |sum, reservation| sum.plus(reservation.bound)))
    }

    /// Charges each reservation that has outlived its deadline in full, and returns those with their usage.
    pub async fn settle_overdue(&self, now: Instant) -> Result<Vec<(Reservation, Usage)>> {
        let mut lost = Vec::new();
        for reservation in self.journal.unsettled(&Unsettled { due_by: now - GRACE_MS, ..Unsettled::ALL }).await? {
            let Amount { tokens, cost } = reservation.bound;
            let usage = Usage { tokens: Tokens { input: tokens, ..Tokens::NONE }, cost: Some(cost), estimated: true };
            if self.settle(&reservation, usage, LOST).await? {
                lost.push((reservation, usage));
            }
        }
        Ok(lost)
    }

    /// False if the call has a row of another outcome already, which stands.
    pub async fn settle(&self, reservation: &Reservation, usage: Usage, outcome: &str) -> Result<bool> {
        let (used, follows_journal) = (usage.amount(), self.counters.follows_journal());
        let mut excess = changes(reservation, |meter, bound| (0, used.of(meter.unit).saturating_sub(bound)));
        excess.retain(|change| change.used > 0 && !follows_journal);
        let raised = self.replace(reservation, &excess).await;
        let was_held = match self.write_row(reservation, usage, outcome).await? {
            Settlement::Held => true,
            // The counters have given its bound back already.
            Settlement::Released => false,
            Settlement::Superseded => return Ok(false),
        };
        let mut rest =
            changes(reservation, |meter, bound| (if was_held { bound } else { 0 }, used.of(meter.unit).min(bound)));
        if follows_journal {
            let as_cap = |Meter { scope, period, unit }| Cap { scope, period, unit, limit: 0 };
            let caps: Vec<_> = Meter::all_in(reservation.counters).map(as_cap).collect();
            let sums = self.settled(Payer::of(&reservation.origin), &caps).await?;
            for ((change, cap), sums) in rest.iter_mut().zip(caps).zip(sums) {
                change.settled = sums.total.of(cap.unit).saturating_sub(sums.uncounted.of(cap.unit));
            }
        }
        raised.and(self.replace(reservation, &rest).await).map(|()| true)
    }

    async fn write_row(&self, reservation: &Reservation, usage: Usage, outcome: &str) -> Result<Settlement> {
        let mut waits = WAITS_MS.into_iter();
        loop {
            match (self.journal.settle(reservation, usage, outcome).await, waits.next()) {
                (Err(_), Some(wait)) => whorl_guest::sleep(Duration::from_millis(wait)).await,
                (written, _) => return written,
            }
        }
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

/// A free model works even where a cap in USD is spent.
fn caps_on(caller: &Caller, reservation: &Reservation) -> Vec<Cap> {
    caller.active_caps().filter(|cap| reservation.bound.of(cap.unit) > 0).copied().collect()
}

/// `amounts` gets each meter with its bound, and gives what is held and what is used.
fn changes(reservation: &Reservation, amounts: impl Fn(Meter, u64) -> (u64, u64)) -> Vec<Change> {
    let change = |meter: Meter| {
        let (held, used) = amounts(meter, reservation.bound.of(meter.unit));
        Change { counter: Payer::of(&reservation.origin).counter(meter), held, used, settled: 0 }
    };
    Meter::all_in(reservation.counters).map(change).collect()
}

impl Check {
    fn holds(&self, payer: Payer, other: &Reservation) -> bool {
        other.counters & self.meter.bit() != 0
            && Payer::of(&other.origin).counter(self.meter) == payer.counter(self.meter)
    }

    fn ask(&self, payer: Payer, open: Option<&[Reservation]>) -> Ask {
        let held =
            |other: &Reservation| self.holds(payer, other).then(|| (other.id.clone(), other.bound.of(self.cap.unit)));
        Ask {
            counter: payer.counter(self.meter),
            amount: self.needed,
            most: self.cap.limit.saturating_sub(self.outside_counter()),
            settled: self.settled.saturating_sub(self.uncounted),
            held: open.map(|open| open.iter().filter_map(held).collect()),
        }
    }

    fn outside_counter(&self) -> u64 {
        self.uncounted.saturating_add(self.held_uncounted)
    }

    fn fits_beside(&self, reserved: u64) -> bool {
        self.settled.saturating_add(reserved).saturating_add(self.needed) <= self.cap.limit
    }

    fn refusal(&self, caller: &Caller, used: u64, retryable: bool) -> Error {
        let resets_at = caller.today.ends_at(self.cap.period);
        Error::BudgetExceeded(BudgetRefusal { cap: self.cap, resets_at, used, needed: self.needed, retryable })
    }
}
