//! Cited answers: plan the evidence, assemble the prompt, call the model, check each claim.

mod answer;
mod check;
mod claims;
mod extractive;
mod guard;
mod markers;
mod plan;
mod prompt;
mod release;
#[cfg(test)]
mod testing;
mod verify;
mod writer;

mod bindings {
    whorl_types::bindings!("whorl:generate/generate", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/questions@0.1.0": questions,
    });
}

use std::sync::OnceLock;

use bindings::exports::whorl::generate::answering::{self, Answer, Question};
use bindings::exports::whorl::generate::verifying::{self, Checking, Subject};
use bindings::whorl::vault::config;
use whorl_types::Error;
use whorl_types::answers::Verification;
use whorl_types::common::{Caller, Report};
use whorl_types::settings::Settings;
use wit_bindgen::StreamReader;

type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Generate;

#[cfg(target_arch = "wasm32")]
bindings::export!(Generate with_types_in bindings);

async fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    whorl_guest::once(&SETTINGS, config::load()).await
}

impl answering::Guest for Generate {
    async fn ask(caller: Caller, question: Question, stop: StreamReader<u8>) -> Result<Answer> {
        answer::ask(settings().await?, caller, question, stop).await
    }
}

impl verifying::Guest for Generate {
    async fn verify(
        caller: Caller,
        subject: Subject,
        evidence: Vec<String>,
        checking: Checking,
    ) -> Result<(Verification, Report)> {
        verify::verify(settings().await?, caller, subject, evidence, checking).await
    }
}
