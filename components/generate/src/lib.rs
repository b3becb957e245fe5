//! Binds `whorl-grounding`: cited answers, and the checking of claims.

mod imports;

mod bindings {
    whorl_types::bindings!("whorl:generate/generate", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/inference@0.1.0": inference,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/questions@0.1.0": questions,
    });
}

use bindings::exports::whorl::generate::{answering, verifying};
use bindings::{wit_future, wit_stream};
use whorl_guest::streams::{self, Sink};
use whorl_types::Error;
use whorl_types::answers::Verification;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::{Checking, Ending, Question, Review, Reviewed, Subject};
use wit_bindgen::StreamReader;

pub struct Generate;

#[cfg(target_arch = "wasm32")]
bindings::export!(Generate with_types_in bindings);

impl answering::Guest for Generate {
    async fn ask(
        caller: Caller,
        question: Question,
        stop: StreamReader<u8>,
    ) -> Result<answering::Answer, Error> {
        let stop = Box::pin(streams::stopped(stop));
        let answer = whorl_grounding::ask(imports::ports().await?, caller, question, stop).await?;

        let (pieces_writer, pieces) = wit_stream::new();
        let (ending_writer, ending) = wit_future::new(Ending::abandoned);
        wit_bindgen::spawn(async move {
            Sink::from(pieces_writer).forward(answer.pieces).await;
            _ = ending_writer.write(answer.ending.await).await;
        });

        Ok(answering::Answer {
            model: answer.model,
            prompt_model: answer.prompt_version.into(),
            evidence: answer.evidence,
            candidates: answer.candidates,
            pieces,
            ending,
        })
    }
}

impl verifying::Guest for Generate {
    async fn verify(
        caller: Caller,
        subject: Subject,
        evidence: Vec<String>,
        checking: Checking,
    ) -> Result<(Verification, Report), Error> {
        whorl_grounding::verify(imports::ports().await?, caller, subject, evidence, checking).await
    }

    async fn release(caller: Caller, review: Review) -> Result<(Reviewed, Report), Error> {
        whorl_grounding::review(imports::ports().await?, caller, review).await
    }
}
