//! Vector search in SQLite: scan the codes of all, then read the true vectors of those that could be nearest.

use super::codes::{self, Rotation};
use super::{Neighbour, Search, keep_nearest};
use crate::library::{listed, unpack};
use crate::row::{Row, params};
use crate::sqlite::Sqlite;
use whorl_types::Result;
use whorl_types::index::Space;

const BLOCK: usize = 1024;

/// How many blocks are in memory at once.
const PAGE: u32 = 32;

/// How many true vectors are read at once. So few candidates need no codes at all.
const BATCH: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    All,
    /// Leaves the last block, which the next write would only outdate again.
    Full,
}

/// Chunks, and their vectors end to end.
fn read(sql: &dyn Sqlite, rows: &str, namespace: i64, space: &Space) -> Result<(Vec<u64>, Vec<u8>)> {
    let select = format!(
        "SELECT group_concat(id), CAST(coalesce(group_concat(vector, ''), '') AS BLOB)
         FROM (SELECT id, vector FROM chunks WHERE {rows})"
    );
    sql.one(&select, params![namespace, space.stamp], |row| Ok((unpack(row)?, row.take()?)))
}

/// Writes the codes of each block that has changed, one short transaction at a time.
pub fn pack(sql: &dyn Sqlite, namespace: i64, space: &Space, which: Which) -> Result<()> {
    let outdated = "SELECT first_id FROM blocks WHERE namespace = ?1 AND stamp <> ?2 ORDER BY first_id LIMIT 1";
    let next = || sql.first(outdated, params![namespace, space.stamp], Row::take);
    let pack_next = || next()?.map_or(Ok(false), |first| pack_one(sql, namespace, space, first, which));
    while next()?.is_some() && sql.transaction(pack_next)? {}
    Ok(())
}

/// A block that has grown too large is split, and one that has shrunk takes in the next. False if it is left alone.
fn pack_one(sql: &dyn Sqlite, namespace: i64, space: &Space, first: i64, which: Which) -> Result<bool> {
    let next: Option<i64> = sql.one(
        "SELECT min(first_id) FROM blocks WHERE namespace = ? AND first_id > ?",
        params![namespace, first],
        Row::take,
    )?;
    let rows = format!(
        "namespace = ?1 AND stamp = ?2 AND id >= {first} AND id < {} ORDER BY id LIMIT {}",
        next.unwrap_or(i64::MAX),
        BLOCK + 1
    );
    let count: u64 = sql.one(
        &format!("SELECT count(*) FROM (SELECT 1 FROM chunks WHERE {rows})"),
        params![namespace, space.stamp],
        Row::take,
    )?;
    match next {
        Some(next) if count < BLOCK as u64 / 4 => {
            return sql
                .run("DELETE FROM blocks WHERE namespace = ? AND first_id = ?", params![namespace, next])
                .map(|()| true);
        }
        None if which == Which::Full && count <= BLOCK as u64 => return Ok(false),
        _ => {}
    }
    let (chunks, vectors) = read(sql, &rows, namespace, space)?;
    if let Some(overflow) = chunks.get(BLOCK) {
        sql.run("INSERT INTO blocks (namespace, first_id) VALUES (?, ?)", params![namespace, overflow])?;
    }
    let rotation = Rotation::new(space.dimensions);
    let turned = vectors.chunks(4 * space.dimensions.max(1) as usize).map(|bytes| rotation.apply(codes::floats(bytes)));
    let block = codes::encode(chunks.into_iter().zip(turned).take(BLOCK).collect());
    let update = "UPDATE blocks SET stamp = ?, codes = ? WHERE namespace = ? AND first_id = ?";
    sql.run(update, params![space.stamp, block, namespace, first]).map(|()| true)
}

pub fn nearest(sql: &dyn Sqlite, namespace: i64, search: &Search) -> Result<Vec<Neighbour>> {
    // A search reads megabytes, which would otherwise take a system call for each page. Nothing else maps the file,
    // because SQLite maps it anew whenever another connection has written.
    sql.run("PRAGMA mmap_size = 2147418112", &[])?;
    let mut candidates = if search.sieve.keeps_listed && search.sieve.listed.len() <= BATCH {
        search.sieve.listed.iter().map(|chunk| (f32::MAX, *chunk)).collect()
    } else {
        estimate(sql, namespace, search)?
    };
    let (mut found, mut wanted) = (Vec::new(), search.pool);
    while !candidates.is_empty() {
        let rest = candidates.len().saturating_sub(wanted);
        candidates.select_nth_unstable_by(rest, |a, b| a.0.total_cmp(&b.0));
        found.extend(measure(sql, namespace, search, candidates.drain(rest..).map(|(_, chunk)| chunk))?);
        keep_nearest(&mut found, search.pool);
        if let Some((_, last_needed)) = found.get(search.limit.saturating_sub(1)) {
            candidates.retain(|(bound, _)| f64::from(*bound) > *last_needed);
        }
        wanted = BATCH;
    }
    Ok(found)
}

/// Each chunk that passes the sieve, after a bound on its cosine.
fn estimate(sql: &dyn Sqlite, namespace: i64, Search { space, vector, sieve, .. }: &Search) -> Result<Vec<(f32, u64)>> {
    let query = Rotation::new(space.dimensions).apply(vector.iter().copied());
    let select = "SELECT first_id, stamp = ?2, codes FROM blocks
                  WHERE namespace = ?1 AND first_id > ?3 ORDER BY first_id LIMIT ?4";
    let (mut candidates, mut after) = (Vec::new(), -1);
    loop {
        let read = |row: &mut Row| Ok((row.take::<i64>()?, row.take::<bool>()?, row.take::<Vec<u8>>()?));
        let page = sql.all(select, params![namespace, space.stamp, after, PAGE], read)?;
        if page.is_empty() {
            return Ok(candidates);
        }
        for (first, is_current, block) in page {
            if !is_current {
                pack(sql, namespace, space, Which::All)?;
                break;
            }
            codes::scan(&block, &query, |chunk, bound| {
                candidates.extend(sieve.passes(chunk).then_some((bound, chunk)))
            });
            after = first;
        }
    }
}

fn measure(
    sql: &dyn Sqlite,
    namespace: i64,
    search: &Search,
    chunks: impl Iterator<Item = u64>,
) -> Result<Vec<Neighbour>> {
    let (chunks, vectors) =
        read(sql, &format!("+namespace = ?1 AND +stamp = ?2 AND id IN ({})", listed(chunks)), namespace, search.space)?;
    let vectors: Vec<f32> = codes::floats(&vectors).collect();
    let cosines = vectors.chunks(search.vector.len().max(1)).map(|vector| f64::from(codes::dot(vector, search.vector)));
    Ok(chunks.into_iter().zip(cosines).collect())
}
