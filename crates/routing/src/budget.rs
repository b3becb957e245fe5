//! A reservation that only settling consumes.

use whorl_ports::fields;
use whorl_protocol::prepare::Api;
use whorl_types::billing::Estimate;
use whorl_types::common::{self, BudgetRefusal, Caller, Usage};
use whorl_types::routing::Circuit;
use whorl_types::settings::Level;
use whorl_types::telemetry::Trace;
use whorl_types::{Error, Result};

use crate::plan::Plan;
use crate::ports::{Gateway, Settled};
use crate::watchdog::LONGEST_CALL;
use crate::{meter, otlp, report, webhook};

/// Each try meets one more cap, or loses one more race.
const MOST_TRIES: usize = 8;

#[must_use = "a reservation that is not settled stays charged in full"]
pub enum Reservation {
    Held(Box<common::Reservation>),
    /// Counting tokens runs no model.
    NotNeeded,
}

impl Reservation {
    pub fn is_needed_for(plan: &Plan) -> bool {
        plan.prepared.api != Api::CountTokens
    }

    pub async fn make(gateway: Gateway, caller: &Caller, plan: &mut Plan) -> Result<Self> {
        if !Self::is_needed_for(plan) {
            return Ok(Self::NotNeeded);
        }
        let reserve = async |estimate| gateway.budget.reserve(caller, estimate).await;
        Ok(Self::Held(Box::new(
            fit(gateway, caller, plan, reserve).await?,
        )))
    }

    /// Also asks the provider's circuit, and reserves nothing if that rests or is open.
    pub async fn make_if_callable(
        gateway: Gateway,
        caller: &Caller,
        plan: &mut Plan,
    ) -> Result<(Circuit, Option<Self>)> {
        let reserve = async |estimate| gateway.budget.reserve_if_callable(caller, estimate).await;
        let (circuit, held) = fit(gateway, caller, plan, reserve).await?;
        Ok((circuit, held.map(|held| Self::Held(Box::new(held)))))
    }

    /// What stands for the end user in the usage row.
    pub fn pseudonym(&self) -> Option<&str> {
        match self {
            Self::Held(reservation) => reservation.origin.pseudonym.as_deref(),
            Self::NotNeeded => None,
        }
    }

    /// The provider has been paid whatever happens here, so a failure is logged and not passed on.
    pub async fn settle(
        self,
        gateway: Gateway,
        caller: &Caller,
        usage: Usage,
        outcome: &str,
        trace: Option<Trace>,
    ) {
        let Self::Held(reservation) = self else {
            return report::trace(gateway, trace).await;
        };
        trace.iter().for_each(|trace| otlp::send(gateway, trace));
        let model = reservation.origin.model.clone();
        let Settled { row, trace } = gateway
            .budget
            .settle(*reservation, usage, outcome, trace)
            .await;
        if let Err(error) = row {
            let details = fields![
                trace_id = caller.trace_id,
                tenant = caller.tenant,
                model = model,
                input_tokens = usage.tokens.prompt(),
                output_tokens = usage.tokens.output,
                error = error,
            ];
            let message = "a call could not be settled; its reservation stays charged";
            gateway.log.write(Level::Error, message, details).await;
        }
        if let Err(error) = trace {
            report::lost_trace(gateway, &caller.trace_id, &error).await;
        }
        webhook::raise(gateway, caller, None).await;
    }
}

fn estimate(plan: &Plan) -> Estimate {
    let demand = &plan.prepared.demand;
    let open_tokens = plan
        .prepared
        .open_limit
        .map_or(0, |it| it.tokens * it.choices);
    Estimate {
        expected_tokens: meter::estimate_prompt(demand)
            + demand.output_bound.saturating_sub(open_tokens),
        open_tokens,
        model: plan.model.name.clone(),
        provider: plan.model.provider.name.clone(),
        bound: plan.bound(),
        longest_ms: plan.model.provider.timeout_ms * u64::from(LONGEST_CALL),
    }
}

/// Reserves the plan's bound. While a cap refuses that, it lowers an output limit that is open.
async fn fit<T>(
    gateway: Gateway,
    caller: &Caller,
    plan: &mut Plan,
    reserve: impl AsyncFn(Estimate) -> Result<T>,
) -> Result<T> {
    let mut tries = 0;
    let refusal = loop {
        tries += 1;
        match reserve(estimate(plan)).await {
            Err(Error::BudgetExceeded(refusal)) => {
                // An eval would blame its target for an answer that was cut short.
                if caller.is_trial || tries == MOST_TRIES || !plan.lower_limit(&refusal) {
                    break refusal;
                }
            }
            reserved => return reserved,
        }
    };

    // A call that is larger than the whole cap says nothing of how full it is.
    if !refusal.retryable && refusal.needed <= refusal.cap.limit {
        webhook::raise(gateway, caller, Some(refusal.cap)).await;
    }
    Err(Error::BudgetExceeded(BudgetRefusal {
        is_public: caller.grant.token_caps.is_some(),
        ..refusal
    }))
}
