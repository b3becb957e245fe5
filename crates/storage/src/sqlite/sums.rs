//! Counters that are the journal's own sums: one statement adds up what is settled and reserved,
//! and writes the reservation if it fits.
//!
//! Its reservations name no counter, so what they spend is counted right if other counters take
//! over later.

use async_trait::async_trait;
use whorl_ledger::account::Payer;
use whorl_ledger::counters::{Ask, Take};
use whorl_ledger::{Counters, Journal};
use whorl_types::Result;
use whorl_types::common::{Amount, Cap, Period, Reservation, Scope, Unit};

use super::connection::Sqlite;
use crate::columns::{self, RESERVATION};
use crate::row::{params, placeholders};

pub struct Sums(pub &'static dyn Sqlite);

/// Only `take` has work to do, since the sums follow the rows by themselves.
#[async_trait(?Send)]
impl Counters for Sums {
    async fn take(&self, reservation: &Reservation, asks: &[Ask]) -> Result<Take> {
        let mut values = columns::of_reservation(reservation);
        let row = placeholders(1, values.len());
        let mut insert =
            format!("INSERT INTO reservations ({RESERVATION}) SELECT {row} WHERE TRUE");
        for Ask { cap, amount, .. } in asks {
            let account = Payer::of(&reservation.origin).account(cap.scope, cap.period);
            // Absent if the call alone is too large, and nothing is ever at most that.
            let room = cap.limit.checked_sub(*amount);
            insert += &has_room(cap, values.len() + 1);
            values.extend_from_slice(params![reservation.origin.tenant, account, room]);
        }

        let written = self.0.execute(&(insert + " RETURNING 1"), &values)?;
        // The statement does not say which cap is full. The journal does.
        let refused = Take::Refused {
            at: 0,
            counted: asks.first().map_or(0, |ask| ask.most),
        };
        Ok(if written.is_empty() {
            refused
        } else {
            Take::Journaled
        })
    }

    async fn give_back(&self, _: &Reservation) -> Result<()> {
        Ok(())
    }

    async fn before_row(&self, _: &Reservation, _: Amount) -> Result<()> {
        Ok(())
    }

    async fn after_row(&self, _: &Reservation, _: Amount, _: bool, _: &dyn Journal) -> Result<()> {
        Ok(())
    }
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
