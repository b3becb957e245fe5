//! Atomic counters, and taking from several without passing any one's limit.

mod increment;
mod redis;

use async_trait::async_trait;
pub use increment::Increment;
use whorl_types::common::Reservation;

use crate::Result;

pub struct Ask {
    pub counter: String,
    pub amount: u64,
    /// The counter may rise to this.
    pub most: u64,
}

/// What the journal says that a counter holds.
pub struct Seed {
    pub settled: u64,
    /// By the id of each reservation.
    pub held: Vec<(String, u64)>,
}

pub enum Take {
    Taken,
    /// The counter of this ask stands at `counted`. Nothing was taken from any.
    Refused {
        at: usize,
        counted: u64,
    },
    /// A counter has expired or was lost. Ask again with one seed for each.
    Unseeded,
}

pub struct Change {
    pub counter: String,
    pub held: u64,
    pub used: u64,
}

#[async_trait(?Send)]
pub trait Counters {
    async fn take(&self, reservation: &Reservation, asks: &[Ask], seeds: &[Seed]) -> Result<Take>;

    /// Replaces what the reservation with this id holds by what it has used.
    async fn replace(&self, id: &str, changes: &[Change]) -> Result<()>;
}
