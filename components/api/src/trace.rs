//! Gathers a request's trace while its handler runs.

use serde_json::Value;
use whorl_ports::fields;
use whorl_telemetry::trace;
use whorl_types::Error;
use whorl_types::common::{Caller, Report, Source, Span};
use whorl_types::settings::Level;
use whorl_types::telemetry::{CostSummary, Texts, TraceContext, Work};

use crate::bindings::whorl::store::trace_log;
use crate::bindings::whorl::vault::log;
use crate::error::ApiError;
use crate::guards::auth::Access;
use crate::request::Request;
use crate::sources::Sources;
use crate::view;

/// Of the request, and of the reply.
const LONGEST_TEXT: usize = 64 << 10;

pub struct Trace {
    pub caller: Caller,
    context: TraceContext,
    /// The starts of the request and of the reply, if the tenant keeps them.
    texts: Option<(Vec<u8>, Vec<u8>)>,
    sources: Sources,
}

impl Trace {
    pub fn new(access: &Access, route: &str, request: &Request, sources: Sources) -> Self {
        let start_of_request = || request.body.iter().take(LONGEST_TEXT).copied().collect();
        Self {
            caller: access.caller.clone(),
            context: access.trace_context(route),
            texts: access
                .traces
                .keeps_text
                .then(|| (start_of_request(), Vec::new())),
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

    /// The fields that tell what some work has cost. It leaves a trace if a model or a guardrail
    /// had a part in it.
    pub async fn close(&self, report: Report) -> Value {
        let cost = CostSummary {
            usage: report.usage,
            warnings: report.warnings,
        };
        let told = view::cost(&cost);
        self.rest_on(report.sources);
        if report
            .spans
            .iter()
            .any(|span| span.name == "provider" || span.name == "guardrail")
        {
            self.store(Work::Other(cost), report.spans, None).await;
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
            self.store(Work::Nothing, Vec::new(), Some(error)).await;
        }
        started
    }

    /// The caller has paid for its reply by now, so a failure here is logged and not passed on.
    pub async fn store(&self, work: Work, spans: Vec<Span>, error: Option<&ApiError>) {
        let mut trace = trace::of(&self.caller, self.context.clone(), work, spans);
        trace.failure = error.map(trace::failure);
        trace.texts = self.texts.as_ref().map(|(request, reply)| Texts {
            request: String::from_utf8_lossy(request).into_owned(),
            reply: String::from_utf8_lossy(reply).into_owned(),
            sources: self.sources.list(),
        });
        if let Err(error) = trace_log::append(trace).await {
            let details = fields![trace_id = self.caller.trace_id, error = error];
            log::write(Level::Error, "a trace could not be stored".into(), details).await;
        }
    }
}
