//! The gateway's side of the circuit breaker. A store that fails never stops a call here.
//!
//! A failure counts against the provider only if no request can have caused it. One that a request may have
//! caused counts for its tenant alone, so that nobody else is refused because of it.

use whorl_protocol::failure::{Blame, Failure};
use whorl_types::Error;
use whorl_types::common::{Caller, Fault, ProviderFailure};
use whorl_types::settings::{Breaker, Provider};

pub use crate::bindings::whorl::store::circuits::Circuit;
use crate::bindings::whorl::store::circuits::{self, Sign};
use crate::plan::Plan;

/// A request of more tokens may pass a limit on tokens a minute that still has room for others.
const LARGE_REQUEST_TOKENS: u64 = 20_000;

/// Who has caused a failure, given what was asked.
pub fn blame(plan: &Plan, failure: &Failure) -> Blame {
    let is_out_of_capacity = failure.fault == Fault::RateLimited && plan.bound().tokens <= LARGE_REQUEST_TOKENS;
    if is_out_of_capacity { Blame::Provider } else { failure.blame }
}

pub async fn ask(provider: &Provider, caller: &Caller, breaker: Breaker) -> Circuit {
    let asked = circuits::ask(provider.name.clone(), caller.tenant.clone(), breaker, whorl_guest::now());
    asked.await.unwrap_or(Circuit::Healthy)
}

/// Unlike `ask`, it never makes the caller a probe: with no cooldown, none is claimed.
pub async fn is_free(provider: &Provider, caller: &Caller, breaker: Breaker) -> bool {
    matches!(ask(provider, caller, Breaker { cooldown_ms: 0, ..breaker }).await, Circuit::Healthy | Circuit::Doubtful)
}

/// Tells other calls of a rest that the provider has asked for.
pub async fn note_rest(provider: &Provider, caller: &Caller, breaker: Breaker, error: &Error, blame: Blame) {
    if let Error::Provider(ProviderFailure { fault, retry_after_ms: Some(wait @ 1..), .. }) = error
        && fault.is_transient()
    {
        let sign = Sign::RestUntil(whorl_guest::now().saturating_add_unsigned(*wait));
        report(provider, caller, breaker, sign, blame).await;
    }
}

/// Counts how a call ended on a provider, after its retries.
pub async fn note_result(
    provider: &Provider,
    caller: &Caller,
    breaker: Breaker,
    before: Circuit,
    error: Option<&Error>,
    blame: Blame,
) {
    let sign = match error {
        // Any other fault shows that the provider is up, whatever it thinks of the request or of the account.
        Some(Error::Provider(failure)) => match failure.fault {
            Fault::Unavailable | Fault::Timeout | Fault::Malformed => Sign::Failure,
            _ => Sign::Success,
        },
        Some(_) => return,
        None => Sign::Success,
    };
    if sign == Sign::Failure || before != Circuit::Healthy {
        report(provider, caller, breaker, sign, blame).await;
    }
}

async fn report(provider: &Provider, caller: &Caller, breaker: Breaker, sign: Sign, blame: Blame) {
    let tenant = match blame {
        Blame::Provider => None,
        Blame::Unclear => Some(caller.tenant.clone()),
        Blame::Request => return,
    };
    _ = circuits::report(provider.name.clone(), tenant, sign, breaker, whorl_guest::now()).await;
}

pub fn refusal(provider: &Provider, wait_ms: u64) -> Error {
    let message = format!("provider `{}` has failed repeatedly, and is not called for a moment", provider.name);
    Error::Provider(ProviderFailure { fault: Fault::Unavailable, message, code: None, retry_after_ms: Some(wait_ms) })
}
