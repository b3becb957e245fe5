//! Every call that leaves Whorl, with the budget and retries around it.

mod attempt;
mod budget;
mod call;
mod meter;
mod plan;
mod retry;
mod transport;
mod watchdog;

mod bindings {
    whorl_types::bindings!("whorl:gateway/gateway", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/calls@0.1.0": calls,
    });
}

use bindings::exports::whorl::gateway::models::{self, Reply};
use bindings::whorl::vault::config;
use bindings::{wit_future, wit_stream};
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome};
use whorl_types::common::{Caller, Usage};
use wit_bindgen::StreamReader;

pub struct Gateway;

#[cfg(target_arch = "wasm32")]
bindings::export!(Gateway with_types_in bindings);

impl models::Guest for Gateway {
    async fn open(caller: Caller, call: Call, stop: StreamReader<u8>) -> Result<Reply, Error> {
        let settings = config::load().await?;
        let plan = plan::Plan::new(settings.model(&call.model)?.clone(), &call.body)?;
        let reservation = budget::Reservation::make(&caller, &plan).await?;

        let (sink, body) = wit_stream::new();
        let (ended, outcome) =
            wit_future::new(|| Outcome { failure: Some(Error::Abandoned), usage: Usage::NONE, spans: Vec::new() });
        let warnings = plan.warnings.clone();
        wit_bindgen::spawn(async move {
            _ = ended.write(call::run(&caller, &plan, reservation, sink.into(), stop).await).await;
        });
        Ok(Reply { warnings, body, outcome })
    }
}
