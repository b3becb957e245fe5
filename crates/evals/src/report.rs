//! What a run has found.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whorl_definitions::dollars;

use crate::gate::{Gate, Results};
use crate::retrieval::Metrics;
use crate::score::{Score, Verdict};
use crate::statistics::Tally;

/// One case, run once.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Attempt {
    /// The worst of its scorers' verdicts.
    pub verdict: Verdict,
    /// The start of the answer. Absent if it rests on a sensitive, scoped or deleted document.
    pub output: Option<String>,
    /// One for each scorer.
    pub scores: Vec<Score>,
    /// How good its ranking is, for a search.
    pub metrics: Option<Metrics>,
    /// How long the answer took, without its grading.
    pub latency_ms: u32,
    /// The tokens of the answer, without its grading.
    pub tokens: u64,
    /// What the answer has cost, in picodollars. Absent if a model has no price.
    #[serde(with = "dollars")]
    pub usd: Option<u64>,
    /// What its grading has cost, likewise.
    #[serde(with = "dollars")]
    pub grading_usd: Option<u64>,
    /// The request in which it was made.
    pub trace_id: String,
}

/// All attempts at one case.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct CaseReport {
    /// The case's id.
    pub id: String,
    /// One for each round.
    pub attempts: Vec<Attempt>,
}

/// One run of a suite.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Report {
    /// Sorts by time.
    pub id: String,
    /// The suite's name.
    pub suite: String,
    /// The client's own name for the state of the suite.
    pub revision: Option<String>,
    /// When it began, in RFC 3339.
    pub created_at: String,
    /// The model under test, where the target has one.
    pub model: Option<String>,
    /// The prompt under test, as `name@version`.
    pub prompt: Option<String>,
    /// How many rounds it has, each of all cases.
    pub repeat: u32,
    /// Whether it counts for the labels that require its suite. A comparison does not.
    #[serde(default = "crate::order::promotes_by_default")]
    pub promotes: bool,
    /// How many attempts are stored.
    pub done: u32,
    /// How many attempts there are to make.
    pub total: u32,
    /// Why it could not go on when it was last advanced.
    pub stopped: Option<String>,
    /// What its reader should know.
    pub warnings: Vec<String>,
    /// Absent until the run has ended.
    pub summary: Option<Summary>,
    /// Absent until the run has ended.
    pub gate: Option<Gate>,
    /// Empty unless this one run was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<CaseReport>,
}

/// The figures of a whole run.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Summary {
    /// The mean of `rates`.
    pub pass_rate: f64,
    /// The pass rate of each round.
    pub rates: Vec<f64>,
    /// The lowest of `rates`.
    pub min_rate: f64,
    /// The highest of `rates`.
    pub max_rate: f64,
    /// How many of the rounds differ in which cases passed.
    pub distinct_results: u32,
    /// How many attempts have passed.
    pub passed: u32,
    /// How many attempts have failed.
    pub failed: u32,
    /// How many attempts could not be graded.
    pub ungraded: u32,
    /// The tokens of all answers.
    pub tokens: u64,
    /// What all answers have cost, in picodollars. Absent if a model has no price.
    #[serde(with = "dollars")]
    pub usd: Option<u64>,
    /// What their grading has cost, likewise.
    #[serde(with = "dollars")]
    pub grading_usd: Option<u64>,
    /// Half of the answers took no longer.
    pub median_latency_ms: u32,
    /// Nineteen in twenty took no longer.
    pub p95_latency_ms: u32,
    /// The means of the attempts' metrics, for a search.
    pub retrieval: Option<Metrics>,
}

impl CaseReport {
    /// How often it has passed.
    pub fn tally(&self) -> Tally {
        let passed = self
            .attempts
            .iter()
            .filter(|attempt| attempt.verdict == Verdict::Passed);
        Tally {
            passed: passed.count() as u32,
            runs: self.attempts.len() as u32,
        }
    }

    /// Why scorers gave it this verdict, each reason once.
    pub fn reasons(&self, verdict: Verdict) -> Vec<String> {
        let mut reasons = BTreeSet::new();
        for score in self.attempts.iter().flat_map(|attempt| &attempt.scores) {
            if score.verdict == verdict {
                let reason = score.reason.as_deref().unwrap_or("failed");
                reasons.insert(format!("{}: {reason}", score.scorer));
            }
        }
        Vec::from_iter(reasons)
    }

    fn has_passed_in(&self, round: usize) -> bool {
        self.attempts
            .get(round)
            .is_some_and(|attempt| attempt.verdict == Verdict::Passed)
    }
}

/// What the gate and a baseline take of a run.
pub fn results(cases: &[CaseReport]) -> Results {
    cases
        .iter()
        .map(|case| (case.id.clone(), case.tally()))
        .collect()
}

impl Summary {
    pub(crate) fn of(cases: &[CaseReport], repeat: u32) -> Self {
        let passes_in = |round| cases.iter().map(|case| case.has_passed_in(round)).collect();
        let rounds: Vec<Vec<bool>> = (0..repeat as usize).map(passes_in).collect();
        let rates: Vec<f64> = rounds.iter().map(|passes| share_true(passes)).collect();

        let attempts = || cases.iter().flat_map(|case| &case.attempts);
        let count = |verdict| {
            attempts()
                .filter(|attempt| attempt.verdict == verdict)
                .count() as u32
        };
        let metrics: Vec<_> = attempts().filter_map(|attempt| attempt.metrics).collect();

        let mut latencies: Vec<_> = attempts().map(|attempt| attempt.latency_ms).collect();
        latencies.sort_unstable();
        let percentile = |percent: usize| {
            latencies
                .get(latencies.len() * percent / 100)
                .copied()
                .unwrap_or(0)
        };

        Self {
            pass_rate: rates.iter().sum::<f64>() / f64::from(repeat.max(1)),
            min_rate: rates.iter().copied().fold(1.0, f64::min),
            max_rate: rates.iter().copied().fold(0.0, f64::max),
            rates,
            distinct_results: BTreeSet::from_iter(&rounds).len() as u32,
            passed: count(Verdict::Passed),
            failed: count(Verdict::Failed),
            ungraded: count(Verdict::Ungraded),
            tokens: attempts().map(|attempt| attempt.tokens).sum(),
            usd: total_cost(attempts().map(|attempt| attempt.usd)),
            grading_usd: total_cost(attempts().map(|attempt| attempt.grading_usd)),
            median_latency_ms: percentile(50),
            p95_latency_ms: percentile(95),
            retrieval: Metrics::mean(&metrics),
        }
    }
}

fn share_true(flags: &[bool]) -> f64 {
    flags.iter().filter(|flag| **flag).count() as f64 / flags.len().max(1) as f64
}

/// Unknown if any part is.
fn total_cost(mut costs: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    costs.try_fold(0, |sum: u64, cost| Some(sum.saturating_add(cost?)))
}
