//! Metrics of a ranking at a cut-off, as trec_eval defines them: gain is linear, and a grade above
//! 0 is relevant.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// How relevant each document is to one query. It is written as a map from ids to grades, or as a
/// list of ids that each have the grade 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relevance {
    /// Distinct ids with their grades, sorted by id.
    pub grades: Vec<(String, i32)>,
}

impl Relevance {
    /// Whether any document is relevant.
    pub fn names_a_document(&self) -> bool {
        self.grades.iter().any(|(_, grade)| *grade > 0)
    }

    fn gain(&self, id: &str) -> i32 {
        let found = self.grades.iter().find(|(graded, _)| graded == id);
        found.map_or(0, |(_, grade)| (*grade).max(0))
    }
}

impl From<BTreeMap<String, i32>> for Relevance {
    fn from(grades: BTreeMap<String, i32>) -> Self {
        Self {
            grades: grades.into_iter().collect(),
        }
    }
}

impl Serialize for Relevance {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.grades.iter().map(|(id, grade)| (id, grade)))
    }
}

impl<'de> Deserialize<'de> for Relevance {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        field.deserialize_any(ListOrMap).map(Self::from)
    }
}

/// An untagged enum would read the id `17` as a number, and refuse it.
struct ListOrMap;

impl<'de> Visitor<'de> for ListOrMap {
    type Value = BTreeMap<String, i32>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of documents' ids, or a map from ids to grades")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, ids: A) -> Result<Self::Value, A::Error> {
        let ids = Vec::<String>::deserialize(SeqAccessDeserializer::new(ids))?;
        Ok(ids.into_iter().map(|id| (id, 1)).collect())
    }

    fn visit_map<A: MapAccess<'de>>(self, grades: A) -> Result<Self::Value, A::Error> {
        BTreeMap::deserialize(MapAccessDeserializer::new(grades))
    }
}

/// How good a ranking is. Each figure is from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Metrics {
    /// The share of the relevant documents that it has found.
    pub recall: f64,
    /// The share of its places that relevant documents fill.
    pub precision: f64,
    /// One over the rank of the first relevant document.
    pub mrr: f64,
    /// Its discounted gain, as a share of the best that is possible.
    pub ndcg: f64,
}

impl Metrics {
    /// Scores the first `k` of `ranked`, which holds distinct ids, the best first.
    pub fn of(ranked: &[&str], relevance: &Relevance, k: usize) -> Self {
        let gains: Vec<_> = ranked.iter().take(k).map(|id| relevance.gain(id)).collect();
        let mut best: Vec<_> = relevance
            .grades
            .iter()
            .map(|(_, grade)| *grade)
            .filter(|grade| *grade > 0)
            .collect();
        best.sort_unstable_by(|a, b| b.cmp(a));

        let found = gains.iter().filter(|gain| **gain > 0).count() as f64;
        let first = gains.iter().position(|gain| *gain > 0);
        Self {
            recall: share(found, best.len() as f64),
            precision: share(found, k as f64),
            mrr: first.map_or(0.0, |at| 1.0 / (at + 1) as f64),
            ndcg: share(discounted_gain(&gains, k), discounted_gain(&best, k)),
        }
    }

    /// The mean of each figure, or nothing for no rankings.
    pub fn mean(all: &[Self]) -> Option<Self> {
        let mean =
            |figure: fn(&Self) -> f64| all.iter().map(figure).sum::<f64>() / all.len() as f64;
        (!all.is_empty()).then(|| Self {
            recall: mean(|it| it.recall),
            precision: mean(|it| it.precision),
            mrr: mean(|it| it.mrr),
            ndcg: mean(|it| it.ndcg),
        })
    }
}

fn discounted_gain(gains: &[i32], k: usize) -> f64 {
    let ranked = (1..).zip(gains.iter().take(k));
    ranked
        .map(|(rank, gain)| f64::from(*gain) / f64::from(rank + 1).log2())
        .sum()
}

fn share(part: f64, whole: f64) -> f64 {
    if part > 0.0 { part / whole } else { 0.0 }
}
