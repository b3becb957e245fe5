//! What a request holds while it runs, and gives back before its client sees the end.

use std::time::Duration;

use futures::future::{Either, select};
use spin_sdk::wasip3::http::types::{ErrorCode, Response};
use whorl_guest::WASI;
use whorl_ports::{Stopwatch, fields};
use whorl_tenancy::limiter::LEASE_MS;
use whorl_types::Error;
use whorl_types::access::Lease;
use whorl_types::common::{Caller, Counted};
use whorl_types::settings::{Level, Settings};
use whorl_types::telemetry::Served;

use crate::bindings::whorl::store::{identity, quotas};
use crate::bindings::whorl::vault::log;
use crate::error::{ApiError, Result};
use crate::event_writer::EventWriter;
use crate::events::{Events, Gathered};
use crate::guards::idempotency::{LARGEST_REPLY, Lock};
use crate::handlers::{maintenance, metrics};
use crate::reply::{Body, Headers, Reply};
use crate::request::Request;
use crate::response::BodyWriter;
use crate::sources::Sources;
use crate::trace::{BareTrace, IsStored};
use crate::{envelope, response};

const RENEWAL: Duration = Duration::from_millis(LEASE_MS as u64 / 3);

pub struct Context {
    /// Absent for probes, which are neither counted nor logged, and while the configuration is
    /// broken.
    pub operator: Option<&'static Settings>,
    /// The route's template. Unlike the path, it is safe to log.
    pub route: &'static str,
    pub tenant: Option<String>,
    /// For the reply, whether it is a result or an error.
    pub headers: Headers,
    pub lease: Option<Lease>,
    pub lock: Option<Box<Lock>>,
    /// Whose quotas have counted the request.
    pub counted: Option<Box<Caller>>,
    pub sources: Sources,
    pub is_traced: IsStored,
    pub bare_trace: Option<BareTrace>,
    method: String,
    trace_id: String,
    traceparent: Option<String>,
    clock: Stopwatch,
}

impl Context {
    pub fn new(request: &Request) -> Self {
        // The other two are where OpenAI's and Anthropic's SDKs look for a request's id.
        let ids = ["x-whorl-trace-id", "x-request-id", "request-id"]
            .map(|name| (name.into(), request.trace_id.clone()));
        Self {
            operator: None,
            route: "unmatched",
            tenant: None,
            headers: ids.into(),
            lease: None,
            lock: None,
            counted: None,
            sources: Sources::default(),
            is_traced: IsStored::default(),
            bare_trace: None,
            method: request.method.clone(),
            trace_id: request.trace_id.clone(),
            traceparent: request.traceparent(),
            clock: request.clock,
        }
    }

    /// Runs `work`, and renews the leases meanwhile.
    pub async fn holding<T>(&self, work: impl Future<Output = T>) -> T {
        if self.lease.is_none() && self.lock.is_none() {
            return work.await;
        }
        let mut work = std::pin::pin!(work);
        loop {
            if let Either::Left((result, _)) = select(work.as_mut(), WASI.sleep(RENEWAL)).await {
                return result;
            }
            // One failure is made up for by the next renewal.
            if let Some(lease) = &self.lease {
                _ = identity::extend(lease.clone()).await;
            }
            if let Some(lock) = &self.lock {
                _ = lock.renew().await;
            }
        }
    }

    /// Call it last in a request: a spawned task first runs when its spawner returns.
    pub async fn answer(
        mut self,
        request: Request,
        result: Result<Reply>,
    ) -> Result<Response, ErrorCode> {
        if let Err(error) = &result {
            self.fail(error).await;
        }
        let Reply {
            status,
            headers,
            body,
        } = result.unwrap_or_else(|error| envelope::reply(&request, error));
        let (body, has_succeeded) = match body {
            Body::Events(events) => match self.holding(events.gather()).await {
                Gathered::Ended {
                    events,
                    has_succeeded,
                } => (Body::Whole(events), has_succeeded),
                Gathered::Running(events) => (Body::Events(events), true),
            },
            body => (body, status == 200),
        };

        let mut all_headers = headers.clone();
        all_headers.append(&mut self.headers);
        if headers.iter().all(|(name, _)| name != "cache-control") {
            all_headers.push(("cache-control".into(), "no-store".into()));
        }
        if let Body::Whole(bytes) = &body {
            self.end(status, has_succeeded.then_some((&headers, bytes)))
                .await;
            // With a length, head and body leave together. Chunked, the body waits 44 ms for an ACK
            // on Spin.
            all_headers.extend(
                (!matches!(status, 204 | 304))
                    .then(|| ("content-length".into(), bytes.len().to_string())),
            );
        }

        wit_bindgen::spawn(request.upload.drain());
        response::send(
            status,
            all_headers,
            self.method == "HEAD",
            async move |mut writer| {
                match body {
                    Body::Whole(bytes) => drop((writer.write_all(bytes).await, writer)),
                    Body::Events(events) | Body::Relayed(events) => {
                        self.stream(events, writer, &headers).await
                    }
                }
                if let Some(operator) = self.operator {
                    // After the reply, so that a read does not wait for the store's writer.
                    if let Some(trace) = self.take_bare_trace() {
                        trace.store(operator).await;
                    }
                    futures::join!(
                        metrics::count(self.served(status)),
                        maintenance::now_and_then()
                    );
                }
            },
        )
    }

