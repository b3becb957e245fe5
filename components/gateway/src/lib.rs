//! Every call that leaves Whorl, with the budget, retries and caches around it.

mod attempt;
mod budget;
mod cache;
mod circuit;
mod course;
mod delivery;
mod meter;
mod plan;
mod price;
mod reasoning;
mod report;
mod retry;
mod start;
mod transport;
mod watchdog;

mod bindings {
    whorl_types::bindings!("whorl:gateway/gateway", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/calls@0.1.0": calls,
    });
}

use std::sync::OnceLock;

use bindings::exports::whorl::gateway::models::{self, Started};
use bindings::whorl::vault::config;
use whorl_types::Error;
use whorl_types::calls::Call;
use whorl_types::common::Caller;
use wit_bindgen::StreamReader;

pub struct Gateway;

#[cfg(target_arch = "wasm32")]
bindings::export!(Gateway with_types_in bindings);

impl models::Guest for Gateway {
    async fn open(caller: Caller, call: Call, stop: StreamReader<u8>) -> Result<Started, Error> {
        static SETTINGS: OnceLock<whorl_types::settings::Settings> = OnceLock::new();
        start::open(whorl_guest::once(&SETTINGS, config::load()).await?, caller, call, stop).await
    }
}
