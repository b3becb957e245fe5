//! Checks the assertions of one answer, and asks a model about those that need it.

use std::collections::BTreeSet;

use futures::future::join_all;
use whorl_ports::{Stopwatch, TimeSlice, fields};
use whorl_text::is_foreign;
use whorl_types::Error;
use whorl_types::answers::Verdict;
use whorl_types::calls::Call;
use whorl_types::common::{Caller, Checker, Report, Span};
use whorl_types::inference::PremiseAndClaim;

use super::method::{Method, PaidModel};
use super::reading::{Objection, Reading};
use super::ruling::Ruling;
use super::{Examined, examine, judge, nli};
use crate::clauses::{clauses, roots};
use crate::index::Index;
use crate::ports::Ports;
use crate::statements::Assertion;
use crate::verdicts::Decision;

const ASSERTIONS_PER_CALL: usize = 8;
const CALLS_AT_ONCE: usize = 4;

/// An entailment model also finds a contradiction in what is about something else. So it is
/// believed only from this coverage.
const RELATED: f64 = 0.5;

/// An assertion that a model is asked about.
struct Open<'a> {
    assertion: &'a Assertion,
    reading: Reading,
    /// By its words, until the model's takes its place.
    decision: &'a mut Decision,
}

/// Checks assertions against one body of evidence, and keeps count of what that costs.
pub struct Verifier {
    ports: Ports,
    method: Method,
    caller: Caller,
    index: Index,
    /// The roots of the question.
    asked: BTreeSet<String>,
    report: Report,
    /// All checks so far as one span, since an answer may have hundreds.
    span: Option<Span>,
    claims: usize,
    sent: usize,
}

impl Verifier {
    pub fn new(ports: Ports, method: Method, caller: Caller, index: Index, question: &str) -> Self {
        Self {
            ports,
            method,
            caller,
            index,
            asked: roots(&clauses(&format!("{question:.2000}"))),
            report: Report::default(),
            span: None,
            claims: 0,
            sent: 0,
        }
    }

    /// Whether it is worth checking each claim while the next is written. A paid model is better
    /// asked about many at once, and words take no time.
    pub fn gains_by_overlap(&self) -> bool {
        matches!(self.method, Method::Blended)
    }

    /// For each assertion its decision, unless it is no claim.
    pub async fn check(
        &mut self,
        assertions: &[&Assertion],
        slice: &mut TimeSlice,
    ) -> Vec<Option<Decision>> {
        if assertions.is_empty() {
            return Vec::new();
        }
        let stopwatch = Stopwatch::start(self.ports.system);
        let threshold = self.ports.settings.answers.lexical_threshold;

        let (mut decisions, mut readings) = (Vec::new(), Vec::new());
        for assertion in assertions {
            let examined = examine(assertion, &self.asked, &self.index, slice).await;
            decisions.push(examined.decide_by_words(&self.index, threshold));
            readings.push(match examined {
                Examined::Read(reading) if self.needs_model(assertion, &reading) => Some(reading),
                _ => None,
            });
            slice.yield_if_spent().await;
        }

        let each = assertions.iter().zip(readings).zip(&mut decisions);
        let mut open = Vec::from_iter(each.filter_map(|((assertion, reading), decision)| {
            Some(Open {
                assertion,
                reading: reading?,
                decision: decision.as_mut()?,
            })
        }));
        self.sent += open.len();
        match self.method {
            Method::Lexical => {}
            Method::Blended => self.ask_built_in(&mut open).await,
            Method::Paid { model, .. } => self.ask_paid(model, &mut open).await,
        }

        self.claims += decisions.iter().flatten().count();
        let mut span = stopwatch.span(
            "verify",
            fields![claims = self.claims, sent_to_a_model = self.sent],
        );
        if let Some(earlier) = &self.span {
            span.started_at = earlier.started_at;
            span.duration_ms += earlier.duration_ms;
        }
        self.span = Some(span);
        decisions
    }

    /// What all the checks have cost.
    pub async fn finish(mut self, slice: &mut TimeSlice) -> Report {
        self.index.dispose(slice).await;
        self.report.spans.extend(self.span);
        self.report
    }