    /// A request that fails is not counted. Its trace is stored now if a list would show it.
    pub async fn fail(&mut self, error: &ApiError) {
        // Only the operator can mend a 503.
        if error.status == 503 {
            self.log(Level::Error, &error.message, 503).await;
        }
        if let Some(caller) = self.counted.take() {
            let returned = quotas::give_back(*caller, Counted::Requests).await;
            self.report("a failed request stays counted", returned, error.status)
                .await;
        }
        if let Some((mut trace, operator)) = self.take_bare_trace().zip(self.operator) {
            trace.fail(error);
            // An outage of the store would be waited out a second time.
            if trace.is_listed() && error.status != 503 {
                trace.store(operator).await;
            } else {
                self.bare_trace = Some(trace);
            }
        }
    }

    fn take_bare_trace(&mut self) -> Option<BareTrace> {
        self.bare_trace.take().filter(|_| !self.is_traced.get())
    }

    /// The last events wait until the request has given back what it holds.
    async fn stream(&self, events: Events, writer: BodyWriter, headers: &Headers) {
        let mut writer =
            EventWriter::new(events, writer, self.lock.as_ref().map(|_| LARGEST_REPLY));
        let last = self.holding(writer.write_until_last()).await;
        let whole = last
            .as_ref()
            .ok()
            .map(|last| [writer.recording(), last.as_bytes()].concat());
        self.end(200, whole.as_ref().map(|whole| (headers, whole)))
            .await;
        writer
            .send(last.unwrap_or_else(|failure| failure).into_bytes())
            .await;
    }

    /// `served` is the reply, if the request has succeeded.
    async fn end(&self, status: u16, served: Option<(&Headers, &Vec<u8>)>) {
        let Some(operator) = self.operator else {
            return;
        };
        if let Some(lock) = &self.lock {
            let ended = match served {
                Some((headers, body)) => lock.fulfil(headers, body, &self.sources).await,
                None => lock.release().await,
            };
            self.report("an idempotent reply could not be stored", ended, status)
                .await;
        }
        if let Some(lease) = &self.lease {
            self.report(
                "a slot could not be freed, and will lapse",
                identity::release(lease.clone()).await,
                status,
            )
            .await;
        }
        if operator.log_level >= Level::Debug {
            self.log(Level::Debug, "request", status).await;
        }
    }

    fn served(&self, status: u16) -> Served {
        Served {
            route: self.route.into(),
            method: self.method.clone(),
            status,
            tenant: self.tenant.clone(),
            duration_us: u64::try_from(self.clock.elapsed().as_micros()).unwrap_or(0),
        }
    }

    async fn report(&self, what: &str, result: Result<(), Error>, status: u16) {
        if let Err(error) = result {
            self.log(Level::Error, &format!("{what}: {error}"), status)
                .await;
        }
    }

    async fn log(&self, level: Level, message: &str, status: u16) {
        let mut details = fields![
            trace_id = self.trace_id,
            method = self.method,
            route = self.route,
            status = status,
            duration_ms = self.clock.elapsed_ms(),
        ];
        details.extend(
            self.tenant
                .iter()
                .flat_map(|tenant| fields![tenant = tenant]),
        );
        details.extend(
            self.traceparent
                .iter()
                .flat_map(|parent| fields![traceparent = parent]),
        );
        log::write(level, message.into(), details).await;
    }
}
