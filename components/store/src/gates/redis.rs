//! Gates in Redis, by its clock alone.

use super::Decision;
use crate::Result;
use crate::bindings::exports::whorl::store::gates::{Gate, Refusal, Ticket};
use crate::redis::Redis;
use crate::sql::{Row, params};

const RENEW: &str = "local time = redis.call('TIME')
for _, slots in ipairs(KEYS) do
  if ARGV[2] == '0' then
    redis.call('ZREM', slots, ARGV[1])
  else
    redis.call('ZADD', slots, time[1] * 1000 + math.floor(time[2] / 1000) + ARGV[2], ARGV[1])
    redis.call('PEXPIRE', slots, ARGV[2])
  end
end";

fn slots(gate: &str) -> String {
    format!("slots/{gate}")
}

pub async fn enter(redis: &Redis, gates: &[Gate], holder: &str, lease_ms: u32) -> Result<Decision> {
    let keys: Vec<_> = gates.iter().flat_map(|gate| [format!("buckets/{}", gate.name), slots(&gate.name)]).collect();
    let limits = gates.iter().flat_map(|gate| params![gate.cost_us(), gate.pace.concurrent_requests].to_vec());
    let arguments: Vec<_> = params![holder, lease_ms].iter().cloned().chain(limits).collect();
    let mut reply = redis.script(include_str!("enter.lua"), &keys, &arguments).await?;
    Ok(match reply.take()? {
        Some(gate) => Err(Refusal { gate, wait_ms: reply.take()? }),
        None => Ok(reply.repeat(Row::take)?),
    })
}

pub async fn renew(redis: &Redis, ticket: &Ticket, lease_ms: u32) -> Result<()> {
    let keys: Vec<_> = ticket.gates.iter().map(|gate| slots(gate)).collect();
    redis.insist(RENEW, &keys, params![ticket.holder, lease_ms]).await.map(drop)
}
