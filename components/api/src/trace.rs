//! The record of what a request did. It holds no prompt, answer or document text.

use serde_json::{Map, Value, json};
use whorl_guest::{Stopwatch, fields};
use whorl_types::Error;
use whorl_types::common::{Caller, Instant, Span};
use whorl_types::settings::Level;

use crate::bindings::whorl::store::traces;
use crate::bindings::whorl::vault::log;
use crate::error::ApiError;
use crate::view;

/// 32 hex digits, as in W3C trace context. The time comes first, so new traces sit together on disk.
pub fn new_id(now: Instant) -> String {
    format!("{now:012x}{}", hex::encode(whorl_guest::random_bytes(10)))
}

pub struct Trace {
    pub caller: Caller,
    pub route: &'static str,
    pub clock: Stopwatch,
}

impl Trace {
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
        let Caller { tenant, trace_id, key_id, project, .. } = &self.caller;
        let envelope = json!({
            "id": trace_id,
            "route": self.route,
            "key_id": key_id,
            "project": project,
            "started_at": view::time(self.clock.started_at),
            "duration_ms": self.clock.elapsed_ms(),
            "spans": spans.iter().map(span).collect::<Vec<_>>(),
        });
        let failure = error.map(|error| json!({"error": error.object()}));
        let body = view::joined(view::joined(envelope, details), failure.unwrap_or_default()).to_string();
        if let Err(error) = traces::save_trace(tenant.clone(), trace_id.clone(), self.clock.started_at, body).await {
            log::write(Level::Error, "a trace could not be stored".into(), fields![trace_id = trace_id, error = error])
                .await;
        }
    }
}

fn span(span: &Span) -> Value {
    let attributes: Map<_, _> =
        span.attributes.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    json!({"name": span.name, "started_at": view::time(span.started_at), "duration_ms": span.duration_ms, "attributes": attributes})
}
