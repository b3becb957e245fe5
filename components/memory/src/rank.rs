//! BM25, in Lucene's form, over the chunks of one namespace.

use std::collections::{BTreeMap, BTreeSet};

use crate::bindings::whorl::store::library::IndexSlice;

const K1: f64 = 1.2;
const B: f64 = 0.75;

#[derive(Debug, PartialEq)]
pub struct Ranked {
    pub chunk: u64,
    pub document: u64,
    pub score: f64,
}

/// The best `limit` chunks that hold any term. Equal scores keep the order of storing.
pub fn best(index: &IndexSlice, limit: usize, one_per_document: bool) -> Vec<Ranked> {
    let chunk_count = index.chunk_count.max(1) as f64;
    let average_length = index.term_count.max(1) as f64 / chunk_count;
    let mut scored = BTreeMap::new();
    for postings in &index.postings {
        let holding = postings.len() as f64;
        // A commit between reading the statistics and the postings can leave `holding` the larger.
        let rarity = (((chunk_count - holding).max(0.0) + 0.5) / (holding + 0.5)).ln_1p();
        for posting in postings {
            let count = f64::from(posting.count);
            let damping = K1 * (1.0 - B + B * f64::from(posting.length) / average_length);
            let unscored = Ranked { chunk: posting.chunk, document: posting.document, score: 0.0 };
            scored.entry(posting.chunk).or_insert(unscored).score += rarity * count / (count + damping);
        }
    }
    let mut ranked: Vec<Ranked> = scored.into_values().collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut seen = BTreeSet::new();
    ranked.into_iter().filter(|ranked| !one_per_document || seen.insert(ranked.document)).take(limit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::whorl::store::library::Posting;

    fn posting(chunk: u64, document: u64, count: u32, length: u32) -> Posting {
        Posting { chunk, document, count, length }
    }

    #[test]
    fn the_score_is_lucenes() {
        let index = IndexSlice { chunk_count: 4, term_count: 40, postings: vec![vec![posting(1, 1, 2, 20)]] };
        // ln(1 + 3.5 / 1.5) × 2 / (2 + 1.2 × (0.25 + 0.75 × 20 / 10))
        assert!((best(&index, 1, false)[0].score - 1.203_972_8 * 2.0 / 4.1).abs() < 1e-6);
    }

    #[test]
    fn a_document_is_represented_by_its_best_chunk() {
        let postings = vec![vec![posting(1, 1, 2, 10), posting(2, 1, 3, 10), posting(3, 2, 1, 10)]];
        let index = IndexSlice { chunk_count: 9, term_count: 90, postings };
        let chunks = |one_per_document| best(&index, 2, one_per_document).iter().map(|r| r.chunk).collect::<Vec<_>>();
        assert_eq!(chunks(false), [2, 1]);
        assert_eq!(chunks(true), [2, 3]);
    }
}
