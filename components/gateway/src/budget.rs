//! A reservation that only settling consumes.

use whorl_guest::fields;
use whorl_protocol::prepare::Api;
use whorl_types::Error;
use whorl_types::common::{self, Caller, Usage};
use whorl_types::settings::{Level, Settings};

use crate::bindings::whorl::store::ledger::{self, Claim};
use crate::bindings::whorl::vault::log;
use crate::plan::Plan;
use crate::watchdog::LONGEST_CALL;
use crate::webhook;

#[must_use = "a reservation that is not settled stays charged in full"]
pub struct Reservation(Option<common::Reservation>);

impl Reservation {
    pub async fn make(settings: &'static Settings, caller: &Caller, plan: &Plan) -> Result<Self, Error> {
        // Counting tokens runs no model.
        if plan.prepared.api == Api::CountTokens {
            return Ok(Self(None));
        }
        let claim = Claim {
            model: plan.model.name.clone(),
            provider: plan.model.provider.name.clone(),
            bound: plan.bound(),
            longest_ms: plan.model.provider.timeout_ms * u64::from(LONGEST_CALL),
        };
        let reserved = ledger::reserve(caller.clone(), claim).await;
        // A call that is larger than the whole cap says nothing of how full it is.
        if let Err(Error::BudgetExceeded(refusal)) = &reserved
            && !refusal.retryable
            && refusal.needed <= refusal.cap.limit
        {
            webhook::raise(settings, caller, Some(refusal.cap)).await;
        }
        Ok(Self(Some(reserved?)))
    }

    /// The provider has been paid whatever happens here, so a failure is logged and not passed on.
    pub async fn settle(self, settings: &'static Settings, caller: &Caller, usage: Usage, outcome: &str) {
        let Some(reservation) = self.0 else { return };
        let model = reservation.origin.model.clone();
        if let Err(error) = ledger::settle(reservation, usage, outcome.into()).await {
            let details = fields![
                trace_id = caller.trace_id,
                tenant = caller.tenant,
                model = model,
                input_tokens = usage.tokens.prompt(),
                output_tokens = usage.tokens.output,
                error = error,
            ];
            log::write(Level::Error, "a call could not be settled; its reservation stays charged".into(), details)
                .await;
        }
        webhook::raise(settings, caller, None).await;
    }
}
