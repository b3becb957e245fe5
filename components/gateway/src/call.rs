//! A call from its first attempt to its last. Each attempt is reserved and settled on its own.

use std::pin::pin;
use std::time::Duration;

use futures::{FutureExt, select_biased};
use whorl_guest::streams::{self, Sink};
use whorl_guest::{Stopwatch, fields};
use whorl_protocol::failure::Failure;
use whorl_types::Error;
use whorl_types::calls::Outcome;
use whorl_types::common::{Caller, Fault, Usage};
use whorl_types::settings::Level;
use wit_bindgen::StreamReader;

use crate::attempt::{Attempt, Halt};
use crate::bindings::whorl::vault::{credentials, log};
use crate::budget::Reservation;
use crate::plan::Plan;
use crate::retry;
use crate::watchdog::Watchdog;

const LONGEST_DETAIL: usize = 256;

pub async fn run(
    caller: &Caller,
    plan: &Plan,
    mut reservation: Reservation,
    mut sink: Sink<u8>,
    stop: StreamReader<u8>,
) -> Outcome {
    let watchdog = Watchdog::start(Duration::from_millis(plan.model.provider.timeout_ms));
    let mut stopped = pin!(streams::stopped(stop).fuse());
    let mut outcome = Outcome { failure: None, usage: Usage::NONE, spans: Vec::new() };
    for number in 1.. {
        let (clock, mut attempt) = (Stopwatch::start(), Attempt::default());
        let mut halt = select_biased! {
            result = attempt.run(plan, &watchdog, &mut sink).fuse() => result.err(),
            () = stopped => Some(Halt::Abandoned),
            how = watchdog.expired().fuse() => Some(Failure::new(Fault::Timeout, how).into()),
        };
        if attempt.delivering {
            halt = Some(Halt::Abandoned);
        }

        let (usage, ending) = (attempt.meter.usage(plan), ending(halt.as_ref()));
        reservation.settle(caller, plan, usage, ending).await;
        outcome.usage = outcome.usage.plus(usage);
        let model = &plan.model;
        let attributes = fields![
            model = model.name,
            provider = model.provider.name,
            attempt = number,
            outcome = ending,
            reserved_tokens = plan.token_bound(),
            charged_tokens = usage.tokens.total(),
        ];
        outcome.spans.push(clock.span("provider", attributes));

        let transient = matches!(&halt, Some(Halt::Provider(failure)) if failure.fault.is_transient());
        outcome.failure = match halt {
            Some(halt) => Some(report(caller, plan, attempt.status, halt).await),
            None => None,
        };
        if !transient || attempt.meter.has_output() {
            break;
        }
        let random = whorl_guest::random_fraction();
        let Some(delay) = retry::delay(number, attempt.retry_after, watchdog.time_for_retries(), random) else { break };
        select_biased! {
            () = stopped => break,
            () = whorl_guest::sleep(delay).fuse() => {}
        }
        match Reservation::make(caller, plan).await {
            Ok(next) => reservation = next,
            Err(refusal) => return Outcome { failure: Some(refusal), ..outcome },
        }
    }
    outcome
}

fn ending(halt: Option<&Halt>) -> &'static str {
    match halt {
        None => "ok",
        Some(Halt::Provider(failure)) => failure.fault.name(),
        Some(Halt::Denied) => "denied",
        Some(Halt::Abandoned) => "abandoned",
    }
}

/// Logs a provider's failure for the operator, and words it for the tenant.
async fn report(caller: &Caller, plan: &Plan, status: Option<u16>, halt: Halt) -> Error {
    let provider = &plan.model.provider.name;
    let Failure { fault, detail } = match halt {
        Halt::Provider(failure) => failure,
        Halt::Abandoned => return Error::Abandoned,
        Halt::Denied => {
            return Error::Misconfigured(format!(
                "the host does not let Whorl call provider `{provider}`: put its origin in the variable `outbound1`"
            ));
        }
    };
    // Scrubbed before it is cut, or the cut could leave the start of a key that no longer matches.
    let detail: String = credentials::scrub(detail).await.chars().take(LONGEST_DETAIL).collect();
    let what = match status {
        Some(status @ 300..) => format!("provider `{provider}` answered {status}"),
        _ => format!("provider `{provider}` failed"),
    };
    let details = fields![trace_id = caller.trace_id, fault = fault.name(), detail = detail];
    log::write(Level::Warn, what.clone(), details).await;
    // These describe the operator's account, and vendors quote parts of the key in them.
    let shown = match fault {
        Fault::Unauthorized => "it refused the key that Whorl holds for it",
        Fault::Billing => "the operator's account with it is out of credit",
        _ => &detail,
    };
    Error::provider(fault, format!("{what}: {shown}"))
}
