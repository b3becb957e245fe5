//! Counters in a key-value store that has only `increment`. They never expire.
//!
//! A take adds first and undoes a refusal, so two racers can never both see room that only one has.
//! Compare-and-swap is not used, because on Spin's stores two racers can both win it.

use async_trait::async_trait;
use whorl_ledger::account::{Meter, Payer};
use whorl_ledger::counters::{Ask, Take};
use whorl_ledger::{Counters, Journal};
use whorl_types::Result;
use whorl_types::common::{Amount, Reservation};

use crate::format::PREFIX;

/// A key-value store with atomic counters.
#[async_trait(?Send)]
pub trait Increment {
    /// Adds to a counter that starts at zero, and returns the sum.
    async fn add(&self, key: &str, delta: i64) -> Result<i64>;

    /// Fails if the store cannot be used. It writes nothing.
    fn check(&self) -> Result<()>;
}

pub struct KeyValue(pub &'static dyn Increment);

#[async_trait(?Send)]
impl Counters for KeyValue {
    async fn take(&self, _: &Reservation, asks: &[Ask]) -> Result<Take> {
        for (at, ask) in asks.iter().enumerate() {
            let refusal = match self.take_one(ask).await {
                Ok(None) => continue,
                Ok(Some(counted)) => Ok(Take::Refused { at, counted }),
                Err(error) => Err(error),
            };
            for taken in asks.iter().take(at) {
                self.add(&taken.counter, -signed(taken.amount)).await?;
            }
            return refusal;
        }
        Ok(Take::Taken)
    }

    async fn give_back(&self, reservation: &Reservation) -> Result<()> {
        self.adjust(reservation, Amount::NONE, |bound, _| -bound)
            .await
    }

    /// Adds what the call has used beyond its bound.
    async fn before_row(&self, reservation: &Reservation, used: Amount) -> Result<()> {
        self.adjust(reservation, used, |bound, used| (used - bound).max(0))
            .await
    }

    async fn after_row(
        &self,
        reservation: &Reservation,
        used: Amount,
        was_held: bool,
        _: &dyn Journal,
    ) -> Result<()> {
        let change = |bound: i64, used: i64| {
            if was_held {
                used.min(bound) - bound
            } else {
                used.min(bound)
            }
        };
        self.adjust(reservation, used, change).await
    }
}

impl KeyValue {
    /// Returns where the counter stands if it refuses.
    async fn take_one(
        &self,
        Ask {
            counter,
            amount,
            most,
            settled,
            ..
        }: &Ask,
    ) -> Result<Option<u64>> {
        let sum = self.add(counter, signed(*amount)).await?;

        // A counter holds at least what is settled, unless its file was lost. The first of those
        // who notice makes it up.
        let missing = settled.saturating_add(*amount).saturating_sub(sum);
        if missing > 0
            && self
                .add(&format!("{counter}/restored/{settled}"), 1)
                .await?
                == 1
        {
            self.add(counter, signed(missing)).await?;
        }

        if sum.saturating_add(missing) <= *most {
            return Ok(None);
        }
        self.add(counter, -signed(*amount)).await.map(Some)
    }

    /// `change` is given the bound and what was used, in the unit of each counter.
    async fn adjust(
        &self,
        reservation: &Reservation,
        used: Amount,
        change: impl Fn(i64, i64) -> i64,
    ) -> Result<()> {
        let payer = Payer::of(&reservation.origin);
        for meter in Meter::all_in(reservation.counters) {
            let delta = change(
                signed(reservation.bound.of(meter.unit)),
                signed(used.of(meter.unit)),
            );
            if delta != 0 {
                self.add(&payer.counter(meter), delta).await?;
            }
        }
        Ok(())
    }

    async fn add(&self, counter: &str, delta: i64) -> Result<u64> {
        Ok(self
            .0
            .add(&format!("{PREFIX}{counter}"), delta)
            .await?
            .try_into()
            .unwrap_or(0))
    }
}

fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}
