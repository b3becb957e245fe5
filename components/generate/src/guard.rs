//! Guardrails on what never passes through a model call: the question before the search, and the evidence
//! that the client is shown.

use std::collections::BTreeSet;

use whorl_types::answers::{Claim, Evidence};
use whorl_types::common::{Caller, Report};

use crate::Result;
use crate::bindings::whorl::moderation::screening::{self, Stage};
use whorl_types::questions::Question;

async fn pass(caller: &Caller, stage: Stage, texts: Vec<String>, report: &mut Report) -> Result<Vec<String>> {
    if caller.guardrails.is_empty() || texts.is_empty() {
        return Ok(texts);
    }
    let (passed, checked) = screening::pass(caller.clone(), stage, texts).await?;
    report.add(checked);
    Ok(passed)
}

/// Only blocks. The search needs the real words, and each model call changes them for itself.
pub async fn question(caller: &Caller, question: &Question, report: &mut Report) -> Result<()> {
    let turns = question.history.iter().map(|turn| &turn.text);
    let texts = question.instructions.iter().chain(turns).chain(&question.parts).cloned().collect();
    pass(caller, Stage::Input, texts, report).await.map(drop)
}

/// The evidence as the client may see it. Claims are checked against this, so that they quote nothing else.
pub async fn shown(caller: &Caller, evidence: &[Evidence], report: &mut Report) -> Result<(Vec<Evidence>, Redacted)> {
    let mut shown = evidence.to_vec();
    let texts = texts(&mut shown).map(|text| text.clone()).collect();
    let passed = pass(caller, Stage::Output, texts, report).await?;
    self::texts(&mut shown).zip(passed).for_each(|(text, passed)| *text = passed);
    let changed =
        shown.iter().zip(evidence).filter(|(shown, stored)| shown.hit.passage.text != stored.hit.passage.text);
    let redacted = changed.map(|(it, _)| (it.marker, it.hit.passage.start, it.hit.passage.end)).collect();
    Ok((shown, Redacted(redacted)))
}

fn texts(evidence: &mut [Evidence]) -> impl Iterator<Item = &mut String> {
    evidence.iter_mut().map(|it| &mut it.hit.passage).flat_map(|passage| {
        let labels = passage.attributes.title.iter_mut().chain(&mut passage.attributes.url);
        labels.chain([&mut passage.document_id, &mut passage.text])
    })
}

/// The marker, start and end of each passage whose text is no longer that of its document.
pub struct Redacted(BTreeSet<(u32, u32, u32)>);

impl Redacted {
    /// An offset within such a passage would be wrong, so a quotation gets the span of all of it.
    pub fn widen(&self, claims: &mut [Claim]) {
        for quotation in claims.iter_mut().flat_map(|claim| &mut claim.quotations) {
            if let Some((_, start, end)) = self.0.iter().find(|(marker, ..)| *marker == quotation.marker) {
                (quotation.start, quotation.end) = (*start, *end);
            }
        }
    }
}
