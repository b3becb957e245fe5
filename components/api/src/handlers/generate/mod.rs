//! `POST /v1/generate`, as one JSON reply or as events.

mod body;
mod show;

use serde_json::{Value, json};
use whorl_guest::streams::Source;
use whorl_protocol::sse;
use whorl_types::common::Caller;
use wit_bindgen::FutureReader;

use crate::bindings::whorl::generate::answering::{self, Answer, Ending};
use crate::error::{ApiError, Result};
use crate::reply::{EventSink, Reply, Stop};
use crate::request::Request;
use crate::trace::Trace;
use crate::view;

pub async fn answer(caller: Caller, request: &mut Request) -> Result<Reply> {
    let body: body::Body = request.json().await?;
    let (streamed, question) = (body.stream == Some(true), body.question()?);
    let trace = Trace { caller: caller.clone(), route: "/v1/generate", clock: request.clock };
    let (stop, signal) = Stop::new();
    let Answer { model, prompt_model, evidence, warnings, text, ending } =
        match answering::ask(caller, question, signal).await {
            Ok(answer) => answer,
            Err(error) => {
                let error = ApiError::from(error);
                trace.save(json!({"error": error.object()}), &[]).await;
                return Err(error);
            }
        };
    let evidence = evidence.iter().map(show::evidence).collect();
    let underway = Underway { trace, model, prompt_model, evidence, warnings };
    if streamed {
        return Ok(Reply::events(stop, async move |sink| underway.stream(text.into(), ending, sink).await));
    }
    let answer = text.collect().await.concat();
    let (verification, summary) = underway.conclude(ending.await).await?;
    let whole = view::joined(json!({"answer": answer, "evidence": underway.evidence}), verification);
    Ok(Reply::ok(&view::joined(whole, summary)))
}

/// What is known of an answer before its text.
struct Underway {
    trace: Trace,
    model: String,
    prompt_model: String,
    evidence: Vec<Value>,
    warnings: Vec<String>,
}

impl Underway {
    async fn stream(self, mut text: Source<String>, ending: FutureReader<Ending>, mut sink: EventSink) {
        sink.send(sse::event("evidence", &json!({"evidence": self.evidence}))).await;
        while let Some(parts) = sink.pinging(text.next()).await {
            sink.send(parts.iter().map(|part| sse::event("chunk", &json!({"text": part}))).collect::<String>()).await;
        }
        let ending = sink.pinging(ending.into_future()).await;
        let last = match self.conclude(ending).await {
            Ok((verification, summary)) => sse::event("verification", &verification) + &sse::event("done", &summary),
            Err(error) => {
                sse::event("error", &json!({"error": error.object(), "trace_id": self.trace.caller.trace_id}))
            }
        };
        sink.send(last).await;
    }

    /// Stores the trace, so that its id resolves by the time the client sees it.
    /// Returns the verification and the summary.
    async fn conclude(&self, ending: Ending) -> Result<(Value, Value)> {
        let known = json!({"model": self.model, "usage": view::usage(&ending.usage), "warnings": self.warnings});
        let references: Vec<_> =
            self.evidence.iter().map(|it| view::without(it.clone(), &["text", "title", "url"])).collect();
        let traced = view::joined(known.clone(), json!({"prompt_model": self.prompt_model, "evidence": references}));
        let completion = match ending.result {
            Ok(completion) => completion,
            Err(error) => {
                let error = ApiError::from(error);
                self.trace.save(view::joined(traced, json!({"error": error.object()})), &ending.spans).await;
                return Err(error);
            }
        };
        let status = show::status(completion.verification.status);
        let claims: Vec<_> = completion.verification.claims.iter().map(show::claim).collect();
        let verdicts: Vec<_> = claims.iter().map(|claim| view::without(claim.clone(), &["text"])).collect();
        self.trace.save(view::joined(traced, json!({"status": status, "claims": verdicts})), &ending.spans).await;
        let summary = json!({"finish_reason": completion.finish_reason, "trace_id": self.trace.caller.trace_id});
        Ok((json!({"status": status, "claims": claims}), view::joined(known, summary)))
    }
}
