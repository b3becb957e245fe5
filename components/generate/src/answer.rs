//! The pipeline behind `POST /v1/generate`.

use sha2::{Digest, Sha256};
use whorl_guest::streams::Sink;
use whorl_guest::{Stopwatch, fields};
use whorl_protocol::neutral::Request;
use whorl_types::answers::{Evidence, Status, Verification};
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Span, Usage};
use whorl_types::settings::Model;
use whorl_types::{EXTRACTIVE, Error};
use wit_bindgen::StreamReader;

use crate::bindings::exports::whorl::generate::answering::{Answer, Completion, Ending, Question};
use crate::bindings::whorl::gateway::models;
use crate::bindings::whorl::memory::retrieval::{self, Query};
use crate::bindings::whorl::vault::config;
use crate::bindings::{wit_future, wit_stream};
use crate::writer::Writer;
use crate::{extractive, plan, prompt, verify};

const TEMPERATURE: f64 = 0.2;
const EXTRACTIVE_NOTICE: &str = "the built-in model `extractive` quotes the evidence: it writes nothing of its own, \
    spends no tokens and has no use for `temperature`";

pub async fn ask(caller: Caller, question: Question, stop: StreamReader<u8>) -> Result<Answer, Error> {
    let settings = config::load().await?;
    let name = question.model.clone().unwrap_or_else(|| settings.default_model.clone());
    let model = if name == EXTRACTIVE { None } else { Some(settings.model(&name)?) };

    let mut spans = Vec::new();
    let evidence = gather(&caller, &question, &mut spans).await?;
    let (writer, warnings) = match model {
        _ if evidence.is_empty() => (Writer::nothing_found(), Vec::new()),
        None => {
            let (parts, finish) = extractive::quote(&question.query, &evidence, question.max_tokens, &question.stop);
            (Writer::Ready { parts, finish }, vec![EXTRACTIVE_NOTICE.to_owned()])
        }
        Some(model) => {
            let reply = models::open(caller, assemble(model, question, &evidence, &mut spans), stop).await?;
            (Writer::Model { body: reply.body.into(), outcome: reply.outcome }, reply.warnings)
        }
    };

    let (sink, text) = wit_stream::new();
    let (ended, ending) =
        wit_future::new(|| Ending { result: Err(Error::Abandoned), usage: Usage::NONE, spans: Vec::new() });
    let checked_against = evidence.clone();
    wit_bindgen::spawn(async move {
        _ = ended.write(conclude(writer, sink.into(), &checked_against, spans).await).await;
    });
    Ok(Answer { model: name, prompt_model: prompt::VERSION.into(), evidence, warnings, text, ending })
}

async fn gather(caller: &Caller, question: &Question, spans: &mut Vec<Span>) -> Result<Vec<Evidence>, Error> {
    let clock = Stopwatch::start();
    let query = Query {
        text: question.query.clone(),
        namespaces: question.namespaces.clone(),
        limit: question.limit,
        one_per_document: false,
    };
    let hits = retrieval::search(caller.clone(), query).await?;
    let considered = hits.len();
    let evidence = plan::evidence(hits);
    spans.push(clock.span("plan", fields![hits = considered, evidence = evidence.len()]));
    Ok(evidence)
}

fn assemble(model: &Model, question: Question, evidence: &[Evidence], spans: &mut Vec<Span>) -> Call {
    let clock = Stopwatch::start();
    let request = Request {
        system: prompt::SYSTEM.to_owned(),
        user: prompt::user(&question.query, evidence),
        max_tokens: question.max_tokens,
        temperature: question.temperature.or(model.sampling.then_some(TEMPERATURE)),
        stop: question.stop,
    };
    let digest = hex::encode(Sha256::new().chain_update(&request.system).chain_update(&request.user).finalize());
    spans.push(clock.span("assemble", fields![prompt_sha256 = digest]));
    Call {
        model: model.name.clone(),
        protocol: Protocol::Neutral,
        body: serde_json::to_vec(&request).unwrap_or_default(),
    }
}

async fn conclude(writer: Writer, sink: Sink<String>, evidence: &[Evidence], mut spans: Vec<Span>) -> Ending {
    let (written, outcome) = writer.write(sink).await;
    spans.extend(outcome.spans);
    if let Some(error) = outcome.failure {
        return Ending { result: Err(error), usage: outcome.usage, spans };
    }
    let clock = Stopwatch::start();
    let verification = if evidence.is_empty() || written.text.trim() == prompt::NOT_FOUND {
        Verification { status: Status::NotFound, claims: Vec::new() }
    } else {
        verify::check(&written.text, evidence)
    };
    spans.push(clock.span("verify", fields![checker = "overlap", claims = verification.claims.len()]));
    let completion = Completion { verification, finish_reason: written.finish.name().into() };
    Ending { result: Ok(completion), usage: outcome.usage, spans }
}
