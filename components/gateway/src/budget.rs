//! A reservation that only settling consumes.

use whorl_guest::fields;
use whorl_types::Error;
use whorl_types::common::{Caller, Usage};
use whorl_types::settings::Level;

use crate::bindings::whorl::store::ledger::{self, Charge};
use crate::bindings::whorl::vault::log;
use crate::plan::Plan;

#[must_use = "a reservation that is not settled stays charged in full"]
pub struct Reservation(ledger::Reservation);

impl Reservation {
    pub async fn make(caller: &Caller, plan: &Plan) -> Result<Self, Error> {
        ledger::reserve(caller.clone(), plan.token_bound(), whorl_guest::now()).await.map(Self)
    }

    /// The provider has been paid whatever happens here, so a failure is logged and not passed on.
    pub async fn settle(self, caller: &Caller, plan: &Plan, usage: Usage, outcome: &str) {
        let model = &plan.model;
        let charge =
            Charge { model: model.name.clone(), provider: model.provider.name.clone(), usage, outcome: outcome.into() };
        if let Err(error) = ledger::settle(caller.clone(), self.0, charge).await {
            let details = fields![
                trace_id = caller.trace_id,
                tenant = caller.tenant,
                model = model.name,
                input_tokens = usage.tokens.prompt(),
                output_tokens = usage.tokens.output,
                error = error,
            ];
            log::write(Level::Error, "a call could not be settled; its reservation stays charged".into(), details)
                .await;
        }
    }
}
