//! What a search for the nearest vectors is given, and how its results are ordered.

use whorl_types::index::{Neighbour, Space};

use crate::documents::chunk_filter::ChunkFilter;

/// A search for the chunks whose vectors are nearest to one.
pub struct VectorQuery<'a> {
    pub space: &'a Space,
    pub vector: &'a [f32],
    pub filter: &'a ChunkFilter,
    /// How many to return.
    pub pool: usize,
    /// How many of the first of them must be the true nearest.
    pub limit: usize,
}

/// Sorts, nearest first, and cuts. Equal cosines keep the order of storing.
pub fn keep_nearest(found: &mut Vec<Neighbour>, count: usize) {
    found.sort_unstable_by(|a, b| b.cosine.total_cmp(&a.cosine).then(a.chunk.cmp(&b.chunk)));
    // A search that runs beside a write can meet a chunk twice.
    found.dedup();
    found.truncate(count);
}
