//! The pipeline behind `POST /v1/generate`.

use futures::future::join_all;
use sha2::{Digest, Sha256};
use whorl_guest::streams::Sink;
use whorl_guest::{Stopwatch, fields};
use whorl_protocol::neutral::{Finish, Part, Request, Role};
use whorl_types::answers::Evidence;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{CachePolicy, Caller, Report};
use whorl_types::documents::{Hit, Query};
use whorl_types::settings::{Feature, Model, Settings};
use whorl_types::{EXTRACTIVE, Error, sources};
use wit_bindgen::StreamReader;

use crate::bindings::exports::whorl::generate::answering::Answer;
use crate::bindings::whorl::memory::retrieval;
use crate::bindings::{wit_future, wit_stream};
use crate::check::source::Source;
use crate::check::{Method, Verifier};
use crate::guard::{self, Redacted};
use crate::release::Release;
use crate::writer::Writer;
use crate::{Result, extractive, plan, prompt};
use whorl_types::questions::{Candidate, Completion, Ending, FinishReason, Piece, Question, Selection};

const TEMPERATURE: f64 = 0.2;
const EXTRACTIVE_NOTICE: &str = "the built-in model `extractive` quotes the evidence: it writes nothing of its own, \
    spends no tokens and has no use for `temperature` or `instructions`";

pub async fn ask(
    settings: &'static Settings,
    caller: Caller,
    mut question: Question,
    stop: StreamReader<u8>,
) -> Result<Answer> {
    let name = question.model.clone().unwrap_or_else(|| settings.default_model.clone());
    let model = if name == EXTRACTIVE { None } else { Some(settings.model(&name)?) };
    let (method, mut report) = (Method::new(settings, question.checking)?, Report::default());
    let budget = fit(model, &mut question, settings.answers.evidence_tokens)?;
    guard::question(&caller, &question, &mut report).await?;
    let considered = gather(&caller, &question, settings.answers.min_similarity, budget, &mut report).await?;
    let evidence = plan::evidence(
        considered.iter().filter(|(_, fate)| *fate == Selection::Used).map(|(hit, _)| hit.clone()).collect(),
    );
    // The answer rests on its evidence, and not on the hits that were passed over.
    report.sources = sources::of_passages(evidence.iter().map(|it| &it.hit.passage));

    let (shown, redacted) = guard::shown(&caller, &evidence, &mut report).await?;
    let verifier = Verifier::new(method, &caller, Source::of_evidence(&shown));
    let release = Release::new(question.policy.unwrap_or(settings.answers.policy), question.by_sentence);
    let writer = match model {
        _ if evidence.is_empty() => Writer::ready(vec![prompt::NOT_FOUND.into()], Finish::Stop),
        None => {
            report.warn(EXTRACTIVE_NOTICE.into());
            let (parts, finish) =
                extractive::quote(&plan::searches(&question), &shown, question.max_tokens, &question.stop);
            Writer::ready(parts, finish)
        }
        Some(model) => {
            // A cache would keep in the clear what a sensitive document says.
            let is_sensitive = evidence.iter().any(|it| it.hit.passage.attributes.sensitive);
            let mut caller = Caller { cache: if is_sensitive { CachePolicy::OFF } else { caller.cache }, ..caller };
            sources::add(&mut caller.sources, report.sources.clone());
            Writer::model(
                whorl_guest_models::MODELS
                    .open(
                        caller,
                        assemble(model, question, &evidence, &mut report),
                        Some(Box::pin(whorl_guest::streams::stopped(stop))),
                    )
                    .await?,
            )?
        }
    };

    let (sink, pieces) = wit_stream::new();
    let (ended, ending) =
        wit_future::new(|| Ending { result: Err(Error::Abandoned), cache_hit: None, report: Report::default() });
    wit_bindgen::spawn(async move {
        _ = ended.write(deliver(writer, verifier, release, redacted, sink.into(), report).await).await;
    });
    let candidates = considered.into_iter().map(|(hit, selection)| Candidate { hit, selection }).collect();
    Ok(Answer { model: name, prompt_model: prompt::VERSION.into(), evidence: shown, candidates, pieces, ending })
}

