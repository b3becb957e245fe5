//! Counters in Redis. Each is a hash of its total and of every reservation that it holds, so an undo
//! can be sent without knowing whether the take arrived.
//!
//! A counter expires when the last call that it admitted must have ended, and is then rebuilt from the
//! journal. So whatever a failure has stranded in it comes back by itself.

use async_trait::async_trait;
use whorl_types::common::Reservation;

use super::{Ask, Change, Counters, Seed, Take};
use crate::Result;
use crate::redis::Redis;
use crate::sql::{json_array, params};

/// For a call that ends at its deadline to be settled.
const GRACE_MS: i64 = 60_000;

const REPLACE: &str = "for at, counter in ipairs(KEYS) do
  if redis.call('EXISTS', counter) == 1 then
    local held = redis.call('HGET', counter, ARGV[1])
    redis.call('HINCRBY', counter, 'total', ARGV[at + 1])
    if held then redis.call('HINCRBY', counter, 'total', '-' .. held) end
    redis.call('HDEL', counter, ARGV[1])
  end
end";

fn key(counter: &str) -> String {
    format!("counters/{counter}")
}

/// The fields of its hash, as text, which Lua does not round.
fn fields(seed: &Seed) -> String {
    let total = seed.held.iter().fold(seed.settled, |total, (_, amount)| total.saturating_add(*amount));
    let pairs = [("total", total)].into_iter().chain(seed.held.iter().map(|(id, amount)| (id.as_str(), *amount)));
    json_array(pairs.map(|(name, amount)| vec![name.to_owned(), amount.to_string()]))
}

#[async_trait(?Send)]
impl Counters for Redis {
    async fn take(&self, reservation: &Reservation, asks: &[Ask], seeds: &[Seed]) -> Result<Take> {
        self.check_rested()?;
        let keys: Vec<_> = asks.iter().map(|ask| key(&ask.counter)).collect();
        let mut arguments = params![reservation.id, (reservation.deadline - reservation.origin.at + GRACE_MS)].to_vec();
        for (at, ask) in asks.iter().enumerate() {
            arguments.extend_from_slice(params![
                ask.amount,
                ask.most.saturating_sub(ask.amount),
                seeds.get(at).map(fields)
            ]);
        }
        match self.insist(include_str!("take.lua"), &keys, &arguments).await {
            Ok(mut reply) => Ok(match reply.parse::<String>()?.as_str() {
                "taken" => Take::Taken,
                "unseeded" => Take::Unseeded,
                _ => Take::Refused { at: reply.take::<u32>()? as usize, counted: reply.parse()? },
            }),
            // A Redis that is only slow will still run the script, and then this undo.
            Err(error) => {
                let undo: Vec<_> =
                    asks.iter().map(|ask| Change { counter: ask.counter.clone(), held: 0, used: 0 }).collect();
                _ = self.replace(&reservation.id, &undo).await;
                Err(error)
            }
        }
    }

    async fn replace(&self, id: &str, changes: &[Change]) -> Result<()> {
        let keys: Vec<_> = changes.iter().map(|change| key(&change.counter)).collect();
        let used = changes.iter().flat_map(|change| params![change.used].to_vec());
        self.insist(REPLACE, &keys, &params![id].iter().cloned().chain(used).collect::<Vec<_>>()).await.map(drop)
    }
}
