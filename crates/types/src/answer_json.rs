//! Passages, evidence and verdicts as clients are shown them, by whichever route.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::answers::{Claim, Evidence, Quotation, Verdict, Verification};
use crate::documents::Hit;

/// What a passage is called in an answer.
pub fn marker(number: u32) -> String {
    format!("S{number}")
}

/// Each of these markers once, in order.
pub fn markers(numbers: impl IntoIterator<Item = u32>) -> Value {
    BTreeSet::from_iter(numbers)
        .into_iter()
        .map(marker)
        .collect()
}

/// A passage with its score.
pub fn hit(Hit { passage, score, .. }: &Hit) -> Value {
    json!({
        "namespace": passage.namespace,
        "document_id": passage.document_id,
        "version": passage.version,
        "title": passage.attributes.title,
        "url": passage.attributes.url,
        "page": passage.page,
        "headings": passage.headings,
        "table_head": passage.table_head,
        "lead_in": passage.lead_in,
        "start": passage.start,
        "end": passage.end,
        "text": passage.text,
        "score": score,
    })
}

/// The passages of an answer, each with its marker.
pub fn evidence(evidence: &[Evidence]) -> Value {
    let show = |it: &Evidence| {
        let mut shown = hit(&it.hit);
        if let Some(fields) = shown.as_object_mut() {
            fields.shift_insert(0, "marker".into(), marker(it.marker).into());
        }
        shown
    };
    evidence.iter().map(show).collect()
}

/// An answer's status and claims.
pub fn verification(verification: &Verification) -> Value {
    json!({
        "status": verification.status,
        "claims": claims(&verification.claims),
        "withheld": verification.withheld,
    })
}

/// Claims with their verdicts.
pub fn claims(claims: &[Claim]) -> Value {
    claims.iter().map(claim).collect()
}

fn claim(claim: &Claim) -> Value {
    json!({
        "text": claim.text,
        "start": claim.start,
        "end": claim.end,
        "verdict": claim.verdict,
        "score": claim.score,
        "evidence": markers(claim.quotations.iter().map(|quotation| quotation.marker)),
        "spans": Value::from_iter(claim.quotations.iter().map(span)),
        "checker": claim.checker,
        "checker_failed": claim.failure.is_some(),
    })
}

fn span(
    Quotation {
        marker: number,
        start,
        end,
        text,
    }: &Quotation,
) -> Value {
    json!({"marker": marker(*number), "start": start, "end": end, "text": text})
}

impl Verification {
    /// The id of each document that a supported claim quotes, once.
    pub fn sources(&self, evidence: &[Evidence]) -> Vec<String> {
        let supported = self
            .claims
            .iter()
            .filter(|it| it.verdict == Verdict::Supported);
        let cited =
            BTreeSet::from_iter(supported.flat_map(|it| &it.quotations).map(|it| it.marker));
        let passages = evidence.iter().filter(|it| cited.contains(&it.marker));
        let ids = BTreeSet::from_iter(passages.map(|it| it.hit.passage.document_id.clone()));
        ids.into_iter().collect()
    }

    /// Why one of its claims has no verdict.
    pub fn checker_failure(&self) -> Option<String> {
        self.claims.iter().find_map(|claim| claim.failure.clone())
    }
}
