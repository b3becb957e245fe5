//! The lasting record: reservations, usage rows, and the sums of each account.

use async_trait::async_trait;
use whorl_types::Result;
use whorl_types::billing::{Dimension, Event, Line, Selection};
use whorl_types::common::{Instant, Reservation, Usage};

use crate::account::Settled;

/// Which reservations to list, in the order of their tenants and ids.
pub struct Unsettled<'a> {
    /// Absent for all tenants.
    pub tenant: Option<&'a str>,
    /// Only ids above this.
    pub after: &'a str,
    /// Only ids below this.
    pub before: &'a str,
    /// The latest deadline.
    pub due_by: Instant,
    /// The most to list.
    pub limit: u32,
}

impl<'a> Unsettled<'a> {
    /// Every reservation.
    pub const ALL: Self = Self {
        tenant: None,
        after: "",
        before: "~",
        due_by: Instant::MAX,
        limit: u32::MAX,
    };

    /// Every reservation of one tenant.
    pub fn of(tenant: &'a str) -> Self {
        Self {
            tenant: Some(tenant),
            ..Self::ALL
        }
    }
}

/// What had become of a reservation when its call was settled.
pub enum Settlement {
    /// It was still open.
    Held,
    /// The operator had released it.
    Released,
    /// Nothing was written. It has a row of another outcome, because its call came back after it
    /// was given up or the reverse. Or it was released before it could be given up.
    Superseded,
}

/// Where reservations and usage rows are kept.
#[async_trait(?Send)]
pub trait Journal {
    /// Writes a reservation. It survives the death of the process.
    async fn hold(&self, reservation: &Reservation) -> Result<()>;

    /// Writes the row, adds it to its accounts and drops the reservation, all at once. Asked
    /// again, it only repeats its answer.
    ///
    /// A [`LOST`](crate::LOST) row is written only while the reservation is open: the room of one
    /// that was released may have been spent again.
    async fn settle(
        &self,
        reservation: &Reservation,
        usage: Usage,
        outcome: &str,
    ) -> Result<Settlement>;

    /// Drops a reservation, and returns it.
    async fn release(&self, tenant: &str, id: &str) -> Result<Option<Reservation>>;

    /// Reservations that are still open.
    async fn unsettled(&self, which: &Unsettled) -> Result<Vec<Reservation>>;

    /// The sums of each account.
    async fn settled(&self, accounts: &[String]) -> Result<Vec<Settled>>;

    /// Adds one to the count of a quota, unless that has reached `limit`, which is above zero. Of
    /// two racers for the last, one gets it.
    async fn count_one(&self, name: &str, limit: u64, expires_at: Instant) -> Result<bool>;

    /// Takes one from a count that has any.
    async fn uncount_one(&self, name: &str) -> Result<()>;

    /// The count of each name.
    async fn counts(&self, names: &[String]) -> Result<Vec<u64>>;

    /// Up to `limit` usage rows with ids above `after`.
    async fn events(&self, selection: &Selection, after: u64, limit: u32) -> Result<Vec<Event>>;

    /// The sums of at least `limit` groups, if there are that many. An end user is a pseudonym
    /// here.
    async fn lines(&self, selection: &Selection, by: &[Dimension], limit: u32)
    -> Result<Vec<Line>>;
}
