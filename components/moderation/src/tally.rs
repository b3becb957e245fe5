//! Counts findings for the trace and the metrics. It never sees the text that they were found in.

use std::collections::BTreeMap;

use whorl_guardrails::{Action, Finding, Stage};
use whorl_guest::{Stopwatch, fields};
use whorl_types::common::Span;

use crate::bindings::whorl::store::findings::{self, FindingCount};

#[derive(Default)]
pub struct Tally(BTreeMap<(Stage, String, String, Action), u64>);

impl Tally {
    pub fn add<'a>(&mut self, stage: Stage, findings: impl IntoIterator<Item = &'a Finding>) {
        for Finding { guardrail, kind, action, .. } in findings {
            *self.0.entry((stage, guardrail.clone(), kind.clone(), *action)).or_default() += 1;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, count) in other.0 {
            *self.0.entry(key).or_default() += count;
        }
    }

    /// The metrics leave out a guardrail's name, which a request can choose.
    pub async fn report(self, tenant: &str) -> Vec<Span> {
        let (clock, mut spans, mut samples) = (Stopwatch::start(), Vec::new(), Vec::new());
        for ((stage, guardrail, kind, action), count) in self.0 {
            let labels = fields![stage = stage.name(), finding = kind, action = action.name()];
            spans.push(
                clock.span("guardrail", [fields![guardrail = guardrail, count = count], labels.clone()].concat()),
            );
            samples.push(FindingCount {
                stage: stage.name().into(),
                finding: kind,
                action: action.name().into(),
                count,
            });
        }
        if !samples.is_empty() {
            findings::count(tenant.into(), samples).await;
        }
        spans
    }
}
