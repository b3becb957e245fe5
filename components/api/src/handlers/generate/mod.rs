//! `POST /v1/generate`, as one JSON reply or as events.

mod body;
mod show;

use serde_json::{Value, json};
use whorl_guest::streams::Source;
use whorl_protocol::sse::Frame;
use whorl_types::calls::CacheHit;
use wit_bindgen::FutureReader;

use crate::bindings::whorl::generate::answering::{self, Answer, Ending};
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::reply::{EventSink, LastEvents, Reply, Stop};
use crate::request::Request;
use crate::trace::Trace;
use crate::view;

pub async fn answer(access: Access, request: &Request, mut trace: Trace) -> Result<Reply> {
    let body: body::Body = request.json()?;
    let (streamed, question) = (body.stream == Some(true), body.question(&access)?);

    let (stop, signal) = Stop::new();
    let Answer { model, prompt_model, evidence, text, ending } =
        trace.unless_refused(answering::ask(access.caller, question, signal).await).await?;
    if evidence.iter().any(|it| it.hit.passage.attributes.sensitive) {
        trace.drop_texts();
    }
    let evidence = evidence.iter().map(show::evidence).collect();
    let mut underway = Underway { trace, model, prompt_model, evidence };
    if streamed {
        return Ok(Reply::events(stop, async move |sink| underway.stream(text.into(), ending, sink).await));
    }
    let answer = text.collect().await.concat();
    underway.trace.add_reply(answer.as_bytes());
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
}

impl Underway {
    async fn stream(
        mut self,
        mut text: Source<String>,
        ending: FutureReader<Ending>,
        sink: &mut EventSink,
    ) -> LastEvents {
        sink.send(event("evidence", &json!({"evidence": self.evidence}))).await;
        while let Some(parts) = sink.pinging(text.next()).await {
            self.trace.add_reply(parts.concat().as_bytes());
            sink.send(parts.iter().map(|part| event("chunk", &json!({"text": part}))).collect::<String>()).await;
        }
        let ending = sink.pinging(ending.into_future()).await;
        match self.conclude(ending).await {
            Ok((verification, summary)) => Ok(event("verification", &verification) + &event("done", &summary)),
            Err(error) => {
                Err(event("error", &json!({"error": error.object(), "trace_id": self.trace.caller.trace_id})))
            }
        }
    }

    /// Stores the trace, so that its id resolves by the time the client sees it.
    /// Returns the verification and the summary.
    async fn conclude(&self, ending: Ending) -> Result<(Value, Value)> {
        let known = json!({"model": self.model, "usage": view::usage(&ending.usage), "cache": ending.cache_hit.map(CacheHit::name), "warnings": ending.warnings});
        let references: Vec<_> =
            self.evidence.iter().map(|it| view::without(it.clone(), &["text", "title", "url"])).collect();
        let traced = view::joined(known.clone(), json!({"prompt_model": self.prompt_model, "evidence": references}));
        let completion = match ending.result {
            Ok(completion) => completion,
            Err(error) => {
                let error = ApiError::from(error);
                self.trace.save(traced, &ending.spans, Some(&error)).await;
                return Err(error);
            }
        };
        let status = show::status(completion.verification.status);
        let claims: Vec<_> = completion.verification.claims.iter().map(show::claim).collect();
        let verdicts: Vec<_> = claims.iter().map(|claim| view::without(claim.clone(), &["text"])).collect();
        self.trace.save(view::joined(traced, json!({"status": status, "claims": verdicts})), &ending.spans, None).await;
        let summary = json!({"finish_reason": completion.finish_reason, "trace_id": self.trace.caller.trace_id});
        Ok((json!({"status": status, "claims": claims}), view::joined(known, summary)))
    }
}

fn event(name: &str, data: &Value) -> String {
    Frame::named(name, data).to_string()
}
