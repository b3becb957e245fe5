//! The JSON of evidence and verdicts.

use serde_json::{Value, json};
use whorl_types::answers::{Claim, Evidence, Quotation, Verification};
use whorl_types::questions::Candidate;

use crate::view;

fn marker(number: u32) -> String {
    format!("S{number}")
}

pub fn evidence(evidence: &Evidence) -> Value {
    view::joined(json!({"marker": marker(evidence.marker)}), view::hit(&evidence.hit))
}

/// For a trace, which holds no text.
pub fn reference(shown: Value) -> Value {
    view::without(shown, &["text", "title", "url"])
}

pub fn candidate(Candidate { hit, selection }: &Candidate) -> Value {
    view::joined(reference(view::hit(hit)), json!({"outcome": selection}))
}

/// `keep` is [`reference`], or keeps all.
pub fn verification(Verification { status, claims, withheld }: &Verification, keep: fn(Value) -> Value) -> Value {
    let span =
        |it: &Quotation| keep(json!({"marker": marker(it.marker), "start": it.start, "end": it.end, "text": it.text}));
    let claim = |claim: &Claim| {
        let mut markers: Vec<_> = claim.quotations.iter().map(|it| it.marker).collect();
        markers.sort_unstable();
        markers.dedup();
        keep(json!({
            "text": claim.text,
            "start": claim.start,
            "end": claim.end,
            "verdict": claim.verdict,
            "score": claim.score,
            "evidence": Value::from_iter(markers.into_iter().map(marker)),
            "spans": Value::from_iter(claim.quotations.iter().map(span)),
            "checker": claim.checker,
            "checker_failed": claim.failure.is_some(),
        }))
    };
    json!({"status": status, "claims": Value::from_iter(claims.iter().map(claim)), "withheld": withheld})
}
