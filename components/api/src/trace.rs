//! Gathers a request's trace while its handler runs.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value;
use whorl_ports::fields;
use whorl_telemetry::trace;
use whorl_types::common::{Caller, Report, Source, Span};
use whorl_types::settings::{Level, Settings};
use whorl_types::telemetry::{self, CostSummary, Requester, TraceContext, Work};
use whorl_types::{Error, LONGEST_USER};

use crate::bindings::whorl::gateway::collector;
use crate::bindings::whorl::store::trace_log;
use crate::bindings::whorl::vault::log;
use crate::error::ApiError;
use crate::guards::auth::{Access, Identified, USER_HEADER};
use crate::kept_texts::KeptTexts;
use crate::request::Request;
use crate::sources::Sources;
use crate::view;

/// Whether a request's trace has been seen to. If not, it gets a [`BareTrace`] when it ends.
pub type IsStored = Rc<Cell<bool>>;

pub struct Trace {
    pub caller: Caller,
    context: TraceContext,
    /// Absent unless the tenant keeps them.
    pub texts: Option<KeptTexts>,
    sources: Sources,
    is_stored: IsStored,
    operator: &'static Settings,
}

impl Trace {
    pub fn new(access: &Access, request: &Request, sources: Sources, is_stored: IsStored) -> Self {
        Self {
            caller: access.caller.clone(),
            context: access.trace_context(request),
            texts: access
                .traces
                .keeps_text
                .then(|| KeptTexts::new(&request.body)),
            sources,
            is_stored,
            operator: access.operator,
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

    /// The fields that tell what some work has cost. Its trace is listed if a model or a guardrail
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
        trace.texts = self
            .texts
            .as_ref()
            .map(|texts| texts.to_texts(self.sources.list()));
        self.is_stored.set(true);
        append(self.operator, trace).await;
    }
}

/// The trace of a request that was refused before its handler, or whose handler leaves none.
pub struct BareTrace(telemetry::Trace);

impl BareTrace {
    /// Nothing unless the request's credential was a tenant's.
    pub fn new(identified: &Identified, route: &str, request: &Request) -> Option<Self> {
        let (tenant, token) = (identified.tenant.as_ref()?, identified.token.as_ref());
        let named = request
            .header(USER_HEADER)
            .filter(|it| (1..=LONGEST_USER).contains(&it.len()));
        let requester = Requester {
            tenant: tenant.id.clone(),
            key_id: tenant.key_id.clone(),
            project: tenant.project.clone(),
            user: token
                .map(|it| it.user.as_str())
                .or(named)
                .map(str::to_owned),
            traceparent: request.traceparent(),
            prompt: None,
            started_at: request.clock.started_at,
        };
        let context = TraceContext {
            route: route.into(),
            method: request.method.clone(),
            is_by_token: token.is_some(),
            retention_days: tenant.trace_retention_days,
        };
        Some(Self(telemetry::Trace {
            id: request.trace_id.clone(),
            context,
            requester,
            spans: Vec::new(),
            work: Work::Nothing,
            failure: None,
            texts: None,
        }))
    }

    /// Only the messages of limits and outages are kept. Others may name a document, or quote the
    /// request.
    pub fn fail(&mut self, error: &ApiError) {
        let mut failure = trace::failure(error);
        if error.status != 429 && error.status < 500 {
            failure.message.clear();
            failure.details.clear();
        }
        self.0.failure = Some(failure);
    }

    pub fn is_listed(&self) -> bool {
        trace::is_listed(&self.0)
    }

    pub async fn store(mut self, operator: &Settings) {
        // Nothing finds such a trace by its end user, and only a token needs that to read it.
        if !self.is_listed() && !self.0.context.is_by_token {
            self.0.requester.user = None;
        }
        append(operator, self.0).await;
    }
}

async fn append(operator: &Settings, trace: telemetry::Trace) {
    if operator.otlp.is_some() && trace::is_listed(&trace) {
        collector::send(trace.clone()).await;
    }
    let id = trace.id.clone();
    if let Err(error) = trace_log::append(trace).await {
        let details = fields![trace_id = id, error = error];
        log::write(Level::Error, "a trace could not be stored".into(), details).await;
    }
}
