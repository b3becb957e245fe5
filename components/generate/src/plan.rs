//! Chooses the evidence among the hits, and puts it in an order that depends on nothing else.

use whorl_types::answers::Evidence;
use whorl_types::documents::{Hit, Passage};

/// A hit this far below the best shares only a common word with the query.
const WEAKEST_SHARE: f64 = 0.3;

/// The hits worth showing, with overlapping ones joined, numbered by source and start.
pub fn evidence(mut hits: Vec<Hit>) -> Vec<Evidence> {
    let best = hits.iter().map(|hit| hit.breakdown.relevance).fold(0.0, f64::max);
    hits.retain(|hit| hit.breakdown.relevance >= best * WEAKEST_SHARE);
    hits.sort_by(|a, b| (source(&a.passage), a.passage.start).cmp(&(source(&b.passage), b.passage.start)));
    hits.dedup_by(|next, kept| {
        let overlaps = source(&next.passage) == source(&kept.passage) && next.passage.start <= kept.passage.end;
        if overlaps {
            let repeated = (kept.passage.end - next.passage.start) as usize;
            kept.passage.text.extend(next.passage.text.chars().skip(repeated));
            kept.passage.end = kept.passage.end.max(next.passage.end);
            kept.score = kept.score.max(next.score);
        }
        overlaps
    });
    (1..).zip(hits).map(|(marker, hit)| Evidence { marker, hit }).collect()
}

fn source(passage: &Passage) -> (&str, &str, u32) {
    (&passage.document_id, &passage.namespace, passage.version)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hit;

    fn summary(hits: Vec<Hit>) -> Vec<String> {
        let describe = |Evidence { marker, hit: Hit { passage: p, .. } }| {
            format!("S{marker} {} {}-{} {}", p.document_id, p.start, p.end, p.text)
        };
        evidence(hits).into_iter().map(describe).collect()
    }

    #[test]
    fn evidence_is_ordered_by_source_and_start_whatever_the_scores() {
        let hits = vec![hit("b", 0, "x", 3.0), hit("a", 100, "y", 2.0), hit("a", 20, "z", 1.0)];
        assert_eq!(summary(hits), ["S1 a 20-21 z", "S2 a 100-101 y", "S3 b 0-1 x"]);
    }

    #[test]
    fn overlapping_chunks_become_one_exact_span() {
        assert_eq!(summary(vec![hit("a", 2, "日🙂cd", 1.0), hit("a", 0, "aé日🙂", 1.0)]), ["S1 a 0-6 aé日🙂cd"]);
    }

    #[test]
    fn a_hit_far_below_the_best_is_dropped() {
        assert_eq!(summary(vec![hit("a", 0, "x", 1.0), hit("b", 0, "y", 10.0)]), ["S1 b 0-1 y"]);
    }
}
