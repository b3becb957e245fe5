//! What every checker gives.

use whorl_types::Error;
use whorl_types::answers::Verdict;
use whorl_types::common::{Checker, Fault};

use crate::index::{Excerpt, Index};
use crate::verdicts::Decision;

/// A verdict, with the excerpts that it rests on.
#[derive(Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    pub score: f64,
    pub excerpts: Vec<Excerpt>,
}

impl Ruling {
    pub fn unsupported(score: f64) -> Self {
        Self {
            verdict: Verdict::Unsupported,
            score,
            excerpts: Vec::new(),
        }
    }

    /// With its excerpts quoted from `index`.
    pub fn into_decision(self, checker: Checker, index: &Index) -> Decision {
        let quotations = self
            .excerpts
            .iter()
            .filter_map(|it| index.quotation(it))
            .collect();
        Decision {
            verdict: self.verdict,
            score: self.score,
            quotations,
            checker,
            failure: None,
        }
    }
}

/// One result for each assertion of a batch, unless the call for all of them has failed.
pub type Rulings = Result<Vec<Result<Ruling, Error>>, Error>;

/// The failure of a model whose reply has `problem`.
pub fn unreadable(problem: &str) -> Error {
    Error::provider(Fault::InvalidOutput, format!("its reply {problem}"))
}
