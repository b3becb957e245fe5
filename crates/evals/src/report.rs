//! What a run has found. It is stored in this form, and is the reply of the API and the JSON report.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whorl_types::Usd;

use crate::gate::{Gate, Record, Results};
use crate::retrieval::Metrics;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// A scorer could not decide. That never passes, and says nothing of the answer.
    Ungraded,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Score {
    pub scorer: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub reason: Option<String>,
}

/// One case, run once.
#[derive(Clone, Deserialize, Serialize)]
pub struct Attempt {
    pub verdict: Verdict,
    /// Absent if it rests on a sensitive, scoped or deleted document.
    pub output: Option<String>,
    pub scores: Vec<Score>,
    pub metrics: Option<Metrics>,
    pub latency_ms: u32,
    pub tokens: u64,
    /// Absent if a model has no price.
    pub usd: Option<Usd>,
    pub grading_usd: Option<Usd>,
    pub trace_id: String,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct CaseReport {
    pub id: String,
    /// One for each round.
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Report {
    pub id: String,
    pub suite: String,
    /// The client's own name for the state of the suite.
    pub revision: Option<String>,
    pub created_at: String,
    pub model: Option<String>,
    /// As `name@version`.
    pub prompt: Option<String>,
    pub repeat: usize,
    /// In attempts.
    pub done: usize,
    pub total: usize,
    pub warnings: Vec<String>,
    /// These two are absent until the run has ended.
    pub summary: Option<Summary>,
    pub gate: Option<Gate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<CaseReport>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Summary {
    /// The mean of `rates`, which has one for each round.
    pub pass_rate: f64,
    pub rates: Vec<f64>,
    pub min_rate: f64,
    pub max_rate: f64,
    /// How many of the rounds differ in which cases passed.
    pub distinct_results: usize,
    pub passed: u32,
    pub failed: u32,
    pub ungraded: u32,
    pub tokens: u64,
    pub usd: Option<Usd>,
    pub grading_usd: Option<Usd>,
    pub median_latency_ms: u32,
    pub p95_latency_ms: u32,
    pub retrieval: Option<Metrics>,
}

impl CaseReport {
    pub fn record(&self) -> Record {
        let passed = self.attempts.iter().filter(|attempt| attempt.verdict == Verdict::Passed).count();
        Record { passed: passed as u32, runs: self.attempts.len() as u32 }
    }

    /// Why it did not pass in this way, each reason once.
    pub fn reasons(&self, verdict: Verdict) -> Vec<String> {
        let scores = self.attempts.iter().flat_map(|attempt| &attempt.scores).filter(|score| score.verdict == verdict);
        let reasons = scores.map(|score| format!("{}: {}", score.scorer, score.reason.as_deref().unwrap_or("failed")));
        BTreeSet::from_iter(reasons).into_iter().collect()
    }
}

pub fn results(cases: &[CaseReport]) -> Results {
    cases.iter().map(|case| (case.id.clone(), case.record())).collect()
}

impl Summary {
    pub fn of(cases: &[CaseReport], repeat: usize) -> Self {
        let attempts = || cases.iter().flat_map(|case| &case.attempts);
        let has_passed = |case: &CaseReport, round| {
            case.attempts.get(round).is_some_and(|it: &Attempt| it.verdict == Verdict::Passed)
        };
        let rounds: Vec<Vec<_>> =
            (0..repeat).map(|round| cases.iter().map(|case| has_passed(case, round)).collect()).collect();
        let rate =
            |round: &Vec<bool>| round.iter().filter(|passed| **passed).count() as f64 / cases.len().max(1) as f64;
        let rates: Vec<_> = rounds.iter().map(rate).collect();
        let count = |verdict| attempts().filter(|attempt| attempt.verdict == verdict).count() as u32;
        let cost = |part: fn(&Attempt) -> Option<Usd>| {
            attempts().try_fold(0, |sum: u64, it| Some(sum.saturating_add(part(it)?.0))).map(Usd)
        };
        let mut latencies: Vec<_> = attempts().map(|attempt| attempt.latency_ms).collect();
        latencies.sort_unstable();
        let percentile = |percent: usize| latencies.get(latencies.len() * percent / 100).copied().unwrap_or(0);
        Self {
            pass_rate: rates.iter().sum::<f64>() / repeat.max(1) as f64,
            min_rate: rates.iter().copied().fold(1.0, f64::min),
            max_rate: rates.iter().copied().fold(0.0, f64::max),
            rates,
            distinct_results: BTreeSet::from_iter(&rounds).len(),
            passed: count(Verdict::Passed),
            failed: count(Verdict::Failed),
            ungraded: count(Verdict::Ungraded),
            tokens: attempts().map(|attempt| attempt.tokens).sum(),
            usd: cost(|attempt| attempt.usd),
            grading_usd: cost(|attempt| attempt.grading_usd),
            median_latency_ms: percentile(50),
            p95_latency_ms: percentile(95),
            retrieval: Metrics::mean(&attempts().filter_map(|attempt| attempt.metrics).collect::<Vec<_>>()),
        }
    }
}
