//! A checker's decision about one assertion, and the status that several add up to.

use whorl_types::answers::{Claim, Quotation, Status, Verdict};
use whorl_types::settings::Checker;

/// All of a [`Claim`] but its text and its place, which depend on how the answer is shown.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// What the evidence says of the assertion.
    pub verdict: Verdict,
    /// From 0 to 1: how far the evidence supports it.
    pub score: f64,
    /// What the verdict rests on. An unsupported assertion has none.
    pub quotations: Vec<Quotation>,
    /// What gave the verdict.
    pub checker: Checker,
    /// Why the checker gave no verdict. The assertion is then unsupported.
    pub failure: Option<String>,
}

impl Decision {
    /// The claim that reads `text`, and stands `start` code points into its answer.
    pub fn into_claim(self, text: &str, start: u32) -> Claim {
        let Self {
            verdict,
            score,
            quotations,
            checker,
            failure,
        } = self;
        let end = start + whorl_text::code_points(text);
        Claim {
            text: text.to_owned(),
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

/// One contradiction outweighs any support. An answer without a claim is unsupported.
pub fn status(verdicts: &[Verdict]) -> Status {
    let has = |verdict| verdicts.contains(&verdict);
    if has(Verdict::Contradicted) {
        Status::Contradicted
    } else if !has(Verdict::Supported) {
        Status::Unsupported
    } else if has(Verdict::Unsupported) {
        Status::PartlySupported
    } else {
        Status::Supported
    }
}
