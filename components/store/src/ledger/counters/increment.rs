//! Counters in a key-value store that has only `increment`. They never expire.

use async_trait::async_trait;
use whorl_types::common::Reservation;

use super::{Ask, Change, Counters, Take};
use crate::Result;
use crate::redis::PREFIX;

/// How often a refused take is tried again when others have just given theirs back.
const TRIES: usize = 3;

pub trait Increment {
    /// Adds to a counter that starts at zero, and returns the sum.
    fn add(&self, key: &str, delta: i64) -> Result<i64>;
}

#[async_trait(?Send)]
impl<T: Increment> Counters for T {
    fn follows_journal(&self) -> bool {
        false
    }

    async fn take(&self, _: &Reservation, asks: &[Ask]) -> Result<Take> {
        for (at, ask) in asks.iter().enumerate() {
            let refusal = match take_one(self, ask) {
                Ok(None) => continue,
                Ok(Some(counted)) => Ok(Take::Refused { at, counted }),
                Err(error) => Err(error),
            };
            asks.iter().take(at).try_for_each(|ask| add(self, &ask.counter, -signed(ask.amount)).map(drop))?;
            return refusal;
        }
        Ok(Take::Taken)
    }

    async fn replace(&self, _: &str, changes: &[Change]) -> Result<()> {
        let mut changed = changes.iter().filter(|change| change.used != change.held);
        changed.try_for_each(|change| add(self, &change.counter, signed(change.used) - signed(change.held)).map(drop))
    }
}

/// Adds first and undoes a refusal, so two racers can never both see room that only one has.
/// Returns where the counter stands if it refuses.
fn take_one(store: &impl Increment, Ask { counter, amount, most, settled, .. }: &Ask) -> Result<Option<u64>> {
    let mut counted = 0;
    for _ in 0..TRIES {
        let sum = add(store, counter, signed(*amount))?;
        // A counter holds at least what is settled, unless its file was lost. One of those who notice makes it up.
        let missing = settled.saturating_add(*amount).saturating_sub(sum);
        if missing > 0 && add(store, &format!("{counter}/restored/{settled}"), 1)? == 1 {
            add(store, counter, signed(missing))?;
        }
        if sum.saturating_add(missing) <= *most {
            return Ok(None);
        }
        counted = add(store, counter, -signed(*amount))?;
        if counted.saturating_add(*amount) > *most {
            break;
        }
    }
    Ok(Some(counted))
}

fn add(store: &impl Increment, counter: &str, delta: i64) -> Result<u64> {
    Ok(store.add(&format!("{PREFIX}{counter}"), delta)?.try_into().unwrap_or(0))
}

fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}
