//! Records in Redis.

use async_trait::async_trait;
use whorl_keyspace::{Condition, Marks, Order, Record, Records, Span};
use whorl_types::Result;
use whorl_types::common::{Instant, Source};

use super::client::Redis;
use crate::columns;
use crate::format::PREFIX;
use crate::row::{Row, Value, params};

const TALLY: &str = "local sums = {}
for at = 1, #ARGV, 2 do
  redis.call('HINCRBY', KEYS[1], ARGV[at], ARGV[at + 1])
  sums[#sums + 1] = redis.call('HGET', KEYS[1], ARGV[at])
end
return sums";

/// In the order in which the script names them.
const KEYS: [&str; 10] = [
    "records/values",
    "records/aliases",
    "records/sources",
    "records/sizes",
    "records/by-path",
    "records/by-alias",
    "records/by-expiry",
    "records/by-source",
    "tallies/sizes",
    "records/format",
];

async fn run(redis: &Redis, operation: &str, now: Instant, arguments: &[Value]) -> Result<Row> {
    let send = async |operation: &str, arguments: &[Value]| {
        let arguments = [params![operation, now], arguments].concat();
        redis
            .script(
                include_str!("records.lua"),
                &KEYS.map(String::from),
                &arguments,
            )
            .await
    };
    while !redis.is_migrated.get() {
        redis.is_migrated.set(send("migrate", &[]).await?.take()?);
    }
    send(operation, arguments).await
}

fn texts(items: &[String]) -> Vec<Value> {
    items.iter().cloned().map(Value::Text).collect()
}

fn bounds(span: &Span, limit: u32) -> Vec<Value> {
    params![
        matches!(span.order, Order::Alias),
        span.after,
        span.before,
        limit
    ]
    .to_vec()
}

#[async_trait(?Send)]
impl Records for Redis {
    async fn get(&self, paths: &[String], now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
        run(self, "get", now, &texts(paths))
            .await?
            .repeat(Row::take)
    }

    async fn sources(&self, path: &str) -> Result<Vec<Source>> {
        columns::sources(Some(run(self, "sources", 0, params![path]).await?.parse()?))
    }

    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool> {
        let (test, expected) = match condition {
            Condition::Always => ("always", None),
            Condition::Absent => ("absent", None),
            Condition::Equals(expected) => ("equals", Some(expected)),
        };
        let (owner, sources, (marks, first_expiry)) = (
            columns::owners_path(&record),
            columns::of_sources(&record),
            columns::of_fence(&record),
        );
        let Record {
            path,
            alias,
            expires_at,
            value,
            size,
            room,
            ..
        } = record;
        let arguments = params![
            path,
            value,
            alias,
            expires_at,
            sources,
            size,
            owner,
            test,
            expected,
            marks,
            first_expiry,
            room
        ];
        run(self, "put", now, arguments).await?.take()
    }

    async fn remove(&self, path: &str) -> Result<bool> {
        run(self, "remove", 0, params![path]).await?.take()
    }

    async fn scan(
        &self,
        span: &Span,
        descending: bool,
        limit: u32,
        now: Instant,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let arguments = [bounds(span, limit), params![descending].to_vec()].concat();
        run(self, "scan", now, &arguments)
            .await?
            .repeat(|row| Ok((row.parse()?, row.take()?)))
    }

    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32> {
        run(self, "erase", 0, &bounds(span, limit)).await?.take()
    }

    async fn erase_some_dependents(&self, sources: &[Source], limit: u32) -> Result<u32> {
        run(
            self,
            "erase-dependents",
            0,
            &[params![limit].to_vec(), texts(sources)].concat(),
        )
        .await?
        .take()
    }

    async fn mark(
        &self,
        Marks {
            paths,
            value,
            expires_at,
        }: &Marks,
    ) -> Result<()> {
        run(
            self,
            "mark",
            0,
            &[params![value, expires_at].to_vec(), texts(paths)].concat(),
        )
        .await
        .map(drop)
    }

    async fn size(&self, tenant: &str) -> Result<u64> {
        run(self, "size", 0, params![tenant]).await?.take()
    }

    async fn sweep(&self, limit: u32, now: Instant) -> Result<u32> {
        run(self, "sweep", now, params![limit]).await?.take()
    }

    async fn tally(&self, sheet: &str, amounts: &[(String, u64)]) -> Result<Vec<u64>> {
        let amounts: Vec<_> = amounts
            .iter()
            .flat_map(|(name, amount)| params![name, amount].to_vec())
            .collect();
        self.script(TALLY, &[format!("tallies/{sheet}")], &amounts)
            .await?
            .repeat(Row::parse)
    }

    async fn tallies(&self, sheet: &str) -> Result<Vec<(String, u64)>> {
        let found = self
            .call("HGETALL", params![format!("{PREFIX}tallies/{sheet}")])
            .await?;
        found.repeat(|row| Ok((row.parse()?, row.parse()?)))
    }
}
