//! BM25, in Lucene's form, over the chunks of one namespace.

use std::collections::HashMap;

use whorl_types::index::{Findings, Occurrences};

/// How soon a term that is repeated stops adding to the score.
const K1: f64 = 1.2;

/// How much a long chunk is marked down.
const B: f64 = 0.75;

/// Stems that shape an English question, and that its answer need not hold.
#[rustfmt::skip]
const FRAMING: &[&str] = &[
    "about", "ani", "get", "happen", "know", "long", "mani", "mean", "much", "need", "often",
    "pleas", "take", "tell", "want",
];

/// What such a stem counts toward coverage. Any other word counts at least 1.
const FRAMING_WEIGHT: f64 = 0.25;

/// The words of a query, as the index is asked for them.
pub struct Terms {
    /// Each word's spellings in a row, the plain one first.
    pub spellings: Vec<String>,
    /// How many spellings each word has.
    pub per_word: usize,
}

impl Terms {
    /// For a search by vector alone.
    pub const NONE: Self = Self {
        spellings: Vec::new(),
        per_word: 1,
    };
}

/// How well one chunk matches a query.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub score: f64,
    /// The share of the query's terms that the chunk holds, rare ones counting more.
    /// A common one counts too, since the topic of a small namespace is in all of its chunks.
    pub coverage: f64,
}

/// One word of a query, and where it occurs.
struct Word<'a> {
    spellings: &'a [Occurrences],
    /// The inverse document frequency.
    rarity: f64,
    /// What it counts toward coverage.
    weight: f64,
}

impl<'a> Word<'a> {
    fn new(plain: &str, spellings: &'a [Occurrences], chunk_count: f64) -> Self {
        let holding = spellings
            .iter()
            .map(|spelling| spelling.chunk_count)
            .sum::<u64>()
            .max(1) as f64;
        // A commit between reading the statistics and the postings can leave `holding` the larger.
        let lacking = (chunk_count - holding).max(0.0);
        let rarity = ((lacking + 0.5) / (holding + 0.5)).ln_1p();
        let weight = if FRAMING.contains(&plain) {
            FRAMING_WEIGHT
        } else {
            1.0 + rarity
        };
        Self {
            spellings,
            rarity,
            weight,
        }
    }
}

/// The best `limit` chunks that hold any term. Equal scores keep the order of storing.
pub fn best(findings: &Findings, terms: &Terms, limit: usize) -> Vec<(u64, Match)> {
    let chunk_count = findings.chunk_count.max(1) as f64;
    let average_length = findings.term_count.max(1) as f64 / chunk_count;
    let plain = terms.spellings.iter().step_by(terms.per_word);
    let words = plain.zip(findings.terms.chunks(terms.per_word));
    let words: Vec<_> = words
        .map(|(plain, spellings)| Word::new(plain, spellings, chunk_count))
        .collect();
    let total_weight: f64 = words.iter().map(|word| word.weight).sum();

    let mut matches = HashMap::<u64, Match>::new();
    for word in words {
        for posting in word
            .spellings
            .iter()
            .flat_map(|spelling| &spelling.selected)
        {
            let count = f64::from(posting.count);
            let damping = K1 * (1.0 - B + B * f64::from(posting.length) / average_length);
            let found = matches.entry(posting.chunk).or_default();
            found.score += word.rarity * count / (count + damping);
            found.coverage += word.weight / total_weight;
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
        let terms = vec![Occurrences {
            chunk_count: 1,
            selected: vec![Posting {
                chunk: 1,
                count: 2,
                length: 20,
            }],
        }];
        let findings = Findings {
            chunk_count: 4,
            term_count: 40,
            terms,
            neighbours: Vec::new(),
            is_stale: false,
            is_torn: false,
        };
        let red = Terms {
            spellings: vec!["red".into()],
            per_word: 1,
        };
        // ln(1 + 3.5 / 1.5) × 2 / (2 + 1.2 × (0.25 + 0.75 × 20 / 10))
        assert!((best(&findings, &red, 1)[0].1.score - 1.203_972_8 * 2.0 / 4.1).abs() < 1e-6);
    }
}
