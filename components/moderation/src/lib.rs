//! Guardrails. It exports the model interface that it imports, so every model call passes through it.

mod call;
mod policy;
mod remote;
mod reply;
mod screen;
mod tally;

mod bindings {
    whorl_types::bindings!("whorl:moderation/moderation", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/calls@0.1.0": calls,
    });
}

use std::sync::OnceLock;

use bindings::exports::whorl::gateway::models::{self, Started};
use bindings::exports::whorl::moderation::screening::{self, Guardrail, Screened as Verdict};
use bindings::whorl::vault::config;
use screen::{Screen, Text};
use whorl_guardrails::Stage;
use whorl_protocol::texts::Kind;
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome};
use whorl_types::common::{Caller, Report};
use whorl_types::settings::Settings;
use wit_bindgen::StreamReader;

type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Moderation;

#[cfg(target_arch = "wasm32")]
bindings::export!(Moderation with_types_in bindings);

async fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    whorl_guest::once(&SETTINGS, config::load()).await
}

impl models::Guest for Moderation {
    async fn open(caller: Caller, call: Call, stop: Option<StreamReader<u8>>) -> Result<Started> {
        call::open(caller, call, stop).await
    }

    async fn complete(caller: Caller, call: Call) -> Outcome {
        call::complete(caller, call).await
    }
}

impl screening::Guest for Moderation {
    async fn validate(guardrails: Vec<Guardrail>) -> Result<()> {
        policy::validate(&guardrails).await
    }

    async fn judge(caller: Caller, stage: Stage, texts: Vec<String>) -> Result<(Vec<Verdict>, Report)> {
        let (mut screen, mut verdicts) = (Screen::new(caller).await?, Vec::new());
        for text in texts {
            verdicts.push(screen.judge(stage, text).await?);
        }
        Ok((verdicts, screen.close().await))
    }

    async fn pass(caller: Caller, stage: Stage, texts: Vec<String>) -> Result<(Vec<String>, Report)> {
        let mut texts: Vec<_> = texts.into_iter().map(|text| Text::new(text, Kind::Plain)).collect();
        let mut screen = Screen::new(caller).await?;
        let checked = screen.check(stage, &mut texts).await;
        let report = screen.close().await;
        checked.map(|()| (texts.into_iter().map(|text| text.checked.text).collect(), report))
    }
}
