//! The record of what a request did. Prompts and answers are kept apart from it, and only if the tenant opts in.

use serde_json::{Map, Value, json};
use whorl_guest::{Stopwatch, fields};
use whorl_types::common::{Caller, Instant, Report, Source, Span};
use whorl_types::settings::Level;
use whorl_types::{DAY_MS, Error};

use crate::bindings::whorl::vault::log;
use crate::error::ApiError;
use crate::guards::auth::Access;
use crate::request::Request;
use crate::sources::Sources;
use crate::view;
use whorl_records::{self as records, Condition, Drawer, Entry, Kind};

/// Of the request, and of the reply.
const LONGEST_TEXT: usize = 64 << 10;

/// 32 hex digits, as in W3C trace context. The time comes first, so ids sort by it.
pub fn new_id(now: Instant) -> String {
    id_prefix(now) + &hex::encode(whorl_guest::random_bytes(10))
}

pub fn id_prefix(at: Instant) -> String {
    format!("{:012x}", at.max(0))
}

/// Version 00 of W3C trace context, the only one so far.
pub fn is_traceparent(value: &str) -> bool {
    let is_hex =
        |part: &str, length| part.len() == length && part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let is_id = |part: &str, length| is_hex(part, length) && part.bytes().any(|byte| byte != b'0');
    let parts: Vec<_> = value.split('-').collect();
    let ["00", trace, parent, flags] = parts.as_slice() else { return false };
    is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2)
}

pub struct Trace {
    pub caller: Caller,
    route: &'static str,
    clock: Stopwatch,
    retention_days: u32,
    by_token: bool,
    /// The starts of the request and of the reply, if the tenant keeps them.
    texts: Option<(Vec<u8>, Vec<u8>)>,
    sources: Sources,
}

impl Trace {
    pub fn new(access: &Access, route: &'static str, request: &Request, sources: Sources) -> Self {
        let own = access.settings.traces;
        Self {
            caller: access.caller.clone(),
            route,
            clock: request.clock,
            by_token: access.token.is_some(),
            retention_days: own.retention_days.unwrap_or(access.operator.trace_retention_days),
            texts: own.text.then(|| (request.body.iter().take(LONGEST_TEXT).copied().collect(), Vec::new())),
            sources,
        }
    }

    /// Notes what the reply rests on, so that no copy of it outlives those.
    pub fn rest_on(&self, sources: Vec<Source>) {
        self.sources.add(sources);
    }

    /// For a request or a reply that may hold a sensitive or scoped document.
    pub fn drop_texts(&mut self) {
        self.texts = None;
    }

    /// The fields that tell what some work has cost. It leaves a trace if a model or a guardrail had a part in it.
    pub async fn close(&self, report: Report) -> Value {
        let told = json!({"usage": view::usage(&report.usage), "warnings": report.warnings});
        self.rest_on(report.sources);
        if report.spans.iter().any(|span| span.name == "provider" || span.name == "guardrail") {
            self.save(told.clone(), &report.spans, None).await;
        }
        told
    }

    /// Notes more of what the client is given.
    pub fn add_reply(&mut self, bytes: &[u8]) {
        if let Some((_, reply)) = &mut self.texts {
            reply.extend(bytes.iter().take(LONGEST_TEXT - reply.len()));
        }
    }

    /// Stores the trace of a call that never started.
    pub async fn unless_refused<T>(&self, started: Result<T, Error>) -> Result<T, ApiError> {
        let started = started.map_err(ApiError::from);
        if let Err(error) = &started {
            self.save(Value::Null, &[], Some(error)).await;
        }
        started
    }

    /// The caller has paid for its reply by now, so a failure here is logged and not passed on.
    pub async fn save(&self, details: Value, spans: &[Span], error: Option<&ApiError>) {
        let Caller { trace_id, key_id, project, user, traceparent, prompt, .. } = &self.caller;
        let envelope = json!({
            "id": trace_id,
            "route": self.route,
            "key_id": key_id,
            "project": project,
            "user": user,
            "by_token": self.by_token,
            "traceparent": traceparent,
            "prompt": prompt.as_deref().map(view::prompt),
            "started_at": view::time(self.clock.started_at),
            "duration_ms": self.clock.elapsed_ms(),
            "spans": spans.iter().map(span).collect::<Vec<_>>(),
        });
        // What is wrong with a request is often said by quoting it.
        let told =
            |error: &ApiError| view::without(error.object(), if error.status == 400 { &["message"] } else { &[] });
        let failure = error.map(|error| json!({"error": told(error)}));
        let trace = view::joined(view::joined(envelope, details), failure.unwrap_or_default());
        let mut saved = self.put(Kind::Traces, &trace, &self.caller).await;
        if let Some((request, reply)) = &self.texts {
            let (request, reply) = (String::from_utf8_lossy(request), String::from_utf8_lossy(reply));
            let texts = json!({"request": request, "reply": reply, "error": error.map(|error| &error.message)});
            saved = saved.and(self.put(Kind::TraceTexts, &texts, &self.sources.read_by(&self.caller)).await);
        }
        if let Err(error) = saved {
            log::write(Level::Error, "a trace could not be stored".into(), fields![trace_id = trace_id, error = error])
                .await;
        }
    }

    /// Nothing is kept of what was erased while the request ran.
    async fn put(&self, kind: Kind, value: &Value, writer: &Caller) -> Result<(), Error> {
        let entry = Entry {
            subject: writer.user.clone(),
            expires_at: Some(self.clock.started_at + i64::from(self.retention_days) * DAY_MS),
            ..Entry::json(&writer.trace_id, value).by(writer)
        };
        match records::put(Drawer::of(&writer.tenant, kind), entry, Condition::Always).await {
            Ok(_) | Err(Error::Revoked(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

fn span(span: &Span) -> Value {
    let attributes: Map<_, _> =
        span.attributes.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    json!({
        "name": span.name,
        "started_at": view::time(span.started_at),
        "duration_ms": span.duration_ms,
        "attributes": attributes,
    })
}
