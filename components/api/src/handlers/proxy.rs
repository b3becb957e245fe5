//! The routes of OpenAI's and Anthropic's APIs.

use std::time::Duration;

use whorl_guest::streams::Source;
use whorl_types::Usd;
use whorl_types::calls::{Call, Head, Outcome, Protocol};
use whorl_types::common::{CachePolicy, Counted};
use whorl_types::telemetry::{CallSummary, Work};

use crate::bindings::whorl::gateway::models::{self, Started};
use crate::bindings::whorl::gateway::proxy::{self, Forwarded};
use crate::envelope;
use crate::error::{ApiError, Result};
use crate::events::{Events, Stop};
use crate::guards::auth::Access;
use crate::guards::idempotency;
use crate::kept_texts::KeptTexts;
use crate::reply::{Body, Reply};
use crate::request::Request;
use crate::routes::{NAMESPACE_HEADER, TenantRoute};
use crate::trace::{IsStored, Trace};

const PASSED_HEADERS: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];

/// A body that took longer to arrive may have met a change of its tenant's settings.
const PROMPT_UPLOAD: Duration = Duration::from_millis(100);

/// The short way, on which the gateway parses the body and stores the trace. Nothing if the request
/// needs more than a model, and then its body is as it was.
pub async fn forward(
    route: TenantRoute,
    access: &mut Access,
    request: &mut Request,
    stored: &IsStored,
) -> Result<Option<Reply>> {
    let protocol = match route {
        TenantRoute::Proxy(Protocol::Moderations) => return Ok(None),
        TenantRoute::Proxy(protocol) => protocol,
        _ => return Ok(None),
    };
    let has_own_header = [idempotency::HEADER, NAMESPACE_HEADER]
        .iter()
        .any(|name| request.header(name).is_some());
    let caller = &access.caller;
    // Whether or not the body names an end user.
    let may_be_counted = caller
        .quotas
        .iter()
        .any(|it| it.counted == Counted::Requests);
    if has_own_header || may_be_counted || access.traces.keeps_text || !caller.guardrails.is_empty()
    {
        return Ok(None);
    }

    // A reservation checks the key again, but a cached reply and a count of tokens have none.
    let is_sure_to_reserve =
        access.caller.cache == CachePolicy::OFF && protocol != Protocol::CountTokens;
    if !is_sure_to_reserve || request.clock.elapsed() > PROMPT_UPLOAD {
        access.renew().await?;
    }

    let (stop, signal) = Stop::new();
    let call = take_call(protocol, request);
    let forwarded = proxy::forward(
        access.caller.clone(),
        call,
        access.trace_context(request),
        signal,
    )
    .await;
    stored.set(!matches!(forwarded, Ok(Forwarded::Declined(_))));
    let started = match forwarded? {
        Forwarded::Whole(outcome) => Started::Whole(outcome),
        Forwarded::Streamed((head, body, outcome)) => Started::Streamed(models::Reply {
            head,
            body,
            outcome,
        }),
        Forwarded::Declined(body) => {
            request.body = body;
            return Ok(None);
        }
    };
    relay(started, stop, protocol, None).await.map(Some)
}

/// The long way, through the caller's guardrails.
pub async fn call(
    access: Access,
    protocol: Protocol,
    request: &mut Request,
    trace: Trace,
) -> Result<Reply> {
    let (stop, signal) = Stop::new();
    let opened = models::open(access.caller, take_call(protocol, request), Some(signal)).await;
    relay(
        trace.unless_refused(opened).await?,
        stop,
        protocol,
        Some(trace),
    )
    .await
}

fn take_call(protocol: Protocol, request: &mut Request) -> Call {
    let headers = PASSED_HEADERS
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), request.header_list(name)?)))
        .collect();
    Call {
        protocol,
        body: std::mem::take(&mut request.body),
        headers,
        may_fall_back: true,
        is_configured: false,
    }
}

/// `trace` is absent where the gateway stores it.
async fn relay(
    started: Started,
    stop: Stop,
    protocol: Protocol,
    mut trace: Option<Trace>,
) -> Result<Reply> {
    let reply = match started {
        Started::Streamed(reply) => reply,
        Started::Whole(outcome) => {
            if let (Some(texts), Ok(body)) = (kept_texts(&mut trace), &outcome.rest) {
                texts.add_body(protocol, body);
            }
            let (head, cost) = (outcome.head.clone(), outcome.usage.cost);
            let reply = announce(Reply::json_text(conclude(trace, outcome).await?), &head);
            return Ok(cost.into_iter().fold(reply, |reply, cost| {
                reply.header("x-whorl-cost-usd", Usd(cost))
            }));
        }
    };

    // The status waits for the first output, so that an SDK raises the right class for an early
    // failure.
    let Some(head) = reply.head.await else {
        let outcome = reply.outcome.await;
        let head = outcome.head.clone();
        let rest = conclude_stream(trace, protocol, outcome).await?;
        return Ok(announce(
            Reply::events(stop, async move |_| Ok(rest)),
            &head,
        ));
    };
    let events = Events::new(stop, async move |sink| {
        let mut body = Source::from(reply.body);
        while let Some(bytes) = body.next().await {
            if let Some(texts) = kept_texts(&mut trace) {
                texts.add_events(protocol, &bytes);
            }
            sink.send(bytes).await;
        }
        let outcome = reply.outcome.await;
        let sent = outcome.events;
        conclude_stream(trace, protocol, outcome)
            .await
            .map_err(|error| envelope::event(protocol, &error, sent))
    });
    Ok(announce(Reply::streamed(Body::Relayed(events)), &head))
}

fn kept_texts(trace: &mut Option<Trace>) -> Option<&mut KeptTexts> {
    trace.as_mut()?.texts.as_mut()
}

async fn conclude_stream(
    mut trace: Option<Trace>,
    protocol: Protocol,
    outcome: Outcome,
) -> Result<String> {
    if let Some(texts) = kept_texts(&mut trace) {
        let last = outcome.rest.as_deref().unwrap_or_default();
        texts.add_last_events(protocol, last.as_bytes());
    }
    conclude(trace, outcome).await
}

/// Stores the trace, so that its id resolves by the time the client sees the end.
async fn conclude(
    trace: Option<Trace>,
    Outcome {
        head,
        rest,
        usage,
        spans,
        ..
    }: Outcome,
) -> Result<String> {
    let rest = rest.map_err(ApiError::from);
    if let Some(trace) = trace {
        trace
            .store(
                Work::Call(CallSummary { head, usage }),
                spans,
                rest.as_ref().err(),
            )
            .await;
    }
    rest
}

fn announce(reply: Reply, head: &Head) -> Reply {
    let cache = head.cache_hit.map(|hit| ("x-whorl-cache", hit.name()));
    let warnings = head
        .warnings
        .iter()
        .map(|warning| ("x-whorl-warning", warning.as_str()));
    let headers = [("x-whorl-model", head.model.as_str())]
        .into_iter()
        .chain(cache)
        .chain(warnings);
    headers.fold(reply, |reply, (name, value)| reply.header(name, value))
}
