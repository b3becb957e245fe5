//! The model call that asks for an answer.

use sha2::{Digest, Sha256};
use whorl_ports::{Stopwatch, System, TimeSlice, fields};
use whorl_protocol::neutral::{Part, Request, Role};
use whorl_protocol::thinking;
use whorl_types::answers::Evidence;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::Span;
use whorl_types::questions::{self, Question};
use whorl_types::settings::{Feature, Model};

use crate::{budget, markers, prompt};

/// Unless the question sets another.
const TEMPERATURE: f64 = 0.2;

/// The call, and a span that identifies its prompt without holding it.
pub async fn assemble(
    system: &'static dyn System,
    model: &Model,
    question: Question,
    evidence: &[Evidence],
) -> (Call, Span) {
    let stopwatch = Stopwatch::start(system);
    let mut slice = TimeSlice::start(system);
    let mut request = Request {
        max_tokens: budget::output(model, question.max_tokens).map(u64::from),
        is_limit_open: question.max_tokens.is_none(),
        temperature: question
            .temperature
            .or(model.has(Feature::Sampling).then_some(TEMPERATURE)),
        stop: question.stop,
        stream: true,
        ..Request::default()
    };

    let instructions = [prompt::SYSTEM.into()]
        .into_iter()
        .chain(question.instructions);
    request.add(Role::System, instructions.map(Part::Text).collect());

    // Some providers refuse a conversation that the assistant opens, or a blank message.
    let history = question
        .history
        .iter()
        .skip_while(|it| it.role != questions::Role::User);
    for message in history.filter(|it| !it.text.trim().is_empty()) {
        let role = match message.role {
            questions::Role::User => Role::User,
            questions::Role::Assistant => Role::Assistant,
        };
        // The markers of an earlier answer stand for other evidence.
        request.add(
            role,
            vec![Part::Text(prompt::defuse(&markers::remove(
                &thinking::remove(&message.text),
            )))],
        );
        slice.yield_if_spent().await;
    }

    // The question is a part of its own, so that a semantic cache compares nothing else by meaning.
    let parts = [
        prompt::evidence(evidence),
        prompt::question(&question.parts.join("\n")),
    ];
    request.add(Role::User, parts.map(Part::Text).into());

    let digest = Sha256::digest(serde_json::json!(request.messages).to_string());
    let span = stopwatch.span("assemble", fields![prompt_sha256 = hex::encode(digest)]);
    slice.yield_if_spent().await;

    (
        Call::own(Protocol::Neutral, request.into_body(&model.name)),
        span,
    )
}
