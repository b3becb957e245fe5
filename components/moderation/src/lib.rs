//! Binds `whorl-screening`. It exports the `models` that it imports, so every call passes through.

mod imports;

mod bindings {
    whorl_types::bindings!("whorl:moderation/moderation", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/telemetry@0.1.0": telemetry,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/questions@0.1.0": questions,
    });
}

use std::rc::Rc;

use bindings::exports::whorl::gateway::models;
use bindings::exports::whorl::moderation::screening;
use bindings::whorl::gateway::models as gateway;
use bindings::{wit_future, wit_stream};
use whorl_guest::streams::{self, Sink};
use whorl_ports::Models;
use whorl_ports::models::{Reply, Started, Stop};
use whorl_screening::Moderator;
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome};
use whorl_types::common::{Caller, Report};
use whorl_types::guardrails::{Guardrail, Screened, Stage};
use wit_bindgen::StreamReader;

pub struct Moderation;

#[cfg(target_arch = "wasm32")]
bindings::export!(Moderation with_types_in bindings);

fn moderator() -> Rc<Moderator> {
    thread_local!(static MODERATOR: Rc<Moderator> = Rc::new(Moderator::new(imports::PORTS)));
    MODERATOR.with(Rc::clone)
}

impl models::Guest for Moderation {
    async fn open(
        caller: Caller,
        call: Call,
        stop: Option<StreamReader<u8>>,
    ) -> Result<models::Started, Error> {
        if caller.guardrails.is_empty() {
            return pass_through(caller, call, stop).await;
        }

        let stop = stop.map(|signal| Box::pin(streams::stopped(signal)) as Stop);
        Ok(match moderator().open(caller, call, stop).await? {
            Started::Whole(outcome) => models::Started::Whole(*outcome),
            Started::Streamed(reply) => models::Started::Streamed(export(reply)),
        })
    }

    async fn complete(caller: Caller, call: Call) -> Outcome {
        moderator().complete(caller, call).await
    }
}

/// Hands on the handles themselves, so that no byte of a stream is copied through this component.
async fn pass_through(
    caller: Caller,
    call: Call,
    stop: Option<StreamReader<u8>>,
) -> Result<models::Started, Error> {
    Ok(match gateway::open(caller, call, stop).await? {
        gateway::Started::Whole(outcome) => models::Started::Whole(outcome),
        gateway::Started::Streamed(gateway::Reply {
            head,
            body,
            outcome,
        }) => models::Started::Streamed(models::Reply {
            head,
            body,
            outcome,
        }),
    })
}

fn export(reply: Reply) -> models::Reply {
    let (head_writer, head) = wit_future::new(|| None);
    let (body_writer, body) = wit_stream::new();
    let (outcome_writer, outcome) =
        wit_future::new(|| Outcome::without_model(Err(Error::Abandoned)));

    wit_bindgen::spawn(async move {
        // A caller may read the body and never the head.
        let head = async { _ = head_writer.write(reply.head.await).await };
        let rest = async {
            Sink::from(body_writer).forward(reply.body).await;
            _ = outcome_writer.write(reply.outcome.await).await;
        };
        futures::future::join(head, rest).await;
    });
    models::Reply {
        head,
        body,
        outcome,
    }
}

impl screening::Guest for Moderation {
    async fn validate(guardrails: Vec<Guardrail>) -> Result<(), Error> {
        moderator().validate(&guardrails).await
    }

    async fn judge(
        caller: Caller,
        stage: Stage,
        texts: Vec<String>,
    ) -> Result<(Vec<Screened>, Report), Error> {
        moderator().judge(caller, stage, texts).await
    }

    async fn pass(
        caller: Caller,
        stage: Stage,
        texts: Vec<String>,
    ) -> Result<(Vec<String>, Report), Error> {
        moderator().pass(caller, stage, texts).await
    }
}
