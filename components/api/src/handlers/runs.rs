//! Runs of agents and workflows, as one JSON reply or as events.

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_definitions::event::Event;
use whorl_definitions::from_value;
use whorl_definitions::order::{ClientResult, Order, Resumption};
use whorl_definitions::state::{Ending, WorkState};
use whorl_guest::streams::Source;
use whorl_protocol::sse::Frame;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::telemetry::{CostSummary, RunSummary, Work};

use crate::bindings::whorl::agents::running::{self, Run};
use crate::bindings::whorl::agents::stored_runs;
use crate::error::{ApiError, Result};
use crate::events::Stop;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::{input, view};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResumeBody {
    #[serde(default)]
    results: Vec<ClientResult>,
}

pub async fn agent(request: &Request, trace: Trace) -> Result<Reply> {
    start(request, trace, &|body| from_value(body).map(Order::Agent)).await
}

pub async fn workflow(request: &Request, trace: Trace) -> Result<Reply> {
    start(request, trace, &|body| {
        from_value(body).map(Order::Workflow)
    })
    .await
}

pub async fn resume(id: String, request: &Request, trace: Trace) -> Result<Reply> {
    let read_order = |body| {
        let ResumeBody { results } = from_value(body)?;
        Ok(Order::Resume(Resumption {
            run_id: id.clone(),
            results,
        }))
    };
    start(request, trace, &read_order).await
}

async fn start(
    request: &Request,
    mut trace: Trace,
    read_order: &dyn Fn(Value) -> whorl_definitions::Result<Order>,
) -> Result<Reply> {
    let mut body = request.document()?;
    body.shift_remove("user");
    let stream: Option<bool> = input::value(body.shift_remove("stream").unwrap_or_default())?;
    let is_streamed = stream == Some(true);

    let (stop, signal) = Stop::new();
    let started = match read_order(body.into()) {
        Ok(order) => running::start(trace.caller.clone(), order, Some(signal)).await,
        Err(invalid) => Err(invalid.into()),
    };
    let Run { id, events, ending } = trace.unless_refused(started).await?;
    let header = id.clone();

    // The status waits for the first event, so that a refusal of the first call is a plain error.
    let mut events = Source::from(events);
    let mut next = next_events(&mut events, &mut trace).await;
    let reply = if is_streamed && next.is_some() {
        Reply::events(stop, async move |sink| {
            while let Some(ready) = next {
                sink.send(frames(&ready)).await;
                next = next_events(&mut events, &mut trace).await;
            }
            match conclude(trace, &id, ending.await).await {
                Ok(result) => Ok(Frame::named("done", &result).to_string()),
                Err(error) => {
                    Err(Frame::named("error", &json!({"error": error.object()})).to_string())
                }
            }
        })
    } else {
        while next.is_some() {
            next = next_events(&mut events, &mut trace).await;
        }
        let result = conclude(trace, &id, ending.await).await?;
        if is_streamed {
            Reply::events(stop, async move |_| {
                Ok(Frame::named("done", &result).to_string())
            })
        } else {
            Reply::ok(&result)
        }
    };
    Ok(reply.header("x-whorl-run-id", header))
}

/// The events that are ready. The trace notes them.
async fn next_events(events: &mut Source<Event>, trace: &mut Trace) -> Option<Vec<Event>> {
    let ready = events.next().await?;
    if let Some(texts) = &mut trace.texts {
        ready.iter().for_each(|event| texts.add_run_event(event));
    }
    Some(ready)
}

fn frames(events: &[Event]) -> String {
    let frame = |event: &Event| Frame::named(event.kind.name(), &json!(event)).to_string();
    events.iter().map(frame).collect()
}

/// Saves the trace, and makes the reply or the error.
async fn conclude(mut trace: Trace, id: &str, ending: Ending) -> Result<Value> {
    let Ending {
        result,
        is_private,
        prompt,
        report,
    } = ending;
    if is_private {
        trace.drop_texts();
    }
    trace.caller.prompt = prompt;
    trace.rest_on(report.sources);

    let usage = view::usage(&report.usage);
    let result = result.map_err(|error: Error| {
        let is_retryable = error.is_retryable();
        ApiError::from(error)
            .detail("retryable", is_retryable)
            .detail("run_id", id)
            .detail("usage", usage.clone())
            .detail("warnings", report.warnings.clone())
    });
    let model = match result.as_ref().map(|run| &run.work) {
        Ok(WorkState::Agent(agent)) => Some(agent.model.clone()),
        Ok(WorkState::Workflow(_)) | Err(_) => None,
    };
    let cost = CostSummary {
        usage: report.usage,
        warnings: report.warnings.clone(),
    };
    trace
        .store(
            Work::Run(RunSummary {
                id: id.into(),
                model,
                cost,
            }),
            report.spans,
            result.as_ref().err(),
        )
        .await;

    let own = json!({
        "run_id": id,
        "usage": usage,
        "warnings": report.warnings,
        "prompt": trace.caller.prompt.as_deref().map(view::prompt),
        "trace_id": trace.caller.trace_id,
    });
    Ok(view::joined(json!(result?), own))
}

pub async fn show(caller: Caller, id: String) -> Result<Reply> {
    let run = stored_runs::show(caller, id.clone()).await?;
    Ok(Reply::ok(&view::joined(json!({"run_id": id}), json!(run))))
}

pub async fn delete(caller: Caller, id: String) -> Result<Reply> {
    stored_runs::remove(caller, id.clone()).await?;
    Ok(Reply::ok(&view::deleted(&id)))
}
