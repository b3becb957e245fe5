//! Atomic counters, and taking from one without passing its limit.

use crate::Result;

/// How often a refused take is tried again when others have just given theirs back.
const TRIES: usize = 3;

/// A key-value store with an atomic `increment`.
pub trait Counters {
    /// Adds to a counter that starts at zero, and returns the sum.
    fn add(&self, key: &str, delta: i64) -> Result<i64>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Take {
    Taken,
    /// The counter stands at this value, without the refused amount.
    Refused(i64),
}

/// Adds `amount` unless that passes `limit`.
///
/// It adds first and undoes a refusal, so two racers can never both see room that only one has.
pub fn take(counters: &dyn Counters, key: &str, amount: i64, limit: i64) -> Result<Take> {
    let mut standing = 0;
    for _ in 0..TRIES {
        if counters.add(key, amount)? <= limit {
            return Ok(Take::Taken);
        }
        standing = counters.add(key, -amount)?;
        if standing.saturating_add(amount) > limit {
            break;
        }
    }
    Ok(Take::Refused(standing))
}
