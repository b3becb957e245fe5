//! Values that expire, found by key or by the meaning of a question.

use std::collections::BTreeMap;

use whorl_types::common::Instant;

use crate::Result;
use crate::bindings::exports::whorl::store::cache::{Item, Meaning, Neighbour, Pool};
use crate::sql::{Sql, json_array, params};

/// How many of a scope's newest questions are compared, and how many of them are returned.
const COMPARED: u32 = 1000;
const NEIGHBOURS: usize = 4;

/// How many expired values one write clears away.
const SWEPT: u32 = 32;

fn name(pool: Pool) -> &'static str {
    match pool {
        Pool::Replies => "replies",
        Pool::Reasoning => "reasoning",
    }
}

pub fn get(sql: &dyn Sql, tenant: &str, keys: Vec<String>, now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
    let found = sql.all(
        "SELECT key, value FROM cache WHERE tenant = ? AND key IN (SELECT value FROM json_each(?)) AND +expires_at > ?",
        params![tenant, json_array(keys.iter().map(String::as_str)), now],
        |row| Ok((row.take::<String>()?, row.take()?)),
    )?;
    let mut found = BTreeMap::from_iter(found);
    Ok(keys.iter().map(|key| found.remove(key)).collect())
}

pub fn nearest(
    sql: &dyn Sql,
    tenant: &str,
    meaning: &Meaning,
    similarity: f32,
    now: Instant,
) -> Result<Vec<Neighbour>> {
    let mut scored = sql.all(
        "SELECT vector, key, question FROM cache
         WHERE tenant = ? AND scope = ? AND +expires_at > ? AND length(vector) = ? ORDER BY tape_start DESC LIMIT ?",
        params![tenant, meaning.scope, now, (size_of_val(meaning.vector.as_slice()) as u64), COMPARED],
        |row| {
            let stored: Vec<u8> = row.take()?;
            let cosine: f32 =
                stored.as_chunks().0.iter().zip(&meaning.vector).map(|(a, b)| f32::from_le_bytes(*a) * b).sum();
            Ok((cosine, Neighbour { key: row.take()?, question: row.take()? }))
        },
    )?;
    scored.retain(|(cosine, _)| *cosine >= similarity);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().take(NEIGHBOURS).map(|(_, neighbour)| neighbour).collect())
}

pub fn put(sql: &dyn Sql, tenant: &str, pool: Pool, item: Item, max_bytes: u64, now: Instant) -> Result<()> {
    let (scope, question, vector) = item.meaning.map_or((None, None, None), |Meaning { scope, question, vector }| {
        (Some(scope), Some(question), Some(vector.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>()))
    });
    let size = (item.key.len()
        + item.value.len()
        + question.as_ref().map_or(0, String::len)
        + vector.as_ref().map_or(0, Vec::len)) as u64;
    if size > max_bytes {
        return Ok(());
    }
    sql.transaction(|| {
        let end_of_tape =
            "SELECT tape_start + size FROM cache WHERE tenant = ? AND pool = ? ORDER BY tape_start DESC LIMIT 1";
        let start: u64 = sql.first(end_of_tape, params![tenant, name(pool)], |row| row.take())?.unwrap_or(0);
        sql.run(
            "INSERT OR REPLACE INTO cache SELECT id, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM tenants WHERE id = ?",
            params![item.key, name(pool), start, size, item.expires_at, scope, question, vector, item.value, tenant],
        )?;
        let oldest_kept = (start + size).saturating_sub(max_bytes);
        sql.run(
            "DELETE FROM cache WHERE tenant = ? AND pool = ? AND tape_start < ?",
            params![tenant, name(pool), oldest_kept],
        )?;
        sql.run(
            "DELETE FROM cache WHERE rowid IN (SELECT rowid FROM cache WHERE expires_at <= ? LIMIT ?)",
            params![now, SWEPT],
        )
    })
}

pub fn forget_all(sql: &dyn Sql, tenant: &str) -> Result<()> {
    sql.run("DELETE FROM cache WHERE tenant = ?", params![tenant])
}

pub fn forget_replies(sql: &dyn Sql, tenant: &str) -> Result<()> {
    sql.run("DELETE FROM cache WHERE tenant = ? AND pool = ?", params![tenant, name(Pool::Replies)])
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::testing::database;

    #[test]
    fn a_value_goes_when_it_expires_or_when_newer_ones_fill_its_pool() {
        let sql = database();

        for (key, pool) in [("r", Pool::Reasoning), ("a", Pool::Replies), ("b", Pool::Replies), ("c", Pool::Replies)] {
            let item = Item { key: key.into(), value: vec![0; 99], meaning: None, expires_at: 50 };
            put(&sql, "acme", pool, item, 250, 0).unwrap();
        }
        let kept = |now| {
            get(&sql, "acme", ["r", "a", "b", "c"].map(String::from).into(), now)
                .unwrap()
                .iter()
                .map(Option::is_some)
                .collect::<Vec<_>>()
        };
        assert_eq!(kept(49), [true, false, true, true]);
        assert_eq!(kept(50), [false; 4]);
    }
}
