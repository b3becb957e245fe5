//! One attempt at a case, from the target's answer to its verdict.

use serde_json::{Value, json};
use whorl_ports::Stopwatch;
use whorl_protocol::{embeddings, errand, thinking};
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::{Error, Result};

use crate::expect::{Judge, Similar};
use crate::report::Attempt;
use crate::runner::plan::in_case;
use crate::runner::subject::Subject;
use crate::score::{Score, Verdict};
use crate::scorers::{self, Observed};

const LONGEST_OUTPUT: usize = 4000;
const JUDGE_TOKENS: u64 = 2048;
const JUDGE_INSTRUCTIONS: &str = "Grade how well the answer meets the rubric. Give a short \
                                  reason, and a score from 0 (not at all) to 1 (fully).";

/// The attempt, and what it has cost in any case. It fails if the case could not be run, which says
/// nothing of the target, and is then made again on resuming.
pub async fn attempt(subject: Subject<'_>) -> (Result<Attempt>, Report) {
    let mut answering = Report::default();
    let mut grader = Grader {
        subject: &subject,
        spent: Report::default(),
    };
    let attempt = answer_and_grade(&subject, &mut answering, &mut grader).await;
    answering.add(grader.spent);
    (attempt, answering)
}

async fn answer_and_grade(
    subject: &Subject<'_>,
    answering: &mut Report,
    grader: &mut Grader<'_>,
) -> Result<Attempt> {
    let clock = Stopwatch::start(subject.ports.system);
    let observed = subject.observe(answering).await;
    let latency_ms = clock.elapsed_ms();

    let (observed, mut scores) = match observed {
        Ok(observed) => {
            let observed = Observed {
                text: thinking::remove(&observed.text),
                latency_ms,
                cost: answering.usage.cost,
                ..observed
            };
            let scores = grader.score(&observed).await?;
            (observed, scores)
        }
        Err(error) if is_the_targets_own(&error) => (
            Observed::default(),
            vec![Score::unless("target", Some(error.to_string()))],
        ),
        Err(error) => return Err(in_case(error, subject.case)),
    };

    // Every key of the tenant can read a report, and a judge's reason may quote the answer.
    let output = if observed.is_private {
        scores.iter_mut().for_each(|score| score.reason = None);
        None
    } else {
        Some(format!("{:.LONGEST_OUTPUT$}", observed.text))
    };
    Ok(Attempt {
        verdict: scores
            .iter()
            .map(|score| score.verdict)
            .max()
            .unwrap_or(Verdict::Ungraded),
        output,
        scores,
        metrics: observed.metrics,
        latency_ms,
        tokens: answering.usage.tokens.total(),
        usd: answering.usage.cost,
        grading_usd: grader.spent.usage.cost,
        trace_id: subject.caller.trace_id.clone(),
    })
}

/// Whether live traffic would get the same error for this input, however often it asked.
fn is_the_targets_own(error: &Error) -> bool {
    match error {
        Error::Provider(failure) => matches!(failure.fault, Fault::Rejected | Fault::InvalidOutput),
        Error::Blocked(_) | Error::OutOfSteps(_) | Error::OverCeiling(_) | Error::Conflict(_) => {
            true
        }
        _ => false,
    }
}

/// A grading model that fails leaves its scorer without a verdict. Any other error, such as a spent
/// budget, would fail every later case too, so it stops the run.
fn or_ungraded(scorer: &str, scored: Result<Score>) -> Result<Score> {
    match scored {
        Err(error @ (Error::Provider(_) | Error::Blocked(_) | Error::GuardrailFailed(_))) => {
            Ok(Score::ungraded(scorer, error.to_string()))
        }
        scored => scored,
    }
}

fn unusable(why: impl Into<String>) -> Error {
    Error::provider(Fault::InvalidOutput, why)
}

/// Scores one answer, and keeps the cost of that apart from the answer's own.
struct Grader<'a> {
    subject: &'a Subject<'a>,
    spent: Report,
}

impl Grader<'_> {
    async fn score(&mut self, observed: &Observed) -> Result<Vec<Score>> {
        let Subject {
            ports, plan, case, ..
        } = self.subject;
        let expect = case.expect.over(&plan.suite.expect);
        let answer = &observed.text;
        let mut scores = scorers::score(&expect, observed);

        if let Some(schema) = expect.json_schema {
            let misfit = match errand::json_in(answer) {
                Some(value) => ports.agents.misfit(schema, value.into()).await?,
                None => Some("it is not JSON".into()),
            };
            scores.push(Score::unless("json_schema", misfit));
        }
        if let Some(similar) = &expect.similar_to {
            scores.push(or_ungraded(
                "similar_to",
                self.similarity(similar, answer).await,
            )?);
        }
        if let (Some(judge), Some(model)) = (&expect.judge, &plan.suite.judge_model) {
            scores.push(or_ungraded(
                "judge",
                self.judge(judge, model, answer).await,
            )?);
        }
        Ok(scores)
    }

    /// Grading is not charged to the prompt under test.
    async fn complete(&mut self, call: Call) -> Result<String> {
        let caller = Caller {
            prompt: None,
            ..self.subject.caller.clone()
        };
        self.spent
            .charge(self.subject.ports.models.complete(caller, call).await)
    }

    async fn similarity(&mut self, similar: &Similar, answer: &str) -> Result<Score> {
        let cosine = if answer.trim().is_empty() {
            0.0
        } else {
            self.cosine(similar.text(), answer).await?
        };
        Ok(Score::at_least(
            "similar_to",
            cosine,
            similar.min_score(),
            None,
        ))
    }

    async fn cosine(&mut self, wanted: &str, answer: &str) -> Result<f64> {
        let embedder = self.subject.ports.settings.embedder_for("`similar_to`")?;
        let body = json!({"model": embedder.name(), "input": [wanted, answer]});
        let reply = self
            .complete(Call::own(Protocol::Embeddings, body.to_string()).configured())
            .await?;
        match embeddings::directions(&reply).as_deref() {
            Some([a, b]) if a.len() == b.len() => {
                Ok(a.iter().zip(b).map(|(x, y)| f64::from(x * y)).sum())
            }
            _ => Err(unusable(
                "the embedding model gave no two vectors of one size",
            )),
        }
    }

    async fn judge(&mut self, judge: &Judge, model: &str, answer: &str) -> Result<Score> {
        let Subject { ports, case, .. } = self.subject;
        let data = json!({
            "rubric": judge.rubric(),
            "input": case.input,
            "variables": case.variables,
            "answer": answer,
        });
        let schema = json!({
            "type": "object",
            "properties": {"reason": {"type": "string"}, "score": {"type": "number"}},
            "required": ["reason", "score"],
            "additionalProperties": false,
        });
        let call = errand::ask(
            ports.settings.model(model)?,
            JUDGE_INSTRUCTIONS,
            &data,
            Some(schema),
            JUDGE_TOKENS,
        );
        let reply = self.complete(call).await?;

        let Some(given @ Value::Number(_)) = errand::field(&reply, "score") else {
            return Err(unusable(
                "the judge's reply holds no score, or several that differ",
            ));
        };
        let Some(score) = errand::share(&given) else {
            return Err(unusable(format!(
                "the judge's score {given} is not from 0 to 1"
            )));
        };
        let reason = errand::field(&reply, "reason").unwrap_or_default();
        Ok(Score::at_least(
            "judge",
            score,
            judge.min_score(),
            reason.as_str(),
        ))
    }
}
