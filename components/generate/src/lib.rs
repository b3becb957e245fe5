//! Cited answers: plan the evidence, assemble the prompt, call the model, check each claim.

mod answer;
mod claims;
mod content;
mod extractive;
mod plan;
mod prompt;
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
    });
}

use bindings::exports::whorl::generate::answering::{self, Answer, Question};
use whorl_types::Error;
use whorl_types::common::Caller;
use wit_bindgen::StreamReader;

pub struct Generate;

#[cfg(target_arch = "wasm32")]
bindings::export!(Generate with_types_in bindings);

impl answering::Guest for Generate {
    async fn ask(caller: Caller, question: Question, stop: StreamReader<u8>) -> Result<Answer, Error> {
        answer::ask(caller, question, stop).await
    }
}
