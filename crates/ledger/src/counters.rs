//! The atomic step of admission, which each store does in its own way.

use async_trait::async_trait;
use whorl_types::Result;
use whorl_types::common::{Amount, Cap, Reservation};

use crate::journal::Journal;

/// Room that a reservation needs under one cap.
pub struct Ask {
    /// The cap.
    pub cap: Cap,
    /// The name of its counter.
    pub counter: String,
    /// The reservation's bound, in the cap's unit.
    pub amount: u64,
    /// How high the counter may rise: the limit, less what was spent or reserved without it.
    pub most: u64,
    /// What the journal says that the counter holds of settled calls.
    pub settled: u64,
    /// What the journal says that it holds of each open reservation, by id. It is read only after
    /// a first try has failed.
    pub held: Option<Vec<(String, u64)>>,
}

/// The result of [`Counters::take`].
pub enum Take {
    /// Every counter now holds the reservation.
    Taken,
    /// The counters are the journal's own sums, so taking has written the reservation.
    Journaled,
    /// Nothing was taken from any counter.
    Refused {
        /// The index of an ask whose counter is full, or has been lost.
        at: usize,
        /// Where that counter stands.
        counted: u64,
    },
}

/// One counter for each cap, which holds what is settled and what is reserved under it.
#[async_trait(?Send)]
pub trait Counters {
    /// Adds a reservation to every counter, or to none if one would rise too high. Of two racers
    /// for the last room, at most one gets it.
    async fn take(&self, reservation: &Reservation, asks: &[Ask]) -> Result<Take>;

    /// Takes a reservation out again, whose call will not be settled.
    async fn give_back(&self, reservation: &Reservation) -> Result<()>;

    /// Comes before a call's row is written, for whatever must rise first.
    async fn before_row(&self, reservation: &Reservation, used: Amount) -> Result<()>;

    /// Comes after the row, and replaces the reservation by what was used. `was_held` is false if
    /// the reservation had been given back.
    async fn after_row(
        &self,
        reservation: &Reservation,
        used: Amount,
        was_held: bool,
        journal: &dyn Journal,
    ) -> Result<()>;
}
