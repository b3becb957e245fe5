//! The lasting record: reservations, usage rows, and the sums of each account.

pub(super) mod columns;
mod redis;
mod sql;

use async_trait::async_trait;
use whorl_types::common::{Instant, Reservation, Usage};

use super::account::Settled;
use crate::Result;
use crate::bindings::exports::whorl::store::reports::{Dimension, Event, Line, Selection};

/// Which reservations to list, in the order of their tenants and ids.
pub struct Unsettled<'a> {
    /// Absent for all tenants.
    pub tenant: Option<&'a str>,
    pub after: &'a str,
    pub before: &'a str,
    /// The latest deadline.
    pub due_by: Instant,
    pub limit: u32,
}

/// What had become of a reservation when its call was settled.
pub enum Settlement {
    Held,
    /// By the operator.
    Released,
    /// It has a row of another outcome: its call came back after it was given up, or the reverse.
    Superseded,
}

impl<'a> Unsettled<'a> {
    pub const ALL: Self = Self { tenant: None, after: "", before: "~", due_by: Instant::MAX, limit: u32::MAX };

    pub fn of(tenant: &'a str) -> Self {
        Self { tenant: Some(tenant), ..Self::ALL }
    }
}

#[async_trait(?Send)]
pub trait Journal {
    async fn hold(&self, reservation: &Reservation) -> Result<()>;

    /// Writes the row, adds it to its accounts and drops the reservation, all at once.
    /// Asked again, it only repeats its answer.
    async fn settle(&self, reservation: &Reservation, usage: Usage, outcome: &str) -> Result<Settlement>;

    /// Drops a reservation, and returns it.
    async fn release(&self, tenant: &str, id: &str) -> Result<Option<Reservation>>;

    async fn unsettled(&self, which: &Unsettled) -> Result<Vec<Reservation>>;

    /// One for each account.
    async fn settled(&self, accounts: &[String]) -> Result<Vec<Settled>>;

    async fn events(&self, selection: &Selection, after: u64, limit: u32) -> Result<Vec<Event>>;

    /// The sums of at least `limit` groups, if there are that many. An end user is a pseudonym here.
    async fn lines(&self, selection: &Selection, by: &[Dimension], limit: u32) -> Result<Vec<Line>>;
}
