//! What a trace keeps of an answer from documents: where things are, and never their text.

use serde_json::{Value, json};
use whorl_types::answer_json;
use whorl_types::answers::{Claim, Evidence, Quotation, Verification};
use whorl_types::documents::Hit;
use whorl_types::questions::Candidate;
use whorl_types::telemetry::{
    ClaimSummary, PassageReference, PlanSummary, QuotationReference, VerificationSummary,
};

use crate::view;

/// The evidence of an answer, and all that was considered for it.
pub fn plan(prompt_model: String, evidence: &[Evidence], candidates: &[Candidate]) -> PlanSummary {
    PlanSummary {
        prompt_model,
        evidence: evidence
            .iter()
            .map(|evidence| (evidence.marker, reference(&evidence.hit)))
            .collect(),
        candidates: candidates
            .iter()
            .map(|candidate| (reference(&candidate.hit), candidate.selection))
            .collect(),
    }
}

/// The verdicts on an answer.
pub fn verification(
    Verification {
        status,
        claims,
        withheld,
    }: &Verification,
) -> VerificationSummary {
    let quotation = |&Quotation {
                         marker, start, end, ..
                     }: &Quotation| QuotationReference { marker, start, end };
    let claim = |claim: &Claim| ClaimSummary {
        start: claim.start,
        end: claim.end,
        verdict: claim.verdict,
        score: claim.score,
        quotations: claim.quotations.iter().map(quotation).collect(),
        checker: claim.checker,
        has_checker_failed: claim.failure.is_some(),
    };
    VerificationSummary {
        status: *status,
        claims: claims.iter().map(claim).collect(),
        withheld: *withheld,
    }
}

fn reference(Hit { passage, score, .. }: &Hit) -> PassageReference {
    PassageReference {
        namespace: passage.namespace.clone(),
        document_id: passage.document_id.clone(),
        version: passage.version,
        start: passage.start,
        end: passage.end,
        score: *score,
    }
}

pub(crate) fn show_plan(
    PlanSummary {
        prompt_model,
        evidence,
        candidates,
    }: &PlanSummary,
) -> Value {
    let evidence = evidence.iter().map(|(marker, passage)| {
        view::joined(
            json!({"marker": answer_json::marker(*marker)}),
            show_passage(passage),
        )
    });
    let candidates = candidates.iter().map(|(passage, selection)| {
        view::joined(show_passage(passage), json!({"outcome": selection}))
    });
    json!({
        "prompt_model": prompt_model,
        "evidence": Value::from_iter(evidence),
        "considered": Value::from_iter(candidates),
    })
}

pub(crate) fn show_verification(
    VerificationSummary {
        status,
        claims,
        withheld,
    }: &VerificationSummary,
) -> Value {
    let claims = Value::from_iter(claims.iter().map(show_claim));
    json!({"status": status, "claims": claims, "withheld": withheld})
}

fn show_claim(claim: &ClaimSummary) -> Value {
    let span = |span: &QuotationReference| json!({"marker": answer_json::marker(span.marker), "start": span.start, "end": span.end});
    json!({
        "start": claim.start,
        "end": claim.end,
        "verdict": claim.verdict,
        "score": claim.score,
        "evidence": answer_json::markers(claim.quotations.iter().map(|span| span.marker)),
        "spans": Value::from_iter(claim.quotations.iter().map(span)),
        "checker": claim.checker,
        "checker_failed": claim.has_checker_failed,
    })
}

fn show_passage(passage: &PassageReference) -> Value {
    json!({
        "namespace": passage.namespace,
        "document_id": passage.document_id,
        "version": passage.version,
        "start": passage.start,
        "end": passage.end,
        "score": passage.score,
    })
}
