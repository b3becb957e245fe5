//! The JSON of evidence and verdicts.

use serde_json::{Value, json};
use whorl_types::answers::{Claim, Evidence, Quotation, Verification};

use crate::view;

pub fn evidence(evidence: &Evidence) -> Value {
    view::joined(
        json!({"marker": view::marker(evidence.marker)}),
        view::hit(&evidence.hit),
    )
}

pub fn verification(
    Verification {
        status,
        claims,
        withheld,
    }: &Verification,
) -> Value {
    let claims = Value::from_iter(claims.iter().map(claim));
    json!({"status": status, "claims": claims, "withheld": withheld})
}

fn claim(claim: &Claim) -> Value {
    json!({
        "text": claim.text,
        "start": claim.start,
        "end": claim.end,
        "verdict": claim.verdict,
        "score": claim.score,
        "evidence": view::markers(claim.quotations.iter().map(|quotation| quotation.marker)),
        "spans": Value::from_iter(claim.quotations.iter().map(span)),
        "checker": claim.checker,
        "checker_failed": claim.failure.is_some(),
    })
}

fn span(
    Quotation {
        marker,
        start,
        end,
        text,
    }: &Quotation,
) -> Value {
    json!({"marker": view::marker(*marker), "start": start, "end": end, "text": text})
}
