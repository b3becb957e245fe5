//! Counters in Redis. Each holds the journal's own sum, which only rises, and every open reservation by its id.
//!
//! So any command may be sent twice, an undo needs no word of whether its take arrived, and a counter that
//! has expired, was lost or comes from an old snapshot is made right from the journal.

use async_trait::async_trait;
use whorl_types::common::Reservation;

use super::{Ask, Change, Counters, Take};
use crate::Result;
use crate::redis::Redis;
use crate::sql::{Row, Value, params};

/// For a call that ends at its deadline to be settled, and for a reservation to be written to the journal.
const GRACE_MS: i64 = 90_000;

async fn run<'a>(redis: &Redis, counters: impl Iterator<Item = &'a String>, arguments: &[Value]) -> Result<Row> {
    let keys: Vec<_> = counters.map(|counter| format!("counters/{counter}")).collect();
    redis.insist(include_str!("counters.lua"), &keys, arguments).await
}

#[async_trait(?Send)]
impl Counters for Redis {
    fn follows_journal(&self) -> bool {
        true
    }

    async fn take(&self, Reservation { id, origin, deadline, .. }: &Reservation, asks: &[Ask]) -> Result<Take> {
        self.check_rested()?;
        let mut arguments =
            params!["take", id, (deadline - origin.at + GRACE_MS), format!("{:012x}", origin.at - GRACE_MS)].to_vec();
        for Ask { amount, most, settled, held, .. } in asks {
            let as_text = |held: &Vec<(String, u64)>| {
                serde_json::Value::from_iter(held.iter().map(|(id, amount)| (id, amount.to_string())))
            };
            arguments.extend_from_slice(params![
                amount,
                most.saturating_sub(*amount),
                settled,
                held.as_ref().map(|held| as_text(held).to_string())
            ]);
        }
        match run(self, asks.iter().map(|ask| &ask.counter), &arguments).await {
            Ok(mut reply) => Ok(match reply.parse::<String>()?.as_str() {
                "taken" => Take::Taken,
                "unseeded" => Take::Unseeded,
                _ => Take::Refused { at: reply.take::<u32>()? as usize, counted: reply.parse()? },
            }),
            // A Redis that is only slow will still run the script, and then this undo.
            Err(error) => {
                let undo = |ask: &Ask| Change { counter: ask.counter.clone(), held: 0, used: 0, settled: 0 };
                _ = self.replace(id, &asks.iter().map(undo).collect::<Vec<_>>()).await;
                Err(error)
            }
        }
    }

    async fn replace(&self, id: &str, changes: &[Change]) -> Result<()> {
        let settled = changes.iter().flat_map(|change| params![change.settled].to_vec());
        let arguments: Vec<_> = params!["end", id].iter().cloned().chain(settled).collect();
        let send = async || run(self, changes.iter().map(|change| &change.counter), &arguments).await.map(drop);
        // The connection may have been closed while the call ran.
        match send().await {
            Err(_) if self.check_rested().is_ok() => send().await,
            sent => sent,
        }
    }
}
