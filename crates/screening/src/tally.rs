//! Counts findings for the trace and the metrics. It never sees the text that they were found in.

use std::collections::BTreeMap;

use whorl_guardrails::Finding;
use whorl_ports::{Stopwatch, fields};
use whorl_types::common::Span;
use whorl_types::guardrails::{Action, Stage};

use whorl_types::telemetry::FindingCount;

use crate::ports::Ports;

/// What findings must share to be counted together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sort {
    stage: Stage,
    guardrail: String,
    kind: String,
    action: Action,
}

/// The findings of one call.
#[derive(Default)]
pub struct Tally(BTreeMap<Sort, u64>);

impl Tally {
    pub fn add<'a>(&mut self, stage: Stage, findings: impl IntoIterator<Item = &'a Finding>) {
        let is_alike = |a: &&Finding, b: &&Finding| {
            (&a.guardrail, &a.kind, a.action) == (&b.guardrail, &b.kind, b.action)
        };

        // There may be 200,000, mostly in runs of one sort.
        let mut findings = findings.into_iter().peekable();
        while let Some(first) = findings.next() {
            let others =
                std::iter::from_fn(|| findings.next_if(|next| is_alike(next, &first))).count();
            let sort = Sort {
                stage,
                guardrail: first.guardrail.clone(),
                kind: first.kind.clone(),
                action: first.action,
            };
            *self.0.entry(sort).or_default() += 1 + others as u64;
        }
    }

    /// Adds the counts to the metrics, and gives one span for each sort of finding.
    pub async fn publish(self, ports: Ports, tenant: &str) -> Vec<Span> {
        if self.0.is_empty() {
            return Vec::new();
        }

        let stopwatch = Stopwatch::start(ports.system);
        let (mut spans, mut counts) = (Vec::new(), Vec::new());
        for (
            Sort {
                stage,
                guardrail,
                kind,
                action,
            },
            count,
        ) in self.0
        {
            let attributes = fields![
                guardrail = guardrail,
                count = count,
                stage = stage.name(),
                finding = kind,
                action = action.name()
            ];
            spans.push(stopwatch.span("guardrail", attributes));
            counts.push(FindingCount {
                stage,
                kind,
                action,
                count,
            });
        }

        ports.metrics.count_findings(tenant, counts).await;
        spans
    }
}
