//! The budget.
//!
//! Every provider call is *reserved* at its upper bound before it is made, and *settled* at what
//! it used afterwards. One whose process dies is settled at its bound once its deadline has passed.
//!
//! ```text
//!            refused
//!           /                  settled: a usage row with what was used
//!   reserve --- held ---------- lost: a usage row with the whole bound
//!                              released by the operator: no row
//! ```
//!
//! Two stores take part. The [`Journal`] is the lasting record: reservations, usage rows, and the
//! sums of each *account*, which is one payer's day or month. The [`Counters`] are atomic, and
//! decide between calls that race for the last room under a cap. Only a cap that is set has one.
//!
//! Counters rise before a row is written and fall after it. A crash in between can therefore only
//! leave a counter too high, which refuses calls and never overspends.

#![warn(missing_docs)]

pub mod account;
mod admission;
mod alerts;
pub mod counters;
pub mod journal;
mod ledger;
mod position;
mod pseudonyms;
mod quotas;
pub mod reports;
mod settlement;

pub use counters::Counters;
pub use journal::Journal;
pub use ledger::Ledger;
pub use settlement::LOST;
