//! The JSON of evidence and verdicts.

use serde_json::{Value, json};
use whorl_types::answers::{Claim, Evidence, Status, Verdict};

use crate::view;

pub fn evidence(evidence: &Evidence) -> Value {
    view::joined(json!({"marker": marker(&evidence.marker)}), view::hit(&evidence.hit))
}

pub fn claim(claim: &Claim) -> Value {
    let verdict = match claim.verdict {
        Verdict::Supported => "supported",
        Verdict::Contradicted => "contradicted",
        Verdict::Unsupported => "unsupported",
    };
    json!({
        "text": claim.text,
        "start": claim.start,
        "end": claim.end,
        "verdict": verdict,
        "score": claim.score,
        "evidence": claim.evidence.iter().map(marker).collect::<Vec<_>>(),
    })
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Supported => "supported",
        Status::PartlySupported => "partly_supported",
        Status::Unsupported => "unsupported",
        Status::Contradicted => "contradicted",
        Status::NotFound => "not_found",
    }
}

fn marker(number: &u32) -> String {
    format!("S{number}")
}
