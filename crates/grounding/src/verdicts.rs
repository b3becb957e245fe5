//! A checker's decision about one assertion, and the status that several add up to.

use std::ops::Range;

use whorl_types::answers::{Claim, Quotation, Status, Verdict};
use whorl_types::common::Checker;

/// All of a [`Claim`] but its text and its place, which depend on how the answer is shown.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// What the evidence says of the assertion.
    pub verdict: Verdict,
    /// The probability that the evidence supports it.
    pub score: f64,
    /// What the verdict rests on. An unsupported assertion has none.
    pub quotations: Vec<Quotation>,
    /// What gave the verdict.
    pub checker: Checker,
    /// Why the checker gave no verdict. The assertion is then unsupported.
    pub failure: Option<String>,
}

impl Decision {
    /// The claim that reads `text`, and stands at these code points of its answer.
    pub fn into_claim(self, text: String, Range { start, end }: Range<u32>) -> Claim {
        let Self {
            verdict,
            score,
            quotations,
            checker,
            failure,
        } = self;
        Claim {
            text,
            start,
            end,
            verdict,
            score,
            quotations,
            checker,
            failure,
        }
    }
}

/// One contradiction outweighs any support. An answer without a claim is unsupported, unless it
/// says that the evidence is silent.
pub fn status(verdicts: &[Verdict], has_disclaimer: bool) -> Status {
    let has = |verdict| verdicts.contains(&verdict);
    if verdicts.is_empty() && has_disclaimer {
        Status::NotFound
    } else if has(Verdict::Contradicted) {
        Status::Contradicted
    } else if !has(Verdict::Supported) {
        Status::Unsupported
    } else if has(Verdict::Unsupported) {
        Status::PartlySupported
    } else {
        Status::Supported
    }
}
