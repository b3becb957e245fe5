//! Vector search in SQLite: scan the codes of all chunks, then read the true vectors of those that
//! could be nearest.

use whorl_ports::TimeSlice;
use whorl_types::Result;
use whorl_types::index::Neighbour;

use super::blocks::{Block, Blocks, NO_END};
use super::codes::{self, Rotation};
use super::query::{VectorQuery, keep_nearest};
use crate::documents::chunk_filter::Listed;
use crate::documents::namespace::Namespace;
use crate::documents::statement::id_list;
use crate::sqlite::Sqlite;

/// How many true vectors are read at once. So few candidates need no codes at all.
const BATCH: usize = 256;

/// A chunk, with a cosine that its true one seldom passes.
struct Candidate {
    chunk: u64,
    bound: f32,
}

pub async fn nearest(
    sql: &dyn Sqlite,
    namespace: &Namespace,
    query: &VectorQuery<'_>,
) -> Result<Vec<Neighbour>> {
    // A search reads megabytes, which would otherwise take a system call for each page. Nothing
    // else maps the file, because SQLite maps it anew whenever another connection has written.
    sql.run("PRAGMA mmap_size = 2147418112", &[])?;
    let blocks = Blocks {
        sql,
        namespace: namespace.id,
        space: query.space,
    };
    let mut slice = TimeSlice::start(namespace.system);

    // Codes that a write has outdated would have to be written anew, which takes longer than this.
    let filter = query.filter;
    let all_chunks = filter.chunk_count + filter.listed.len() as u64;
    if filter.meaning == Listed::Denied && all_chunks <= BATCH as u64 {
        let mut found = measure_where(&blocks, query.vector, "namespace = ?1 AND stamp = ?2")?;
        found.retain(|neighbour| filter.passes(neighbour.chunk));
        return Ok(found);
    }

    let mut candidates = if filter.meaning == Listed::Allowed && filter.listed.len() <= BATCH {
        filter
            .listed
            .iter()
            .map(|&chunk| Candidate {
                chunk,
                bound: f32::MAX,
            })
            .collect()
    } else {
        estimate(&blocks, namespace, query, &mut slice).await?
    };

    let (mut found, mut wanted) = (Vec::new(), query.pool);
    while !candidates.is_empty() {
        let rest = candidates.len().saturating_sub(wanted);
        candidates.select_nth_unstable_by(rest, |a, b| a.bound.total_cmp(&b.bound));
        found.extend(measure(&blocks, query.vector, candidates.drain(rest..))?);
        keep_nearest(&mut found, query.pool);

        if let Some(last_needed) = found.get(query.limit.saturating_sub(1)) {
            candidates.retain(|candidate| f64::from(candidate.bound) > last_needed.cosine);
        }
        wanted = BATCH;
        slice.yield_if_spent().await;
    }
    Ok(found)
}

/// Each chunk that passes the filter.
async fn estimate(
    blocks: &Blocks<'_>,
    namespace: &Namespace,
    query: &VectorQuery<'_>,
    slice: &mut TimeSlice,
) -> Result<Vec<Candidate>> {
    let rotated = Rotation::new(query.space.dimensions).apply(query.vector.iter().copied());
    let mut pacer = namespace.pacer();
    let mut candidates = Vec::new();

    // Blocks are split and merged meanwhile, so the place is kept as the first id not yet scanned.
    let mut next = 0;
    while next != NO_END {
        let mut page = blocks.read_from(next)?;
        match page.first() {
            None => break,
            Some(Block { ids, codes: None }) => {
                page = Vec::from_iter(blocks.pack(ids.start, &mut pacer).await?)
            }
            Some(_) => {}
        }

        for Block { ids, codes } in page {
            let Some(codes) = codes else { break };
            codes::scan(&codes, &rotated, |chunk, bound| {
                if chunk >= next.cast_unsigned() && query.filter.passes(chunk) {
                    candidates.push(Candidate { chunk, bound });
                }
            });
            next = ids.end;
        }
        slice.yield_if_spent().await;
    }
    Ok(candidates)
}

/// The true cosines of those candidates that still exist.
fn measure(
    blocks: &Blocks<'_>,
    query: &[f32],
    candidates: impl Iterator<Item = Candidate>,
) -> Result<Vec<Neighbour>> {
    let ids = id_list(candidates.map(|candidate| candidate.chunk));
    let condition = format!("+namespace = ?1 AND +stamp = ?2 AND id IN ({ids})");
    measure_where(blocks, query, &condition)
}

fn measure_where(blocks: &Blocks<'_>, query: &[f32], condition: &str) -> Result<Vec<Neighbour>> {
    let (chunks, vectors) = blocks.vectors_where(condition)?;
    let neighbour = |(chunk, vector)| Neighbour {
        chunk,
        cosine: f64::from(codes::dot(vector, query)),
    };
    Ok(chunks
        .into_iter()
        .zip(vectors.chunks(query.len().max(1)))
        .map(neighbour)
        .collect())
}
