//! The stores that a ledger is kept in.

use whorl_keyspace::Records;
use whorl_ports::System;

use crate::counters::Counters;
use crate::journal::Journal;

/// How long a call that ends at its deadline has to be settled.
pub(crate) const GRACE_MS: i64 = 5000;

/// A ledger over its stores. It holds no state, so any number can share them.
#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    /// The lasting record.
    pub journal: &'a dyn Journal,
    /// What decides between racing calls.
    pub counters: &'a dyn Counters,
    /// Where pseudonyms and alerts are kept.
    pub records: &'a dyn Records,
    /// The clock, and the source of ids.
    pub system: &'static dyn System,
}
