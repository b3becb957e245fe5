//! Deciding claims: by the lexical checker, by a model, or by a model where the lexical checker is unsure.

mod judge;
pub mod lexical;
mod nli;
pub mod source;

use futures::future::join_all;
use source::{Source, Span};
use whorl_guest::{Stopwatch, fields};
use whorl_types::Error;
use whorl_types::answers::{Claim, Status, Verdict};
use whorl_types::calls::Call;
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::settings::{Checker, Model, Settings};

use crate::Result;
use crate::bindings::whorl::gateway::models;
use crate::claims::Assertion;
use whorl_types::questions::Checking;

const CLAIMS_A_CALL: usize = 8;
const CALLS_AT_ONCE: usize = 4;

#[derive(Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    pub score: f64,
    pub spans: Vec<Span>,
}

impl Ruling {
    const NONE: Self = Self { verdict: Verdict::Unsupported, score: 0.0, spans: Vec::new() };
}

/// How claims are to be checked. It is known to be possible before anything is paid for.
#[derive(Clone, Copy)]
pub struct Method {
    checker: Checker,
    model: Option<&'static Model>,
    cascade: bool,
    threshold: f64,
}

impl Method {
    pub fn new(settings: &'static Settings, asked: Checking) -> Result<Self> {
        let (answers, checker) = (&settings.answers, asked.checker.unwrap_or(settings.answers.checker));
        let listed = |name: &Option<String>, key: &str| {
            let missing =
                || Error::InvalidRequest(format!("this `checker` needs `{key}` under [answers] in the configuration"));
            settings.model(name.as_ref().ok_or_else(missing)?).map(Some)
        };
        let model = match checker {
            Checker::Lexical => None,
            Checker::Nli => listed(&answers.nli_model, "nli_model")?,
            Checker::Judge => listed(&answers.judge_model, "judge_model")?,
        };
        Ok(Self {
            checker,
            model,
            cascade: asked.cascade.unwrap_or(answers.cascade),
            threshold: answers.lexical_threshold,
        })
    }
}

pub struct Verifier {
    method: Method,
    caller: Caller,
    source: Source,
    pub report: Report,
}

impl Verifier {
    pub fn new(method: Method, caller: &Caller, source: Source) -> Self {
        Self { method, caller: caller.clone(), source, report: Report::default() }
    }

    /// One claim for each assertion. Its text and offsets are left for the caller to fill in.
    pub async fn check(&mut self, assertions: &[&Assertion]) -> Vec<Claim> {
        let (clock, Method { checker, model, cascade, threshold }) = (Stopwatch::start(), self.method);
        let (mut claims, mut doubtful) = (Vec::new(), Vec::new());
        for (at, assertion) in assertions.iter().copied().enumerate() {
            let (ruling, is_sure) = lexical::check(assertion, &self.source, threshold);
            claims.push(self.claim(Checker::Lexical, Ok(ruling)));
            doubtful
                .extend((model.is_some() && !assertion.is_code && !(cascade && is_sure)).then_some((at, assertion)));
        }
        for round in doubtful.chunks(CLAIMS_A_CALL * CALLS_AT_ONCE) {
            let asked = join_all(round.chunks(CLAIMS_A_CALL).filter_map(|batch| Some(self.ask(model?, batch)))).await;
            for (batch, (rulings, report)) in round.chunks(CLAIMS_A_CALL).zip(asked) {
                self.report.add(report);
                for ((at, _), ruling) in batch.iter().zip(rulings) {
                    if let Err(error) = &ruling {
                        self.report.warn(format!("the checker failed, so some claims count as unsupported: {error}"));
                    }
                    let claim = self.claim(checker, ruling);
                    claims.get_mut(*at).into_iter().for_each(|place| place.clone_from(&claim));
                }
            }
        }
        if !claims.is_empty() {
            self.report
                .spans
                .push(clock.span("verify", fields![claims = claims.len(), sent_to_a_model = doubtful.len()]));
        }
        claims
    }

    /// One result for each claim of the batch.
    async fn ask(&self, model: &Model, batch: &[(usize, &Assertion)]) -> (Vec<Result<Ruling>>, Report) {
        let (mut report, assertions) =
            (Report::default(), batch.iter().map(|(_, assertion)| *assertion).collect::<Vec<_>>());
        let send = async |call: Call| report.charge(models::complete(self.caller.clone(), call).await);
        let rulings = match self.method.checker {
            Checker::Nli => nli::rule(model, &assertions, &self.source, send).await,
            _ => judge::rule(model, &assertions, &self.source, send).await,
        };
        (rulings.unwrap_or_else(|error| batch.iter().map(|_| Err(error.clone())).collect()), report)
    }

    fn claim(&self, checker: Checker, ruling: Result<Ruling>) -> Claim {
        let failure = ruling.as_ref().err().map(Error::to_string);
        let Ruling { verdict, score, spans } = ruling.unwrap_or(Ruling::NONE);
        let quotations = spans
            .iter()
            .filter(|_| verdict != Verdict::Unsupported)
            .filter_map(|span| self.source.quotation(span))
            .collect();
        Claim { text: String::new(), start: 0, end: 0, verdict, score, quotations, checker, failure }
    }
}

fn unreadable(problem: &str) -> Error {
    Error::provider(Fault::InvalidOutput, format!("its reply {problem}"))
}

pub fn status(verdicts: &[Verdict]) -> Status {
    let count = |verdict| verdicts.iter().filter(|it| **it == verdict).count();
    match (count(Verdict::Supported), count(Verdict::Unsupported), count(Verdict::Contradicted)) {
        (_, _, 1..) => Status::Contradicted,
        (0, _, _) => Status::Unsupported,
        (_, 0, _) => Status::Supported,
        _ => Status::PartlySupported,
    }
}