/// The tokens that the evidence may take. Where the model's context is known, old turns give way to it.
fn fit(model: Option<&Model>, question: &mut Question, usual: u32) -> Result<u32> {
    let wanted = question.evidence_tokens.unwrap_or(usual);
    let Some((model, context)) = model.and_then(|model| Some((model, model.context_tokens?))) else {
        return Ok(wanted);
    };
    let output = question.max_tokens.get_or_insert(context / 4).to_owned().min(model.max_output_tokens);
    question.max_tokens = Some(output);
    let frame = plan::tokens(prompt::SYSTEM)
        + question.parts.iter().chain(&question.instructions).map(|text| plan::tokens(text)).sum::<u32>();
    let room = context.checked_sub(output + frame).ok_or_else(|| {
        Error::InvalidRequest(format!(
            "the question and `max_tokens` leave no room for evidence in the {context} tokens of model `{}`",
            model.name
        ))
    })?;
    let remembered = |question: &Question| question.history.iter().map(|turn| plan::tokens(&turn.text)).sum::<u32>();
    while remembered(question) > room - wanted.min(room / 2) {
        question.history.remove(0);
    }
    Ok(wanted.min(room - remembered(question)))
}

async fn gather(
    caller: &Caller,
    question: &Question,
    min_similarity: f64,
    budget: u32,
    report: &mut Report,
) -> Result<Vec<(Hit, Selection)>> {
    let (clock, mut searches) = (Stopwatch::start(), Vec::new());
    let search = |text| retrieval::search(caller.clone(), Query { text, ..question.search.clone() });
    for found in join_all(plan::searches(question).into_iter().map(search)).await {
        let (hits, searched) = found?;
        searches.push(hits);
        report.add(searched);
    }
    let considered = plan::consider(searches, min_similarity, budget);
    if considered.first().is_some_and(|(_, fate)| *fate == Selection::OverBudget) {
        report.warn(format!("the best passage does not fit the budget of {budget} tokens for evidence"));
    }
    report.spans.push(clock.span("plan", fields![hits = considered.len(), budget_tokens = budget]));
    Ok(considered)
}

fn assemble(model: &Model, question: Question, evidence: &[Evidence], report: &mut Report) -> Call {
    let clock = Stopwatch::start();
    let mut request = Request {
        max_tokens: question.max_tokens.map(u64::from),
        temperature: question.temperature.or(model.has(Feature::Sampling).then_some(TEMPERATURE)),
        stop: question.stop,
        stream: true,
        ..Request::default()
    };
    request
        .add(Role::System, [prompt::SYSTEM.into()].into_iter().chain(question.instructions).map(Part::Text).collect());
    // The markers of an earlier answer stand for other evidence.
    for turn in question
        .history
        .iter()
        .skip_while(|turn| !(turn.role == whorl_types::questions::Role::User))
        .filter(|turn| !turn.text.trim().is_empty())
    {
        request.add(
            if turn.role == whorl_types::questions::Role::User { Role::User } else { Role::Assistant },
            vec![Part::Text(prompt::defuse(&crate::markers::remove(&turn.text)))],
        );
    }
    // The question is a part of its own, so that a semantic cache compares nothing else by meaning.
    request.add(
        Role::User,
        vec![Part::Text(prompt::evidence(evidence)), Part::Text(prompt::question(&question.parts.join("\n")))],
    );
    let digest = Sha256::digest(serde_json::json!(request.messages).to_string());
    report.spans.push(clock.span("assemble", fields![prompt_sha256 = hex::encode(digest)]));
    Call::own(Protocol::Neutral, request.into_body(&model.name))
}

async fn deliver(
    mut writer: Writer,
    mut verifier: Verifier,
    mut release: Release,
    redacted: Redacted,
    mut sink: Sink<Piece>,
    mut report: Report,
) -> Ending {
    let mut check = async |release: &mut Release, has_ended| {
        let due = release.due(has_ended);
        let mut claims = verifier.check(&due.iter().filter_map(|it| it.assertion.as_ref()).collect::<Vec<_>>()).await;
        redacted.widen(&mut claims);
        release.pass(due, claims)
    };
    while let Some(parts) = writer.next().await
        && sink.send(release.add(parts)).await
        && sink.send(check(&mut release, false).await).await
    {}
    let outcome = writer.outcome().await;
    let cache_hit = outcome.head.cache_hit;
    report.warnings.extend(outcome.head.warnings.iter().cloned());
    let result = match report.charge(outcome) {
        Ok(_) => {
            let checked = check(&mut release, true).await;
            let (rest, verification, cited) = release.finish();
            sink.send([checked, rest].concat()).await;
            Ok(Completion {
                verification,
                cited,
                finish_reason: match writer.finish {
                    Finish::Stop => FinishReason::Stop,
                    Finish::Length => FinishReason::Length,
                    Finish::ToolCalls => FinishReason::ToolCalls,
                    Finish::ContentFilter => FinishReason::ContentFilter,
                },
            })
        }
        Err(error) => Err(error),
    };
    report.add(verifier.report);
    Ending { result, cache_hit, report }
}
