//! Runs suites through the same pipeline as live traffic, past the caches and with no fallback.

mod attempts;
mod grade;
mod plan;
mod run;
mod target;

mod bindings {
    whorl_types::bindings!("whorl:eval/eval", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/records@0.1.0": records,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/questions@0.1.0": questions,
    });
}

use std::sync::OnceLock;

use bindings::exports::whorl::eval::evaluating;
use bindings::whorl::vault::config;
use serde_json::json;
use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use whorl_types::settings::Settings;

type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Eval;

#[cfg(target_arch = "wasm32")]
bindings::export!(Eval with_types_in bindings);

async fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    whorl_guest::once(&SETTINGS, config::load()).await
}

impl evaluating::Guest for Eval {
    async fn begin(caller: Caller, order: String) -> Result<String> {
        Ok(json!(run::begin(&caller, whorl_definitions::from_json(&order)?).await?).to_string())
    }

    async fn advance(caller: Caller, id: String) -> (Result<String>, Report) {
        let mut spent = Report::default();
        (run::advance(caller, &id, &mut spent).await.map(|report| json!(report).to_string()), spent)
    }

    async fn show(tenant: String, id: String) -> Result<String> {
        Ok(json!(run::show(&tenant, &id).await?).to_string())
    }

    async fn remove(tenant: String, id: String) -> Result<()> {
        run::remove(&tenant, &id).await
    }

    async fn history(tenant: String, suite: Option<String>, before: Option<String>, limit: u32) -> Result<Vec<String>> {
        Ok(run::history(&tenant, suite, before, limit as usize).await?.iter().map(|it| json!(it).to_string()).collect())
    }
}
