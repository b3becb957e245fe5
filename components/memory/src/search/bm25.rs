//! BM25, in Lucene's form, over the chunks of one namespace.

use std::collections::HashMap;

use whorl_types::index::{Findings, Occurrences};

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// Stems that shape an English question, and that its answer need not hold.
#[rustfmt::skip]
const FRAMING: &[&str] = &[
    "about", "ani", "get", "happen", "know", "long", "mani", "mean", "much", "need", "often", "pleas", "take",
    "tell", "want",
];

#[derive(Clone, Copy, Default)]
pub struct Match {
    pub score: f64,
    /// The share of the query's terms that the chunk holds, rare ones counting more.
    /// A common one counts too, since the topic of a small namespace is in all of its chunks.
    pub coverage: f64,
}

/// The best `limit` chunks that hold any term. Equal scores keep the order of storing.
///
/// `spellings` is how many of the probe's `terms` in a row stand for one word.
pub fn best(findings: &Findings, terms: &[String], spellings: usize, limit: usize) -> Vec<(u64, Match)> {
    let chunk_count = findings.chunk_count.max(1) as f64;
    let average_length = findings.term_count.max(1) as f64 / chunk_count;
    // A commit between reading the statistics and the postings can leave `holding` the larger.
    let rarity = |word: &[Occurrences]| {
        let holding = word.iter().map(|spelling| spelling.chunk_count).sum::<u64>().max(1) as f64;
        (((chunk_count - holding).max(0.0) + 0.5) / (holding + 0.5)).ln_1p()
    };
    let words = findings.terms.chunks(spellings).zip(terms.iter().step_by(spellings)).map(|(word, term)| {
        (word, rarity(word), if FRAMING.contains(&term.as_str()) { 0.25 } else { 1.0 + rarity(word) })
    });
    let (mut matches, whole) = (HashMap::<u64, Match>::new(), words.clone().map(|(.., weight)| weight).sum::<f64>());
    for (word, rarity, weight) in words {
        for posting in word.iter().flat_map(|spelling| &spelling.selected) {
            let count = f64::from(posting.count);
            let damping = K1 * (1.0 - B + B * f64::from(posting.length) / average_length);
            let found = matches.entry(posting.chunk).or_default();
            found.score += rarity * count / (count + damping);
            found.coverage += weight / whole;
        }
    }
    let mut ranked = Vec::from_iter(matches);
    ranked.sort_unstable_by(|a, b| b.1.score.total_cmp(&a.1.score).then(a.0.cmp(&b.0)));
    ranked.truncate(limit);
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;
    use whorl_types::index::Posting;

    #[test]
    fn the_score_is_lucenes() {
        let terms = vec![Occurrences { chunk_count: 1, selected: vec![Posting { chunk: 1, count: 2, length: 20 }] }];
        let findings =
            Findings { chunk_count: 4, term_count: 40, terms, neighbours: Vec::new(), is_stale: false, is_torn: false };
        // ln(1 + 3.5 / 1.5) × 2 / (2 + 1.2 × (0.25 + 0.75 × 20 / 10))
        assert!((best(&findings, &["red".into()], 1, 1)[0].1.score - 1.203_972_8 * 2.0 / 4.1).abs() < 1e-6);
    }
}
