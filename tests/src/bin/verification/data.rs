//! The labelled sets, and the figures that are reported of them.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use whorl_e2e::models::json_lines;

/// The cases of one split of SciFact or ExpertQA.
pub fn claims(folder: &Path, name: &str, split: &str) -> Vec<Value> {
    let all = json_lines(folder.join(format!("{name}.jsonl"))).into_iter();
    all.filter(|case| case["split"] == split).collect()
}

/// RAGTruth's answers.
pub fn answers(folder: &Path) -> Vec<Value> {
    json_lines(folder.join("ragtruth.jsonl"))
}

/// The code points from an object's `start` to its `end`.
pub fn place(object: &Value) -> Range<u32> {
    let at = |field: &str| object[field].as_u64().unwrap() as u32;
    at("start")..at("end")
}

pub fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether people have marked no part of these code points of an answer as unfaithful.
pub fn is_true(answer: &Value, part: &Range<u32>) -> bool {
    let mut spans = answer["false_spans"].as_array().unwrap().iter();
    !spans.any(|span| overlap(&place(span), part))
}

/// How many were kept and how many were not, of the false and of the true.
#[derive(Default)]
pub struct Confusion([[f64; 2]; 2]);

impl Confusion {
    pub fn add(&mut self, is_true: bool, is_kept: bool) {
        self.0[usize::from(is_true)][usize::from(is_kept)] += 1.0;
    }

    pub const COLUMNS: &str = "True ones kept | False ones called supported | Balanced accuracy";

    pub fn cells(&self) -> String {
        let [wrongly, rightly] = self.0.map(|[no, yes]| 100.0 * yes / (no + yes));
        format!(
            "{rightly:.1}% | {wrongly:.1}% | {:.1}",
            (rightly + 100.0 - wrongly) / 2.0
        )
    }
}

/// For each band of scores, their mean and the share of the claims that are true.
pub fn reliability(scored: &[(f64, bool)]) -> String {
    let bands = [0.0, 0.5, 0.7, 0.85, 0.95, 1.01];
    let band = |[low, high]: &[f64; 2]| {
        let inside = Vec::from_iter(
            scored
                .iter()
                .filter(|(score, _)| (*low..*high).contains(score)),
        );
        let count = inside.len() as f64;
        let mean = inside.iter().map(|(score, _)| score).sum::<f64>() / count;
        let share = inside.iter().filter(|(_, is_true)| *is_true).count() as f64 / count;
        format!("{mean:.2}: {:.0}% of {count}", 100.0 * share)
    };
    Vec::from_iter(bands.array_windows().map(band)).join(" | ")
}
