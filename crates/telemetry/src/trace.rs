//! The record of what a request did. Prompts and answers are kept apart from it, and only if the
//! tenant opts in.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use whorl_keyspace::{Collection, Collections, Condition, Entry, Kind, Writer};
use whorl_types::common::{Caller, Instant, Source, Span};
use whorl_types::telemetry::{
    AnswerSummary, EvalSummary, Failure, Requester, RunSummary, Trace, TraceContext, Work,
};
use whorl_types::{ApiError, DAY_MS, Error, Result, rfc3339};

use crate::{answer, refusals, transcript, view};

/// The most traces of refused requests that one tenant leaves.
pub const REFUSALS_A_MINUTE: i64 = 100;

/// Whether its request was refused before anything was called.
pub fn is_refusal(trace: &Trace) -> bool {
    trace.work == Work::Nothing && trace.failure.is_some()
}

/// Whether it is of a call to a model, or of a refused change. Reads and other changes would crowd
/// those out of a list, and reading traces would add to it.
pub fn is_listed(trace: &Trace) -> bool {
    trace.work != Work::Nothing
        || is_refusal(trace) && !matches!(trace.context.method.as_str(), "GET" | "HEAD")
}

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
    let kind = if is_listed(&trace) {
        Kind::Traces
    } else {
        Kind::UnlistedTraces
    };
    let stored = put(
        collections,
        &trace,
        kind,
        &Document::of(&trace, now),
        Vec::new(),
    )
    .await;
    let stored = stored.and(refusals::note(collections, &trace).await);
    let Some(texts) = &trace.texts else {
        return stored;
    };

    let error = trace.failure.as_ref().map(|failure| &failure.message);
    let shown = json!({
        "request": texts.request,
        "reply": texts.reply,
        "parts": Value::from_iter(texts.parts.iter().map(transcript::show)),
        "error": error,
    });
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
    value: &impl Serialize,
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
#[derive(Serialize)]
struct Document<'a> {
    id: &'a str,
    method: &'a str,
    route: &'a str,
    key_id: Option<&'a str>,
    project: Option<&'a str>,
    user: Option<&'a str>,
    by_token: bool,
    traceparent: Option<&'a str>,
    prompt: Option<Value>,
    started_at: String,
    duration_ms: i64,
    spans: Vec<ShownSpan<'a>>,
    #[serde(flatten)]
    work: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

impl<'a> Document<'a> {
    fn of(trace: &'a Trace, now: Instant) -> Self {
        let requester = &trace.requester;
        Self {
            id: &trace.id,
            method: &trace.context.method,
            route: &trace.context.route,
            key_id: requester.key_id.as_deref(),
            project: requester.project.as_deref(),
            user: requester.user.as_deref(),
            by_token: trace.context.is_by_token,
            traceparent: requester.traceparent.as_deref(),
            prompt: requester.prompt.as_deref().map(view::prompt),
            started_at: rfc3339(requester.started_at),
            duration_ms: (now - requester.started_at).max(0),
            spans: trace.spans.iter().map(ShownSpan::of).collect(),
            work: Some(show_work(&trace.work)).filter(Value::is_object),
            error: trace.failure.as_ref().map(show_failure),
        }
    }
}

#[derive(Serialize)]
struct ShownSpan<'a> {
    name: &'a str,
    started_at: String,
    duration_ms: u32,
    #[serde(serialize_with = "as_object")]
    attributes: &'a [(String, String)],
}

impl<'a> ShownSpan<'a> {
    fn of(span: &'a Span) -> Self {
        Self {
            name: &span.name,
            started_at: rfc3339(span.started_at),
            duration_ms: span.duration_ms,
            attributes: &span.attributes,
        }
    }
}

fn as_object<S: Serializer>(pairs: &[(String, String)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(name, value)| (name, value)))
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

/// Each of them is stored as the text of its JSON.
pub(crate) fn details_of(failure: &Failure) -> Vec<(String, Value)> {
    let read = |(name, value): &(String, String)| {
        (
            name.clone(),
            serde_json::from_str(value).unwrap_or_default(),
        )
    };
    failure.details.iter().map(read).collect()
}

fn show_failure(failure: &Failure) -> Value {
    let object = ApiError {
        details: details_of(failure),
        ..ApiError::new(failure.status, &failure.code, &failure.message)
    }
    .object();
    // What is wrong with a request is often said by quoting it.
    if failure.status == 400 {
        view::without(object, &["message"])
    } else {
        object
    }
}
