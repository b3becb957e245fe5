//! Records in Redis.

use async_trait::async_trait;
use whorl_types::common::Instant;

use super::{Condition, Order, Record, Records, Span};
use crate::Result;
use crate::redis::{PREFIX, Redis};
use crate::sql::{Row, Value, params};

const TALLY: &str = "local sums = {}
for at = 1, #ARGV, 2 do
  redis.call('HINCRBY', KEYS[1], ARGV[at], ARGV[at + 1])
  sums[#sums + 1] = redis.call('HGET', KEYS[1], ARGV[at])
end
return sums";

async fn run(redis: &Redis, operation: &str, now: Instant, arguments: &[Value]) -> Result<Row> {
    let keys = ["values", "aliases", "by-path", "by-alias", "by-expiry"].map(|name| format!("records/{name}"));
    redis.script(include_str!("records.lua"), &keys, &[params![operation, now], arguments].concat()).await
}

fn bounds(span: &Span, limit: u32) -> Vec<Value> {
    params![matches!(span.order, Order::Alias), span.after, span.before, limit].to_vec()
}

#[async_trait(?Send)]
impl Records for Redis {
    async fn get(&self, paths: &[String], now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
        let paths: Vec<_> = paths.iter().cloned().map(Value::Text).collect();
        run(self, "get", now, &paths).await?.repeat(Row::take)
    }

    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool> {
        let (test, expected) = match condition {
            Condition::Always => ("always", None),
            Condition::Absent => ("absent", None),
            Condition::Equals(expected) => ("equals", Some(expected)),
        };
        let owner = record.owners_path();
        let arguments = params![record.path, record.alias, record.expires_at, record.value, owner, test, expected];
        run(self, "put", now, arguments).await?.take()
    }

    async fn remove(&self, path: &str) -> Result<bool> {
        run(self, "remove", 0, params![path]).await?.take()
    }

    async fn scan(&self, span: &Span, descending: bool, limit: u32, now: Instant) -> Result<Vec<(String, Vec<u8>)>> {
        let arguments = [bounds(span, limit), params![descending].to_vec()].concat();
        run(self, "scan", now, &arguments).await?.repeat(|row| Ok((row.parse()?, row.take()?)))
    }

    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32> {
        run(self, "erase", 0, &bounds(span, limit)).await?.take()
    }

    async fn sweep(&self, limit: u32, now: Instant) -> Result<u32> {
        run(self, "sweep", now, params![limit]).await?.take()
    }

    async fn tally(&self, sheet: &str, amounts: &[(String, u64)]) -> Result<Vec<u64>> {
        let amounts: Vec<_> = amounts.iter().flat_map(|(name, amount)| params![name, amount].to_vec()).collect();
        self.script(TALLY, &[format!("tallies/{sheet}")], &amounts).await?.repeat(Row::parse)
    }

    async fn tallies(&self, sheet: &str) -> Result<Vec<(String, u64)>> {
        let found = self.call("HGETALL", params![format!("{PREFIX}tallies/{sheet}")]).await?;
        found.repeat(|row| Ok((row.parse()?, row.parse()?)))
    }
}
