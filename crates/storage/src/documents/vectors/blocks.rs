//! The codes of a namespace's vectors in SQLite, in blocks that each cover a range of chunk ids.
//!
//! A trigger empties the stamp of a block whose chunks change. Making its codes anew takes too long
//! for a transaction, so the packer puts a token in the stamp's place, works without the lock, and
//! stores the codes only if its token is still there.

use std::ops::Range;

use whorl_ports::TimeSlice;
use whorl_types::Result;
use whorl_types::index::Space;

use super::codes::{self, Rotation};
use crate::documents::pacer::Pacer;
use crate::documents::statement::take_numbers;
use crate::row::{Row, params};
use crate::sqlite::Sqlite;

/// How many vectors a block holds at most.
const CAPACITY: u64 = 1024;

/// How many blocks, and how many true vectors, one statement reads.
const BLOCKS_AT_ONCE: u32 = 32;
const VECTORS_AT_ONCE: u32 = 128;

/// The end of the last block.
pub const NO_END: i64 = i64::MAX;

pub struct Block {
    /// The ids of the chunks that it covers.
    pub ids: Range<i64>,
    /// Absent if it must be packed first.
    pub codes: Option<Vec<u8>>,
}

/// The blocks of one namespace, for vectors of one space.
pub struct Blocks<'a> {
    pub sql: &'a dyn Sqlite,
    pub namespace: i64,
    pub space: &'a Space,
}

