//! One attempt at a case, from the target's answer to its verdict.

use serde_json::{Value, json};
use whorl_evals::expect::{Expect, Observed};
use whorl_evals::report::{Attempt, Score, Verdict};
use whorl_guest::Stopwatch;
use whorl_protocol::{embeddings, errand};
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::{Error, Usd};

use crate::bindings::whorl::agents::trials;
use crate::bindings::whorl::gateway::models;
use crate::target::Subject;
use crate::{Result, plan};

const LONGEST_OUTPUT: usize = 4000;
const INSTRUCTIONS: &str = "Grade how well the answer meets the rubric. Give a short reason, and a score from 0 \
                            (not at all) to 1 (fully).";

/// Fails if the case could not be run, which says nothing of the target. It is then tried again on resuming.
pub async fn attempt(subject: Subject<'_>) -> (Result<Attempt>, Report) {
    let (clock, mut spent, mut grading) = (Stopwatch::start(), Report::default(), Report::default());
    let observed = subject.observe(&mut spent).await;
    let (latency_ms, usage) = (clock.elapsed_ms(), spent.usage);
    let graded = match observed {
        Ok(observed) => {
            let observed = Observed { latency_ms, cost: usage.cost, ..observed };
            score(&subject, &observed, &mut grading).await.map(|scores| (observed, scores))
        }
        Err(error) if is_the_targets_own(&error) => {
            Ok((Observed::default(), vec![Score::unless("target", Some(error.to_string()))]))
        }
        Err(error) => Err(plan::in_case(error, subject.case)),
    };
    let attempt = graded.map(|(observed, mut scores)| {
        // A judge's reason may quote the answer, and every key of the tenant can read a report.
        scores.iter_mut().filter(|_| observed.is_private).for_each(|score| score.reason = None);
        Attempt {
            verdict: scores.iter().map(|score| score.verdict).max().unwrap_or(Verdict::Ungraded),
            output: (!observed.is_private).then(|| format!("{:.LONGEST_OUTPUT$}", observed.text)),
            scores,
            metrics: observed.metrics,
            latency_ms,
            tokens: usage.tokens.total(),
            usd: usage.cost.map(Usd),
            grading_usd: grading.usage.cost.map(Usd),
            trace_id: subject.caller.trace_id.clone(),
        }
    });
    spent.add(grading);
    (attempt, spent)
}

/// Whether live traffic would get the same error for this input, however often it asked.
fn is_the_targets_own(error: &Error) -> bool {
    match error {
        Error::Provider(failure) => matches!(failure.fault, Fault::Rejected | Fault::InvalidOutput),
        _ => matches!(error, Error::Blocked(_) | Error::OutOfSteps(_) | Error::OverCeiling(_) | Error::Conflict(_)),
    }
}

async fn score(subject: &Subject<'_>, observed: &Observed, spent: &mut Report) -> Result<Vec<Score>> {
    let expect: Expect = subject.case.expect.over(&subject.plan.suite.expect);
    let (mut scores, caller) = (expect.score(observed), Caller { prompt: None, ..subject.caller.clone() });
    if let Some(schema) = &expect.json_schema {
        let misfit = match errand::json_in(&observed.text) {
            Some(value) => trials::misfit(schema.to_string(), value.to_string()).await?,
            None => Some("it is not JSON".into()),
        };
        scores.push(Score::unless("json_schema", misfit));
    }
    if let Some((wanted, least)) = expect.similar_to.as_ref().map(|it| it.parts()) {
        let scored = similarity(&caller, wanted, &observed.text, spent).await;
        scores.push(settle("similar_to", scored.map(|cosine| Score::at_least("similar_to", cosine, least, None)))?);
    }
    if let (Some((rubric, least)), Some(model)) =
        (expect.judge.as_ref().map(|it| it.parts()), &subject.plan.suite.judge_model)
    {
        let (input, variables) = (&subject.case.input, &subject.case.variables);
        let data = json!({"rubric": rubric, "input": input, "variables": variables, "answer": observed.text});
        let judged = judge(&caller, model, &data, spent).await;
        scores.push(settle("judge", judged.map(|(score, why)| Score::at_least("judge", score, least, why.as_str())))?);
    }
    Ok(scores)
}

/// A spent budget would fail every later case too, so it stops the run.
fn settle(scorer: &str, scored: Result<Score>) -> Result<Score> {
    match scored {
        Err(error @ (Error::Provider(_) | Error::Blocked(_) | Error::GuardrailFailed(_))) => {
            Ok(Score::ungraded(scorer, error.to_string()))
        }
        scored => scored,
    }
}

async fn similarity(caller: &Caller, wanted: &str, text: &str, spent: &mut Report) -> Result<f64> {
    if text.trim().is_empty() {
        return Ok(0.0);
    }
    let body = json!({"model": crate::settings().await?.embedding_model, "input": [wanted, text]});
    let reply =
        spent.charge(models::complete(caller.clone(), Call::own(Protocol::Embeddings, body.to_string())).await)?;
    match embeddings::directions(&reply).as_deref() {
        Some([a, b]) if a.len() == b.len() => Ok(a.iter().zip(b).map(|(x, y)| f64::from(x * y)).sum()),
        _ => Err(Error::provider(Fault::InvalidOutput, "the embedding model gave no two vectors of one size")),
    }
}

async fn judge(caller: &Caller, model: &str, data: &Value, spent: &mut Report) -> Result<(f64, Value)> {
    let schema = json!({
        "type": "object",
        "properties": {"reason": {"type": "string"}, "score": {"type": "number"}},
        "required": ["reason", "score"],
        "additionalProperties": false,
    });
    let call = errand::ask(crate::settings().await?.model(model)?, INSTRUCTIONS, data, Some(schema), 2048);
    let reply = spent.charge(models::complete(caller.clone(), call).await)?;
    let unusable = |why: String| Error::provider(Fault::InvalidOutput, why);
    let given = errand::field(&reply, "score").filter(Value::is_number);
    let given = given.ok_or_else(|| unusable("the judge's reply holds no score, or several that differ".into()))?;
    let score =
        errand::share(&given).ok_or_else(|| unusable(format!("the judge's score {given} is not from 0 to 1")))?;
    Ok((score, errand::field(&reply, "reason").unwrap_or_default()))
}