    fn needs_model(&self, assertion: &Assertion, reading: &Reading) -> bool {
        match (self.method, &reading.objection) {
            (Method::Lexical, _) | (_, Some(Objection::Invention)) => false,
            (Method::Blended, _) => {
                reading.is_open() && !is_foreign(&format!("{} {}", assertion.text, reading.premise))
            }
            (Method::Paid { cascade, .. }, Some(Objection::Contradiction(_))) => !cascade,
            (Method::Paid { cascade, .. }, _) => !(cascade && reading.is_copy()),
        }
    }

    async fn ask_built_in(&mut self, open: &mut [Open<'_>]) {
        for batch in open.chunks_mut(ASSERTIONS_PER_CALL) {
            let pairs = batch.iter().map(|it| PremiseAndClaim {
                premise: it.reading.premise.clone(),
                claim: it.reading.claim.clone(),
            });
            match self
                .ports
                .built_in
                .entail(&self.caller.tenant, pairs.collect())
                .await
            {
                Ok(opinions) => {
                    for (it, opinion) in batch.iter_mut().zip(opinions) {
                        *it.decision = it
                            .reading
                            .rule_blended(opinion)
                            .into_decision(Checker::Nli, &self.index);
                    }
                }
                // The tenant's own load is no fault of a claim. The rest would wait as long.
                Err(error @ Error::OverShare(_)) if !self.caller.is_trial => {
                    self.method = Method::Lexical;
                    return self.report.warn(format!(
                        "some claims were checked by their words alone: {error}"
                    ));
                }
                Err(error) => {
                    for it in batch {
                        *it.decision = failed(Checker::Nli, &error, &mut self.report);
                    }
                }
            }
        }
    }

    /// In rounds of several calls.
    async fn ask_paid(&mut self, model: PaidModel, open: &mut [Open<'_>]) {
        for round in open.chunks_mut(ASSERTIONS_PER_CALL * CALLS_AT_ONCE) {
            let calls = round
                .chunks_mut(ASSERTIONS_PER_CALL)
                .map(|batch| self.ask_once(model, batch));
            for report in join_all(calls).await {
                self.report.add(report);
            }
        }
    }

    async fn ask_once(&self, model: PaidModel, batch: &mut [Open<'_>]) -> Report {
        let mut report = Report::default();
        let slice = &mut TimeSlice::start(self.ports.system);
        let send = async |call: Call| {
            report.charge(
                self.ports
                    .models
                    .complete(self.caller.clone(), call.configured())
                    .await,
            )
        };
        let assertions = Vec::from_iter(batch.iter().map(|it| Assertion {
            text: it.reading.claim.clone(),
            ..it.assertion.clone()
        }));
        let (checker, rulings) = match model {
            PaidModel::Nli(model) => (
                Checker::Nli,
                nli::rule(model, &assertions, &self.index, slice, send).await,
            ),
            PaidModel::Judge(model) => (
                Checker::Judge,
                judge::rule(model, &assertions, &self.index, slice, send).await,
            ),
        };
        let rulings =
            rulings.unwrap_or_else(|error| batch.iter().map(|_| Err(error.clone())).collect());

        for (it, ruling) in batch.iter_mut().zip(rulings) {
            let is_unrelated = checker == Checker::Nli && it.reading.coverage < RELATED;
            *it.decision = match ruling {
                Ok(Ruling {
                    verdict: Verdict::Contradicted,
                    score,
                    ..
                }) if is_unrelated => {
                    Ruling::unsupported(score).into_decision(checker, &self.index)
                }
                Ok(ruling) => ruling.into_decision(checker, &self.index),
                Err(error) => failed(checker, &error, &mut report),
            };
            slice.yield_if_spent().await;
        }
        report
    }
}

/// The decision of a checker that has given none.
fn failed(checker: Checker, error: &Error, report: &mut Report) -> Decision {
    report.warn(format!(
        "the checker failed, so some claims count as unsupported: {error}"
    ));
    Decision {
        verdict: Verdict::Unsupported,
        score: 0.0,
        quotations: Vec::new(),
        checker,
        failure: Some(error.to_string()),
    }
}
