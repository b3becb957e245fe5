//! A reservation that only settling consumes.

use whorl_guest::fields;
use whorl_protocol::prepare::Api;
use whorl_types::Error;
use whorl_types::common::{Caller, Usage};
use whorl_types::settings::Level;

use crate::bindings::whorl::store::ledger::{self, Claim};
use crate::bindings::whorl::vault::log;
use crate::plan::Plan;
use crate::watchdog::LONGEST_CALL;

#[must_use = "a reservation that is not settled stays charged in full"]
pub struct Reservation(Option<ledger::Reservation>);

impl Reservation {
    pub async fn make(caller: &Caller, plan: &Plan) -> Result<Self, Error> {
        // Counting tokens runs no model.
        if plan.prepared.api == Api::CountTokens {
            return Ok(Self(None));
        }
        let (model, made_at) = (plan.model, whorl_guest::now());
        let claim = Claim {
            model: model.name.clone(),
            provider: model.provider.name.clone(),
            bound: plan.bound(),
            made_at,
            deadline: made_at.saturating_add_unsigned(model.provider.timeout_ms * u64::from(LONGEST_CALL)),
        };
        Ok(Self(Some(ledger::reserve(caller.clone(), claim).await?)))
    }

    /// The provider has been paid whatever happens here, so a failure is logged and not passed on.
    pub async fn settle(self, caller: &Caller, plan: &Plan, usage: Usage, outcome: &str) {
        let (Some(reservation), model) = (self.0, plan.model) else { return };
        if let Err(error) = ledger::settle(caller.clone(), reservation, usage, outcome.into()).await {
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
