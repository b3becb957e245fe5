//! Values that expire, found by key or by the meaning of a question.
//!
//! A tenant's pool is a log that only grows at its end. Each value has its offset there as its
//! alias, so the oldest are one range.

use whorl_keyspace::{Condition, Fence, Order, Record, Records, Span, with_owners};
use whorl_types::common::{Caller, Instant};
use whorl_types::routing::{Item, Meaning, Neighbour, Pool};
use whorl_types::{Result, sources};

/// How many of a scope's newest questions are compared, and how many of them are returned.
const COMPARED: u32 = 1000;
const NEIGHBOURS: usize = 4;

fn log_path(tenant: &str, pool: Pool) -> String {
    match pool {
        Pool::Replies => format!("{tenant}/tapes/replies/"),
        Pool::Reasoning => format!("{tenant}/tapes/reasoning/"),
    }
}

fn path(tenant: &str, key: &str) -> String {
    format!("{tenant}/cache/{key}")
}

fn scope_path(tenant: &str, meaning: &Meaning) -> String {
    format!(
        "{tenant}/meanings/{}/{}/",
        meaning.scope,
        meaning.vector.len()
    )
}

/// One result for each key.
pub async fn get(
    records: &dyn Records,
    tenant: &str,
    keys: &[String],
    now: Instant,
) -> Result<Vec<Option<Vec<u8>>>> {
    records
        .get(
            &keys.iter().map(|key| path(tenant, key)).collect::<Vec<_>>(),
            now,
        )
        .await
}

/// The few nearest questions in the same scope whose cosine is at least `similarity`. A meaning is
/// stored as its vector and then its question, under a path that ends with the value's key.
pub async fn nearest(
    records: &dyn Records,
    tenant: &str,
    meaning: &Meaning,
    similarity: f32,
    now: Instant,
) -> Result<Vec<Neighbour>> {
    let stored = records
        .scan(
            &Span::under(Order::Path, &scope_path(tenant, meaning)),
            true,
            COMPARED,
            now,
        )
        .await?;
    let compare = |(path, value): &(String, Vec<u8>)| {
        let (vector, question) = value.split_at_checked(size_of_val(meaning.vector.as_slice()))?;
        let cosine: f32 = vector
            .as_chunks()
            .0
            .iter()
            .zip(&meaning.vector)
            .map(|(a, b)| f32::from_le_bytes(*a) * b)
            .sum();
        let (key, question) = (path.rsplit('/').next()?, str::from_utf8(question).ok()?);
        (cosine >= similarity).then(|| {
            (
                cosine,
                Neighbour {
                    key: key.into(),
                    question: question.into(),
                },
            )
        })
    };
    let mut near: Vec<_> = stored.iter().filter_map(compare).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(near
        .into_iter()
        .take(NEIGHBOURS)
        .map(|(_, neighbour)| neighbour)
        .collect())
}

/// Keeps a value, which rests on the caller's end user and sources. It also drops the pool's oldest
/// values beyond `max_bytes`.
pub async fn put(
    records: &dyn Records,
    caller: &Caller,
    pool: Pool,
    item: Item,
    max_bytes: u64,
    now: Instant,
) -> Result<()> {
    let tenant = caller.tenant.as_str();
    let user = caller.user.as_ref().map(|name| sources::user(tenant, name));
    let sources = with_owners(tenant, caller.sources.iter().cloned().chain(user).collect());
    let fence = Fence::new(caller.grant.since)
        .tenant(tenant)
        .sources(sources.clone());

    let meaning = item.meaning.map(|meaning| {
        let vector = meaning.vector.iter().flat_map(|x| x.to_le_bytes());
        (
            scope_path(tenant, &meaning),
            vector.chain(meaning.question.bytes()).collect::<Vec<u8>>(),
        )
    });
    let size = (item.key.len()
        + item.value.len()
        + meaning.as_ref().map_or(0, |(_, value)| value.len())) as u64;
    if size > max_bytes {
        return Ok(());
    }
    let log = log_path(tenant, pool);
    let end = records
        .tally("tapes", &[(log.clone(), size)])
        .await?
        .pop()
        .unwrap_or(size);
    let offset = format!("{:016x}", end.saturating_sub(size));
    let meaning = meaning.map(|(scope, value)| (format!("{scope}{offset}/{}", item.key), value));
    for (path, value) in [(path(tenant, &item.key), item.value)]
        .into_iter()
        .chain(meaning)
    {
        let record = Record {
            path,
            alias: Some(format!("{log}{offset}")),
            expires_at: Some(item.expires_at),
            value,
            sources: sources.clone(),
            fence: Some(fence.clone()),
            ..Record::default()
        };
        records.put(record, Condition::Always, now).await?;
    }
    let before = format!("{log}{:016x}", end.saturating_sub(max_bytes));
    records
        .erase(&Span {
            order: Order::Alias,
            after: log,
            before,
        })
        .await
}
