//! The pipeline behind `POST /v1/generate`.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};
use whorl_guest::streams::Sink;
use whorl_guest::{Stopwatch, fields};
use whorl_protocol::neutral::{Finish, Part, Request, Role};
use whorl_types::answers::Evidence;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{CachePolicy, Caller, Report, Span, Usage};
use whorl_types::settings::{Feature, Model, Settings};
use whorl_types::{EXTRACTIVE, Error};
use wit_bindgen::StreamReader;

use crate::bindings::exports::whorl::generate::answering::{Answer, Completion, Ending, Question};
use crate::bindings::whorl::gateway::models;
use crate::bindings::whorl::memory::retrieval;
use crate::bindings::whorl::vault::config;
use crate::bindings::{wit_future, wit_stream};
use crate::writer::Writer;
use crate::{extractive, plan, prompt, verify};

const TEMPERATURE: f64 = 0.2;
const EXTRACTIVE_NOTICE: &str = "the built-in model `extractive` quotes the evidence: it writes nothing of its own, \
    spends no tokens and has no use for `temperature`";

pub async fn ask(caller: Caller, question: Question, stop: StreamReader<u8>) -> Result<Answer, Error> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    let settings = whorl_guest::once(&SETTINGS, config::load()).await?;
    let name = question.model.clone().unwrap_or_else(|| settings.default_model.clone());
    let model = if name == EXTRACTIVE { None } else { Some(settings.model(&name)?) };

    let mut report = Report::default();
    let evidence = gather(&caller, &question, &mut report).await?;
    // A cache would keep in the clear what a sensitive document says.
    let is_sensitive = evidence.iter().any(|it| it.hit.passage.attributes.sensitive);
    let caller = Caller { cache: if is_sensitive { CachePolicy::OFF } else { caller.cache }, ..caller };
    let writer = match model {
        _ if evidence.is_empty() => {
            Writer::Ready { parts: vec![prompt::NOT_FOUND.into()], finish: Finish::Stop, warnings: Vec::new() }
        }
        None => {
            let (parts, finish) =
                extractive::quote(&question.search.text, &evidence, question.max_tokens, &question.stop);
            Writer::Ready { parts, finish, warnings: vec![EXTRACTIVE_NOTICE.into()] }
        }
        Some(model) => Writer::Model(
            models::open(caller, assemble(model, question, &evidence, &mut report.spans), Some(stop)).await?,
        ),
    };

    let (sink, text) = wit_stream::new();
    let (ended, ending) = wit_future::new(|| Ending {
        result: Err(Error::Abandoned),
        warnings: Vec::new(),
        cache_hit: None,
        usage: Usage::NONE,
        spans: Vec::new(),
    });
    let checked_against = evidence.clone();
    wit_bindgen::spawn(async move {
        _ = ended.write(conclude(writer, sink.into(), &checked_against, report).await).await;
    });
    Ok(Answer { model: name, prompt_model: prompt::VERSION.into(), evidence, text, ending })
}

async fn gather(caller: &Caller, question: &Question, report: &mut Report) -> Result<Vec<Evidence>, Error> {
    let clock = Stopwatch::start();
    let (hits, searched) = retrieval::search(caller.clone(), question.search.clone()).await?;
    report.add(searched);
    let considered = hits.len();
    let evidence = plan::evidence(hits);
    report.spans.push(clock.span("plan", fields![hits = considered, evidence = evidence.len()]));
    Ok(evidence)
}

fn assemble(model: &Model, question: Question, evidence: &[Evidence], spans: &mut Vec<Span>) -> Call {
    let clock = Stopwatch::start();
    // The question is a part of its own, so that a semantic cache compares nothing else by meaning.
    let (blocks, asked) = (prompt::evidence(evidence), prompt::question(&question.search.text));
    let digest = Sha256::new().chain_update(prompt::SYSTEM).chain_update(&blocks).chain_update(&asked).finalize();
    let mut request = Request {
        max_tokens: question.max_tokens.map(u64::from),
        temperature: question.temperature.or(model.has(Feature::Sampling).then_some(TEMPERATURE)),
        stop: question.stop,
        stream: true,
        ..Request::default()
    };
    request.add(Role::System, vec![Part::Text(prompt::SYSTEM.into())]);
    request.add(Role::User, vec![Part::Text(blocks), Part::Text(asked)]);
    spans.push(clock.span("assemble", fields![prompt_sha256 = hex::encode(digest)]));
    // An answer is verified for one model, so no other may stand in.
    Call {
        protocol: Protocol::Neutral,
        body: request.into_body(&model.name),
        headers: Vec::new(),
        may_fall_back: false,
    }
}

async fn conclude(writer: Writer, sink: Sink<String>, evidence: &[Evidence], report: Report) -> Ending {
    let Report { usage, mut spans, mut warnings } = report;
    let (written, outcome) = writer.write(sink).await;
    spans.extend(outcome.spans);
    warnings.extend(outcome.head.warnings);
    let result = outcome.rest.map(|_| {
        let clock = Stopwatch::start();
        let verification = verify::check(&written.text, evidence);
        spans.push(clock.span("verify", fields![checker = "overlap", claims = verification.claims.len()]));
        Completion { verification, finish_reason: written.finish.name().into() }
    });
    Ending { result, warnings, cache_hit: outcome.head.cache_hit, usage: usage.plus(outcome.usage), spans }
}
