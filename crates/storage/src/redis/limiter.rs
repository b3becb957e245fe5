//! Limits on rate and concurrency in Redis, by its clock alone.

use whorl_tenancy::limiter::{Decision, LEASE_MS, Limit, Refusal};
use whorl_types::Result;
use whorl_types::access::Lease;

use super::client::Redis;
use crate::row::{Row, params};

const EXTEND: &str = "local time = redis.call('TIME')
for _, slots in ipairs(KEYS) do
  redis.call('ZADD', slots, time[1] * 1000 + math.floor(time[2] / 1000) + ARGV[2], ARGV[1])
  redis.call('PEXPIRE', slots, ARGV[2])
end";

const RELEASE: &str = "for _, slots in ipairs(KEYS) do redis.call('ZREM', slots, ARGV[1]) end";

fn slots(limit: &str) -> String {
    format!("slots/{limit}")
}

pub async fn enter(redis: &Redis, limits: &[Limit], holder: &str) -> Result<Decision> {
    let (mut keys, mut arguments) = (Vec::new(), params![holder, LEASE_MS].to_vec());
    for limit in limits {
        keys.extend([format!("buckets/{}", limit.name), slots(&limit.name)]);
        arguments.extend_from_slice(params![limit.cost_us(), limit.pace.concurrent_requests]);
    }
    let mut reply = redis
        .script(include_str!("limiter.lua"), &keys, &arguments)
        .await?;
    Ok(match reply.take::<Option<u32>>()? {
        Some(at) => Err(Refusal {
            at: at as usize,
            wait_ms: reply.take()?,
        }),
        None => Ok(reply.repeat(Row::take)?),
    })
}

/// Returns the wait if the bucket lacks `needed_us`. Without that, it is changed whatever it holds.
pub async fn draw(
    redis: &Redis,
    bucket: &str,
    needed_us: Option<i64>,
    change_us: i64,
) -> Result<Option<u64>> {
    let keys = [format!("buckets/{bucket}")];
    redis
        .script(
            include_str!("draw.lua"),
            &keys,
            params![needed_us, change_us],
        )
        .await?
        .take()
}

pub async fn extend(redis: &Redis, lease: &Lease) -> Result<()> {
    let keys: Vec<_> = lease.limits.iter().map(|limit| slots(limit)).collect();
    redis
        .insist(EXTEND, &keys, params![lease.holder, LEASE_MS])
        .await
        .map(drop)
}

pub async fn release(redis: &Redis, lease: &Lease) -> Result<()> {
    let keys: Vec<_> = lease.limits.iter().map(|limit| slots(limit)).collect();
    redis
        .insist(RELEASE, &keys, params![lease.holder])
        .await
        .map(drop)
}
