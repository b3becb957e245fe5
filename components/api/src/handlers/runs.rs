//! Runs of agents and workflows, as one JSON reply or as events.

use serde_json::{Value, json};
use whorl_guest::streams::Source;
use whorl_protocol::sse::Frame;
use whorl_types::Error;
use whorl_types::common::Caller;

use crate::bindings::whorl::agents::running::{self, Ending, Order, Run};
use crate::error::{ApiError, Result};
use crate::events::Stop;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::{input, view};

pub async fn start(order: impl FnOnce(String) -> Order, request: &Request, mut trace: Trace) -> Result<Reply> {
    let mut body = request.document()?;
    body.shift_remove("user");
    let streamed: Option<bool> = input::value(body.shift_remove("stream").unwrap_or_default())?;
    let (stop, signal) = Stop::new();
    let started = running::start(trace.caller.clone(), order(Value::Object(body).to_string()), Some(signal)).await;
    let Run { id, events, ending } = trace.unless_refused(started).await?;
    let (mut events, header) = (Source::from(events), id.clone());
    // The status waits for the first event, so that a refusal of the first call is a plain error.
    let mut next = events.next().await;
    let reply = if streamed == Some(true) && next.is_some() {
        Reply::events(stop, async move |sink| {
            while let Some(bytes) = next {
                trace.add_reply(&bytes);
                sink.send(bytes).await;
                next = events.next().await;
            }
            match conclude(trace, &id, ending.await).await {
                Ok(result) => Ok(Frame::named("done", &result).to_string()),
                Err(error) => Err(Frame::named("error", &json!({"error": error.object()})).to_string()),
            }
        })
    } else {
        while let Some(bytes) = next {
            trace.add_reply(&bytes);
            next = events.next().await;
        }
        match conclude(trace, &id, ending.await).await? {
            result if streamed == Some(true) => {
                Reply::events(stop, async move |_| Ok(Frame::named("done", &result).to_string()))
            }
            result => Reply::ok(&result),
        }
    };
    Ok(reply.header("x-whorl-run-id", header))
}

async fn conclude(mut trace: Trace, id: &str, Ending { result, is_private, prompt, report }: Ending) -> Result<Value> {
    if is_private {
        trace.drop_texts();
    }
    trace.caller.prompt = prompt;
    trace.rest_on(report.sources.clone());
    let told = json!({"run_id": id, "usage": view::usage(&report.usage), "warnings": report.warnings});
    let failure = |error: Error| {
        let is_retryable = error.is_retryable();
        let error = ApiError::from(error).detail("retryable", is_retryable).detail("run_id", id);
        error.detail("usage", view::usage(&report.usage)).detail("warnings", report.warnings.clone())
    };
    let result = result.map(|json| serde_json::from_str::<Value>(&json).unwrap_or_default()).map_err(failure);
    let model = json!({"model": result.as_ref().ok().and_then(|result| result.get("model"))});
    trace.save(view::joined(model, told.clone()), &report.spans, result.as_ref().err()).await;
    let own = json!({"prompt": trace.caller.prompt.as_deref().map(view::prompt), "trace_id": trace.caller.trace_id});
    Ok([told, own].into_iter().fold(result?, view::joined))
}

pub async fn show(caller: Caller, id: String) -> Result<Reply> {
    let shown = serde_json::from_str(&running::show(caller, id.clone()).await?).unwrap_or_default();
    Ok(Reply::ok(&view::joined(json!({"run_id": id}), shown)))
}

pub async fn delete(caller: Caller, id: String) -> Result<Reply> {
    running::remove(caller, id.clone()).await?;
    Ok(Reply::ok(&view::deleted(&id)))
}
