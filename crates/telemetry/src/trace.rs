//! The record of what a request did. Prompts and answers are kept apart from it, and only if the
//! tenant opts in.

use serde_json::{Map, Value, json};
use whorl_keyspace::{Collection, Collections, Condition, Entry, Kind, Writer};
use whorl_types::common::{Caller, Instant, Source, Span};
use whorl_types::telemetry::{
    AnswerSummary, EvalSummary, Failure, Requester, RunSummary, Trace, TraceContext, Work,
};
use whorl_types::{ApiError, DAY_MS, Error, Result, rfc3339};

use crate::{answer, view};

/// The trace of a request that has succeeded. It keeps no texts.
pub fn of(caller: &Caller, context: TraceContext, work: Work, spans: Vec<Span>) -> Trace {
    let requester = Requester {
        tenant: caller.tenant.clone(),
        key_id: caller.key_id.clone(),
        project: caller.project.clone(),
        user: caller.user.clone(),
        traceparent: caller.traceparent.clone(),
        prompt: caller.prompt.clone(),
        started_at: caller.grant.since,
    };
    Trace {
        id: caller.trace_id.clone(),
        context,
        requester,
        spans,
        work,
        failure: None,
        texts: None,
    }
}

/// An error as a trace records it.
pub fn failure(error: &ApiError) -> Failure {
    Failure {
        status: error.status,
        code: error.code.clone(),
        message: error.message.clone(),
        details: error
            .details
            .iter()
            .map(|(name, value)| (name.clone(), value.to_string()))
            .collect(),
    }
}

/// Stores the trace of a request that ends at `now`. Nothing is kept of what was erased while it
/// ran.
pub async fn store(collections: &dyn Collections, trace: Trace, now: Instant) -> Result<()> {
    let stored = put(
        collections,
        &trace,
        Kind::Traces,
        &document(&trace, now),
        Vec::new(),
    )
    .await;
    let Some(texts) = &trace.texts else {
        return stored;
    };

    let error = trace.failure.as_ref().map(|failure| &failure.message);
    let shown = json!({"request": texts.request, "reply": texts.reply, "error": error});
    stored.and(
        put(
            collections,
            &trace,
            Kind::TraceTexts,
            &shown,
            texts.sources.clone(),
        )
        .await,
    )
}

async fn put(
    collections: &dyn Collections,
    trace: &Trace,
    kind: Kind,
    value: &Value,
    sources: Vec<Source>,
) -> Result<()> {
    let Requester {
        tenant,
        user,
        started_at,
        ..
    } = &trace.requester;
    let entry = Entry {
        subject: user.clone(),
        expires_at: Some(started_at + i64::from(trace.context.retention_days) * DAY_MS),
        writer: Some(Writer {
            since: *started_at,
            sources,
            most_bytes: None,
        }),
        ..Entry::json(&trace.id, value)
    };
    match collections
        .put(&Collection::of(tenant, kind), entry, Condition::Always)
        .await
    {
        Ok(_) | Err(Error::Revoked(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// The stored format, which is also what `/v1/traces` shows.
fn document(
    Trace {
        id,
        context,
        requester,
        spans,
        work,
        failure,
        ..
    }: &Trace,
    now: Instant,
) -> Value {
    let request = json!({
        "id": id,
        "route": context.route,
        "key_id": requester.key_id,
        "project": requester.project,
        "user": requester.user,
        "by_token": context.is_by_token,
        "traceparent": requester.traceparent,
        "prompt": requester.prompt.as_deref().map(view::prompt),
        "started_at": rfc3339(requester.started_at),
        "duration_ms": (now - requester.started_at).max(0),
        "spans": Value::from_iter(spans.iter().map(show_span)),
    });
    let failure = failure
        .as_ref()
        .map(|failure| json!({"error": show_failure(failure)}));
    view::joined(
        view::joined(request, show_work(work)),
        failure.unwrap_or_default(),
    )
}

fn show_work(work: &Work) -> Value {
    match work {
        Work::Nothing => Value::Null,
        Work::Call(call) => view::call(call),
        Work::Answer(AnswerSummary {
            call,
            plan,
            verification,
        }) => {
            let verdicts = verification
                .as_ref()
                .map(answer::show_verification)
                .unwrap_or_default();
            view::joined(
                view::joined(view::call(call), answer::show_plan(plan)),
                verdicts,
            )
        }
        Work::Run(RunSummary { id, model, cost }) => {
            view::joined(json!({"model": model, "run_id": id}), view::cost(cost))
        }
        Work::Eval(EvalSummary { id, usage }) => {
            json!({"eval_run": id, "usage": view::usage(usage)})
        }
        Work::Other(cost) => view::cost(cost),
    }
}

fn show_failure(
    Failure {
        status,
        code,
        message,
        details,
    }: &Failure,
) -> Value {
    let details = details.iter().map(|(name, value)| {
        (
            name.clone(),
            serde_json::from_str(value).unwrap_or_default(),
        )
    });
    let object = ApiError {
        details: details.collect(),
        ..ApiError::new(*status, code, message)
    }
    .object();
    // What is wrong with a request is often said by quoting it.
    if *status == 400 {
        view::without(object, &["message"])
    } else {
        object
    }
}

fn show_span(span: &Span) -> Value {
    let attributes: Map<_, _> = span
        .attributes
        .iter()
        .map(|(name, value)| (name.clone(), value.as_str().into()))
        .collect();
    json!({
        "name": span.name,
        "started_at": rfc3339(span.started_at),
        "duration_ms": span.duration_ms,
        "attributes": attributes,
    })
}
