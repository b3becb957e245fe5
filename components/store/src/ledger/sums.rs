//! Admission with no counters: one SQLite statement sums what is settled and reserved, and holds the call if it fits.
//!
//! Its reservations name no counter, so what they spend is counted right if counters take over later.

use whorl_types::common::{Caller, Cap, Instant, Period, Reservation, Scope, Unit};

use super::account::Payer;
use super::journal::Unsettled;
use super::journal::columns::{self, RESERVATION};
use super::{Check, Ledger, caps_on};
use crate::Result;
use crate::sql::{Sql, params, placeholders};

/// How often a refused call is tried again because room was made before its cause could be read.
const TRIES: usize = 8;

impl Ledger<'_> {
    pub(super) async fn hold_by_sums(&self, sql: &dyn Sql, caller: &Caller, reservation: &Reservation) -> Result<()> {
        let (payer, mut tries) = (Payer::of(&reservation.origin), 0);
        while !hold_if_it_fits(sql, &caps_on(caller, reservation), reservation)? {
            tries += 1;
            let open = self.journal.unsettled(&Unsettled::of(payer.tenant)).await?;
            let checks = self.read_checks(caller, reservation).await?;
            let held = |Check { cap, .. }: &Check, due_by: Instant| {
                let account = |payer: Payer| payer.account(cap.scope, cap.period);
                let its =
                    open.iter().filter(|it| it.deadline <= due_by && account(Payer::of(&it.origin)) == account(payer));
                its.map(|it| it.bound.of(cap.unit)).fold(0, u64::saturating_add)
            };
            let may_fit_later = |check: &Check| check.fits_beside(held(check, reservation.origin.at));
            let full = checks.iter().filter(|check| tries == TRIES || !check.fits_beside(held(check, Instant::MAX)));
            if let Some(check) = full.min_by_key(|check| may_fit_later(check)) {
                let used = check.settled.saturating_add(held(check, Instant::MAX));
                return Err(check.refusal(caller, used, may_fit_later(check)));
            }
        }
        Ok(())
    }
}

fn hold_if_it_fits(sql: &dyn Sql, caps: &[Cap], reservation: &Reservation) -> Result<bool> {
    let mut values = columns::of_reservation(reservation);
    let row = placeholders(1, values.len());
    let mut insert = format!("INSERT INTO reservations ({RESERVATION}) SELECT {row} WHERE TRUE");
    for cap in caps {
        let account = Payer::of(&reservation.origin).account(cap.scope, cap.period);
        // Absent if the call alone is too large, and nothing is ever at most that.
        let room = cap.limit.checked_sub(reservation.bound.of(cap.unit));
        insert += &has_room(cap, values.len() + 1);
        values.extend_from_slice(params![reservation.origin.tenant, account, room]);
    }
    Ok(!sql.execute(&(insert + " RETURNING 1"), &values)?.is_empty())
}

/// Its three parameters are the tenant, the account, and the most that this may hold already.
fn has_room(cap: &Cap, first: usize) -> String {
    let (tenant, account, room) = (first, first + 1, first + 2);
    let amount = match cap.unit {
        Unit::Tokens => "tokens",
        Unit::Usd => "cost",
    };
    let owner = match cap.scope {
        Scope::Tenant => "'tenant'",
        Scope::Project => "'project/' || project",
        Scope::User => "'user/' || pseudonym",
    };
    let period = match cap.period {
        Period::Day => "day",
        Period::Month => "substr(day, 1, 7)",
    };
    format!(
        " AND coalesce((SELECT {amount} FROM accounts WHERE name = ?{account}), 0)
            + (SELECT coalesce(sum({amount}), 0) FROM reservations
               WHERE tenant = ?{tenant} AND tenant || '/' || {owner} || '/' || {period} = ?{account}) <= ?{room}"
    )
}
