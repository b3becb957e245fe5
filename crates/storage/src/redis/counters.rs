//! Counters in Redis. Each holds the journal's own sum, which only rises, and every open
//! reservation by its id.
//!
//! So any command may be sent twice, an undo needs no word of whether its take arrived, and a
//! counter that has expired, was lost or comes from an old snapshot is made right from the journal.

use async_trait::async_trait;
use whorl_ledger::account::{Meter, Payer};
use whorl_ledger::counters::{Ask, Take};
use whorl_ledger::{Counters, Journal};
use whorl_types::common::{Amount, Reservation};
use whorl_types::{Result, ids};

use super::client::Redis;
use crate::row::{Row, Value, params};

/// For a call that ends at its deadline to be settled, and for a reservation to be written to the
/// journal.
const GRACE_MS: i64 = 90_000;

#[async_trait(?Send)]
impl Counters for Redis {
    async fn take(&self, reservation: &Reservation, asks: &[Ask]) -> Result<Take> {
        if asks.is_empty() {
            return Ok(Take::Taken);
        }
        self.check_rested()?;

        let Reservation {
            id,
            origin,
            deadline,
            ..
        } = reservation;
        let lifetime_ms = deadline - origin.at + GRACE_MS;
        let mut arguments =
            params!["take", id, lifetime_ms, ids::prefix(origin.at - GRACE_MS)].to_vec();
        for Ask {
            amount,
            most,
            settled,
            held,
            ..
        } in asks
        {
            let held = held.as_deref().map(as_object);
            arguments.extend_from_slice(params![
                amount,
                most.saturating_sub(*amount),
                settled,
                held
            ]);
        }

        let counters: Vec<_> = asks.iter().map(|ask| ask.counter.clone()).collect();
        let mut reply = match self.run_on_counters(&counters, &arguments).await {
            Ok(reply) => reply,
            Err(error) => {
                // A Redis that is only slow will still run the script, and then this undo.
                _ = self.end(id, &counters, vec![0; counters.len()]).await;
                return Err(error);
            }
        };
        Ok(match reply.take::<Option<u32>>()? {
            None => Take::Taken,
            Some(at) => Take::Refused {
                at: at as usize,
                counted: reply.parse()?,
            },
        })
    }

    async fn give_back(&self, reservation: &Reservation) -> Result<()> {
        let counters = counters_of(reservation);
        self.end(&reservation.id, &counters, vec![0; counters.len()])
            .await
    }

    /// The next take brings the journal's sum with it, so nothing need rise first.
    async fn before_row(&self, _: &Reservation, _: Amount) -> Result<()> {
        Ok(())
    }

    async fn after_row(
        &self,
        reservation: &Reservation,
        _: Amount,
        _: bool,
        journal: &dyn Journal,
    ) -> Result<()> {
        if reservation.counters == 0 {
            return Ok(());
        }
        let (payer, meters) = (Payer::of(&reservation.origin), || {
            Meter::all_in(reservation.counters)
        });
        let accounts: Vec<_> = meters().map(|meter| payer.account_of(meter)).collect();
        let sums = journal.settled(&accounts).await?;
        let settled = meters()
            .zip(sums)
            .map(|(meter, sums)| sums.counted(meter.unit));
        self.end(
            &reservation.id,
            &counters_of(reservation),
            settled.collect(),
        )
        .await
    }
}

impl Redis {
    /// Drops a reservation from its counters, and raises what each holds of settled calls.
    async fn end(&self, id: &str, counters: &[String], settled: Vec<u64>) -> Result<()> {
        if counters.is_empty() {
            return Ok(());
        }
        let mut arguments = params!["end", id].to_vec();
        arguments.extend(settled.iter().map(|sum| Value::Text(sum.to_string())));
        match self.run_on_counters(counters, &arguments).await {
            // The connection may have been closed while the call ran.
            Err(_) if self.check_rested().is_ok() => {
                self.run_on_counters(counters, &arguments).await.map(drop)
            }
            sent => sent.map(drop),
        }
    }

    async fn run_on_counters(&self, counters: &[String], arguments: &[Value]) -> Result<Row> {
        let keys: Vec<_> = counters
            .iter()
            .map(|counter| format!("counters/{counter}"))
            .collect();
        self.insist(include_str!("counters.lua"), &keys, arguments)
            .await
    }
}

fn counters_of(reservation: &Reservation) -> Vec<String> {
    let payer = Payer::of(&reservation.origin);
    Meter::all_in(reservation.counters)
        .map(|meter| payer.counter(meter))
        .collect()
}

/// Amounts by id, as JSON. They are text, since Lua's numbers would round them.
fn as_object(held: &[(String, u64)]) -> String {
    serde_json::Value::from_iter(held.iter().map(|(id, amount)| (id, amount.to_string())))
        .to_string()
}