impl Blocks<'_> {
    /// Some blocks in order, from the one that covers the chunk `id`.
    pub fn read_from(&self, id: i64) -> Result<Vec<Block>> {
        let select = "
            SELECT first_id, (SELECT min(first_id) FROM blocks AS later
                              WHERE namespace = ?1 AND later.first_id > blocks.first_id),
                   iif(stamp = ?2, codes, NULL)
            FROM blocks WHERE namespace = ?1
              AND first_id >= (SELECT max(first_id) FROM blocks WHERE namespace = ?1 AND first_id <= ?3)
            ORDER BY first_id LIMIT ?4";
        let read = |row: &mut Row| {
            let ids = row.take()?..row.take::<Option<i64>>()?.unwrap_or(NO_END);
            Ok(Block {
                ids,
                codes: row.take()?,
            })
        };
        self.sql.all(
            select,
            params![self.namespace, self.space.stamp, id, BLOCKS_AT_ONCE],
            read,
        )
    }

    /// The chunks that meet a condition, and their true vectors end to end. In the condition, `?1`
    /// is the namespace and `?2` the stamp.
    pub fn vectors_where(&self, condition: &str) -> Result<(Vec<u64>, Vec<f32>)> {
        let select = format!(
            "SELECT group_concat(id), CAST(coalesce(group_concat(vector, ''), '') AS BLOB)
             FROM (SELECT id, vector FROM chunks WHERE {condition})"
        );
        let read = |row: &mut Row| {
            Ok((
                take_numbers(row)?,
                codes::floats(&row.take::<Vec<u8>>()?).collect(),
            ))
        };
        self.sql
            .one(&select, params![self.namespace, self.space.stamp], read)
    }

    /// Packs each block that has changed, but for a last one with room left, which the next write
    /// would only outdate again.
    pub async fn pack_full(&self, pacer: &mut Pacer) -> Result<()> {
        let outdated =
            "SELECT first_id FROM blocks WHERE namespace = ?1 AND stamp <> ?2 AND first_id > ?3
                        ORDER BY first_id LIMIT 1";
        let mut after = -1;
        while let Some(first) = self.sql.first(
            outdated,
            params![self.namespace, self.space.stamp, after],
            Row::take,
        )? {
            let is_open =
                self.end_of(first)? == NO_END && self.nth_id(first..NO_END, CAPACITY)?.is_none();
            if !is_open {
                self.pack(first, pacer).await?;
            }
            after = first;
        }
        Ok(())
    }

    /// Makes the codes of the block that begins at `first`, and stores them unless it has changed
    /// meanwhile. Gives nothing if no block begins there any more.
    pub async fn pack(&self, first: i64, pacer: &mut Pacer) -> Result<Option<Block>> {
        let token = format!("packing {:x}", pacer.system.random());
        let claim = async { self.sql.transaction(|| self.claim(first, &token)) };
        let Some(end) = pacer.write(claim).await? else {
            return Ok(None);
        };

        let codes = self
            .encode(first..end, TimeSlice::start(pacer.system))
            .await?;
        let update = "UPDATE blocks SET stamp = ?1, codes = ?2
                      WHERE namespace = ?3 AND first_id = ?4 AND stamp = ?5";
        let parameters = params![self.space.stamp, codes, self.namespace, first, token];
        pacer
            .write(async { self.sql.run(update, parameters) })
            .await?;
        Ok(Some(Block {
            ids: first..end,
            codes: Some(codes),
        }))
    }

    /// Leaves the token on a block, gives the block a good size, and returns its end.
    fn claim(&self, first: i64, token: &str) -> Result<Option<i64>> {
        let claim =
            "UPDATE blocks SET stamp = ?3 WHERE namespace = ?1 AND first_id = ?2 RETURNING 1";
        if self
            .sql
            .execute(claim, params![self.namespace, first, token])?
            .is_empty()
        {
            return Ok(None);
        }

        // One that has shrunk takes in the next.
        let mut end = self.end_of(first)?;
        while end != NO_END && self.nth_id(first..end, CAPACITY / 4)?.is_none() {
            let delete = "DELETE FROM blocks WHERE namespace = ?1 AND first_id = ?2";
            self.sql.run(delete, params![self.namespace, end])?;
            end = self.end_of(first)?;
        }

        // One that has grown too large is split.
        if let Some(overflow) = self.nth_id(first..end, CAPACITY)? {
            let insert = "INSERT INTO blocks (namespace, first_id) VALUES (?1, ?2)";
            self.sql.run(insert, params![self.namespace, overflow])?;
            end = overflow;
        }
        Ok(Some(end))
    }

    fn end_of(&self, first: i64) -> Result<i64> {
        let select = "SELECT min(first_id) FROM blocks WHERE namespace = ?1 AND first_id > ?2";
        let next: Option<i64> = self
            .sql
            .one(select, params![self.namespace, first], Row::take)?;
        Ok(next.unwrap_or(NO_END))
    }

    /// The chunk in a range that has `n` with vectors before it, if there are so many.
    fn nth_id(&self, ids: Range<i64>, n: u64) -> Result<Option<i64>> {
        let select =
            "SELECT id FROM chunks WHERE namespace = ?1 AND stamp = ?2 AND id >= ?3 AND id < ?4
                      ORDER BY id LIMIT 1 OFFSET ?5";
        self.sql.first(
            select,
            params![self.namespace, self.space.stamp, ids.start, ids.end, n],
            Row::take,
        )
    }

    async fn encode(
        &self,
        Range { mut start, end }: Range<i64>,
        mut slice: TimeSlice,
    ) -> Result<Vec<u8>> {
        let rotation = Rotation::new(self.space.dimensions);
        let mut rotated = Vec::new();
        loop {
            let (chunks, vectors) = self.vectors_where(&format!(
                "namespace = ?1 AND stamp = ?2 AND id >= {start} AND id < {end}
                 ORDER BY id LIMIT {VECTORS_AT_ONCE}"
            ))?;
            let Some(last) = chunks.iter().max() else {
                return Ok(codes::encode(rotated));
            };
            start = last.cast_signed() + 1;

            for (chunk, vector) in chunks
                .iter()
                .zip(vectors.chunks(self.space.dimensions.max(1) as usize))
            {
                rotated.push((*chunk, rotation.apply(vector.iter().copied())));
                slice.yield_if_spent().await;
            }
        }
    }
}
