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
    /// What the journal says that it has settled.
    pub settled: u64,
    /// What the journal says that it holds, by the id of each reservation, if that has been read.
    pub held: Option<Vec<(String, u64)>>,
}

pub enum Take {
    Taken,
    /// The counter of this ask stands at `counted`. Nothing was taken from any.
    Refused {
        at: usize,
        counted: u64,
    },
    /// A counter has expired or was lost. Ask again with what each holds.
    Unseeded,
}

pub struct Change {
    pub counter: String,
    pub held: u64,
    pub used: u64,
    /// With what was used. Only for counters that follow the journal.
    pub settled: u64,
}

#[async_trait(?Send)]
pub trait Counters {
    /// Else they only add and subtract.
    fn follows_journal(&self) -> bool;

    async fn take(&self, reservation: &Reservation, asks: &[Ask]) -> Result<Take>;

    /// Replaces what the reservation with this id holds by what it has used.
    async fn replace(&self, id: &str, changes: &[Change]) -> Result<()>;
}
