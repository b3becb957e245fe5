//! Deciding assertions: lexically, by a model, or by a model where the lexical checker is unsure.

mod judge;
mod lexical;
mod nli;
mod ruling;

use futures::future::join_all;
use ruling::Ruling;
use whorl_ports::{Stopwatch, TimeSlice, fields};
use whorl_types::Error;
use whorl_types::calls::Call;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::Checking;
use whorl_types::settings::{Checker, Model, Settings};

use crate::index::Index;
use crate::ports::Ports;
use crate::statements::Assertion;
use crate::verdicts::Decision;

const ASSERTIONS_PER_CALL: usize = 8;
const CALLS_AT_ONCE: usize = 4;

/// Decides an assertion without a model. It is supported from a score of `threshold`.
pub async fn check_lexically(
    assertion: &Assertion,
    index: &Index,
    threshold: f64,
    slice: &mut TimeSlice,
) -> Decision {
    lexical::check(assertion, index, threshold, slice)
        .await
        .ruling
        .into_decision(Checker::Lexical, index)
}

/// A checker that asks a model.
#[derive(Clone, Copy)]
enum ModelChecker {
    Nli(&'static Model),
    BuiltInNli,
    Judge(&'static Model),
}

/// How assertions are to be checked. It is known to be possible before anything is paid for.
#[derive(Clone, Copy)]
pub struct Method {
    /// Absent if the lexical checker decides alone.
    model: Option<ModelChecker>,
    /// The model is spared what the lexical checker is sure of.
    cascade: bool,
}

impl Method {
    pub fn new(settings: &'static Settings, asked: Checking) -> Result<Self, Error> {
        let answers = &settings.answers;
        let listed = |name: &Option<String>, key: &str| match name {
            Some(name) => settings.model(name),
            None => Err(Error::InvalidRequest(format!(
                "this `checker` needs `{key}` under [answers] in the configuration"
            ))),
        };

        let model = match asked.checker.unwrap_or(answers.checker) {
            Checker::Lexical => None,
            Checker::Nli if answers.nli_model.is_none() && settings.built_in.entails => {
                Some(ModelChecker::BuiltInNli)
            }
            Checker::Nli => Some(ModelChecker::Nli(listed(&answers.nli_model, "nli_model")?)),
            Checker::Judge => Some(ModelChecker::Judge(listed(
                &answers.judge_model,
                "judge_model",
            )?)),
        };
        Ok(Self {
            model,
            cascade: asked.cascade.unwrap_or(answers.cascade),
        })
    }
}

/// Checks assertions against one body of evidence, and keeps count of what that costs.
pub struct Verifier {
    ports: Ports,
    method: Method,
    caller: Caller,
    index: Index,
    report: Report,
}

impl Verifier {
    pub fn new(ports: Ports, method: Method, caller: Caller, index: Index) -> Self {
        Self {
            ports,
            method,
            caller,
            index,
            report: Report::default(),
        }
    }

    /// One decision for each assertion.
    pub async fn check(
        &mut self,
        assertions: &[&Assertion],
        slice: &mut TimeSlice,
    ) -> Vec<Decision> {
        if assertions.is_empty() {
            return Vec::new();
        }
        let stopwatch = Stopwatch::start(self.ports.system);
        let threshold = self.ports.settings.answers.lexical_threshold;

        let mut decisions = Vec::new();
        let mut doubtful = Vec::new();
        for (at, assertion) in assertions.iter().copied().enumerate() {
            let opinion = lexical::check(assertion, &self.index, threshold, slice).await;
            let is_settled = assertion.is_code || self.method.cascade && opinion.is_sure;
            if self.method.model.is_some() && !is_settled {
                doubtful.push((at, assertion));
            }
            decisions.push(opinion.ruling.into_decision(Checker::Lexical, &self.index));
            slice.yield_if_spent().await;
        }

        let (places, doubtful): (Vec<_>, Vec<_>) = doubtful.into_iter().unzip();
        if let Some(model) = self.method.model {
            for (at, second) in places.into_iter().zip(self.ask(model, &doubtful).await) {
                if let Some(first) = decisions.get_mut(at) {
                    *first = second;
                }
            }
        }

        let counts = fields![claims = decisions.len(), sent_to_a_model = doubtful.len()];
        self.report.spans.push(stopwatch.span("verify", counts));
        decisions
    }

    /// What all the checks have cost.
    pub async fn finish(self, slice: &mut TimeSlice) -> Report {
        self.index.dispose(slice).await;
        self.report
    }

    /// One decision for each assertion, in rounds of several calls.
    async fn ask(&mut self, model: ModelChecker, assertions: &[&Assertion]) -> Vec<Decision> {
        let mut decisions = Vec::new();
        for round in assertions.chunks(ASSERTIONS_PER_CALL * CALLS_AT_ONCE) {
            let calls = round
                .chunks(ASSERTIONS_PER_CALL)
                .map(|batch| self.ask_once(model, batch));
            for (decided, report) in join_all(calls).await {
                decisions.extend(decided);
                self.report.add(report);
            }
        }
        decisions
    }

    async fn ask_once(&self, model: ModelChecker, batch: &[&Assertion]) -> (Vec<Decision>, Report) {
        let mut report = Report::default();
        let slice = &mut TimeSlice::start(self.ports.system);
        let send = async |call: Call| {
            report.charge(self.ports.models.complete(self.caller.clone(), call).await)
        };
        let (checker, rulings) = match model {
            ModelChecker::Nli(model) => (
                Checker::Nli,
                nli::rule(model, batch, &self.index, slice, send).await,
            ),
            ModelChecker::BuiltInNli => {
                let entail =
                    async |pairs| self.ports.built_in.entail(&self.caller.tenant, pairs).await;
                (
                    Checker::Nli,
                    nli::rule_built_in(batch, &self.index, slice, entail).await,
                )
            }
            ModelChecker::Judge(model) => (
                Checker::Judge,
                judge::rule(model, batch, &self.index, slice, send).await,
            ),
        };
        let rulings =
            rulings.unwrap_or_else(|error| batch.iter().map(|_| Err(error.clone())).collect());

        let mut decisions = Vec::new();
        for ruling in rulings {
            let failure = ruling.as_ref().err().map(Error::to_string);
            if let Some(why) = &failure {
                report.warn(format!(
                    "the checker failed, so some claims count as unsupported: {why}"
                ));
            }
            let ruling = ruling.unwrap_or(Ruling::unsupported(0.0));
            decisions.push(Decision {
                failure,
                ..ruling.into_decision(checker, &self.index)
            });
            slice.yield_if_spent().await;
        }
        (decisions, report)
    }
}
