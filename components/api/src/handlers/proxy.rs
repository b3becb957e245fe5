//! The routes of OpenAI's and Anthropic's APIs. Their bodies go to the gateway unread.

use serde_json::json;
use whorl_guest::streams::Source;
use whorl_types::Usd;
use whorl_types::calls::{CacheHit, Call, Head, Outcome, Protocol};

use crate::bindings::whorl::gateway::models::{self, Started};
use crate::envelope;
use crate::error::{ApiError, Result};
use crate::events::Stop;
use crate::guards::auth::Access;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::view;

const PASSED_HEADERS: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];

pub async fn call(access: Access, protocol: Protocol, request: &mut Request, mut trace: Trace) -> Result<Reply> {
    let headers =
        PASSED_HEADERS.iter().filter_map(|name| Some(((*name).to_owned(), request.header_list(name)?))).collect();

    let call = Call { protocol, body: std::mem::take(&mut request.body), headers, may_fall_back: true };
    let (stop, signal) = Stop::new();
    let reply = match trace.unless_refused(models::open(access.caller, call, Some(signal)).await).await? {
        Started::Streamed(reply) => reply,
        Started::Whole(outcome) => {
            let (head, cost) = (outcome.head.clone(), outcome.usage.cost);
            let reply = announce(Reply::json_text(conclude(trace, outcome).await?), &head);
            return Ok(cost.into_iter().fold(reply, |reply, cost| reply.header("x-whorl-cost-usd", Usd(cost))));
        }
    };
    // The status waits for the first output, so that an SDK raises the right class for an early failure.
    let Some(head) = reply.head.await else {
        let outcome = reply.outcome.await;
        let (head, rest) = (outcome.head.clone(), conclude(trace, outcome).await?);
        return Ok(announce(Reply::events(stop, async move |_| Ok(rest)), &head));
    };
    let events = Reply::events(stop, async move |sink| {
        let mut body = Source::from(reply.body);
        while let Some(bytes) = sink.pinging(body.next()).await {
            trace.add_reply(&bytes);
            sink.send(bytes).await;
        }
        let outcome = sink.pinging(reply.outcome.into_future()).await;
        let sent = outcome.events;
        conclude(trace, outcome).await.map_err(|error| envelope::event(protocol, &error, sent))
    });
    Ok(announce(events, &head))
}

/// Stores the trace, so that its id resolves by the time the client sees the end.
async fn conclude(mut trace: Trace, Outcome { head, rest, usage, spans, .. }: Outcome) -> Result<String> {
    let rest = rest.map_err(ApiError::from);
    trace.add_reply(rest.as_deref().unwrap_or_default().as_bytes());
    let details = json!({
        "model": head.model,
        "cache": head.cache_hit.map(CacheHit::name),
        "usage": view::usage(&usage),
        "warnings": head.warnings,
    });
    trace.save(details, &spans, rest.as_ref().err()).await;
    rest
}

fn announce(reply: Reply, head: &Head) -> Reply {
    let cache = head.cache_hit.map(|hit| ("x-whorl-cache", hit.name()));
    let warnings = head.warnings.iter().map(|warning| ("x-whorl-warning", warning.as_str()));
    let headers = [("x-whorl-model", head.model.as_str())].into_iter().chain(cache).chain(warnings);
    headers.fold(reply, |reply, (name, value)| reply.header(name, value))
}
