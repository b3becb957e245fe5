//! The tool loop, workflows, and the registry of their definitions.

mod agent;
mod context;
mod memory;
mod registry;
mod runs;
mod schema;
mod shelf;
mod workflow;

mod bindings {
    whorl_types::bindings!("whorl:agents/agents", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/records@0.1.0": records,
        "whorl:types/routing@0.1.0": routing,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/questions@0.1.0": questions,
    });
}

use std::sync::OnceLock;

use bindings::whorl::vault::config;
use whorl_types::Error;
use whorl_types::settings::Settings;

type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Agents;

#[cfg(target_arch = "wasm32")]
bindings::export!(Agents with_types_in bindings);

async fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    whorl_guest::once(&SETTINGS, config::load()).await
}
