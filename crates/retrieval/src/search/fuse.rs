//! From raw scores by keyword and by vector to one relevance, from 0 to 1.

use std::collections::BTreeMap;

use whorl_types::documents::{Breakdown, Hit};
use whorl_types::settings::Fusion;

/// Cosines closer than this are not stretched over the whole scale.
const NARROWEST_SPREAD: f64 = 0.1;

/// A list this long was cut, so its last score stands for all that it leaves out.
const FULL_LIST: usize = 100;

/// One ranking's scores, best first.
struct Ranking(Vec<f64>);

impl Ranking {
    fn of(hits: &[Hit], score: fn(&Breakdown) -> Option<f64>) -> Self {
        let mut scores: Vec<f64> = hits
            .iter()
            .filter_map(|hit| score(&hit.breakdown))
            .collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        Self(scores)
    }

    fn best(&self) -> f64 {
        self.0.first().copied().unwrap_or(0.0)
    }

    fn worst(&self) -> f64 {
        self.0.last().copied().unwrap_or(0.0)
    }

    /// A raw score as a number from 0, at `floor` or if it is absent, to 1 for the best.
    fn share(&self, score: Option<f64>, floor: f64, fusion: Fusion) -> f64 {
        score.map_or(0.0, |score| match fusion {
            Fusion::Scores if self.best() > floor => (score - floor) / (self.best() - floor),
            Fusion::Scores => 1.0,
            Fusion::Ranks(k) => {
                (f64::from(k) + 1.0)
                    / (f64::from(k) + 1.0 + self.0.partition_point(|other| *other > score) as f64)
            }
        })
    }
}

/// Sets each hit's relevance: the mean of its shares in the rankings that have found anything.
pub fn relevance(hits: &mut [Hit], fusion: Fusion) {
    let (keyword, vector) = (
        Ranking::of(hits, |it| it.keyword),
        Ranking::of(hits, |it| it.vector),
    );
    let keyword_floor = if keyword.0.len() >= FULL_LIST {
        keyword.worst()
    } else {
        0.0
    };
    let vector_floor = vector.worst().min(vector.best() - NARROWEST_SPREAD);
    for Hit { breakdown, .. } in hits {
        breakdown.relevance = match (keyword.0.is_empty(), vector.0.is_empty()) {
            (_, true) => keyword.share(breakdown.keyword, 0.0, Fusion::Scores),
            (true, _) => vector.share(breakdown.vector, vector_floor, Fusion::Scores),
            // To have no vector yet does not count against it.
            _ if !breakdown.is_embedded => keyword.share(breakdown.keyword, keyword_floor, fusion),
            _ => f64::midpoint(
                keyword.share(breakdown.keyword, keyword_floor, fusion),
                vector.share(breakdown.vector, vector_floor, fusion),
            ),
        };
    }
}

/// Keeps each document's most relevant passage, with the best raw scores of any of its passages.
pub fn by_document(mut hits: Vec<Hit>, fusion: Fusion) -> Vec<Hit> {
    relevance(&mut hits, fusion);
    hits.sort_by(|a, b| b.breakdown.relevance.total_cmp(&a.breakdown.relevance));

    let mut kept = Vec::<Hit>::new();
    let mut places = BTreeMap::new();
    for hit in hits {
        let document = (
            hit.passage.namespace.clone(),
            hit.passage.document_id.clone(),
        );
        let place = *places.entry(document).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(Hit {
                breakdown: best, ..
            }) => {
                best.keyword = higher(best.keyword, hit.breakdown.keyword);
                best.vector = higher(best.vector, hit.breakdown.vector);
                best.is_embedded &= hit.breakdown.is_embedded;
            }
            None => kept.push(hit),
        }
    }
    kept
}

fn higher(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}
