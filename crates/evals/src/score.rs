//! What one scorer says of one answer.

use serde::{Deserialize, Serialize};

/// From the best to the worst, so that an attempt has the greatest of its scorers' verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The answer is as expected.
    Passed,
    /// The answer is not.
    Failed,
    /// A scorer could not decide. That never passes, and says nothing of the answer.
    Ungraded,
}

/// One scorer's verdict.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Score {
    /// The scorer's name in `expect`.
    pub scorer: String,
    /// What it has decided.
    pub verdict: Verdict,
    /// From 0 to 1, for a scorer that measures.
    pub score: Option<f64>,
    /// Why the answer has not passed.
    pub reason: Option<String>,
}

impl Score {
    /// Passes unless there is a problem.
    pub(crate) fn unless(scorer: &str, problem: Option<String>) -> Self {
        let verdict = if problem.is_some() {
            Verdict::Failed
        } else {
            Verdict::Passed
        };
        Self {
            scorer: scorer.into(),
            verdict,
            score: None,
            reason: problem,
        }
    }

    /// Passes if `score` reaches `least`. A cosine below 0 counts as 0, and one that rounding has
    /// put above 1 as 1.
    pub(crate) fn at_least(scorer: &str, score: f64, least: f64, remark: Option<&str>) -> Self {
        if !score.is_finite() {
            return Self::ungraded(scorer, "the score is not a number".into());
        }

        let score = score.clamp(0.0, 1.0);
        let remark = remark
            .map(|text| format!(": {text:.300}"))
            .unwrap_or_default();
        let problem = (score < least).then(|| format!("{score:.2} is under {least}{remark}"));
        Self {
            score: Some(score),
            ..Self::unless(scorer, problem)
        }
    }

    pub(crate) fn ungraded(scorer: &str, why: String) -> Self {
        Self {
            scorer: scorer.into(),
            verdict: Verdict::Ungraded,
            score: None,
            reason: Some(why),
        }
    }
}
