//! The gateway's side of the circuit breaker. A store that fails never stops a call here.

use whorl_types::Error;
use whorl_types::common::{Fault, ProviderFailure};
use whorl_types::settings::{Breaker, Provider};

pub use crate::bindings::whorl::store::circuits::Circuit;
use crate::bindings::whorl::store::circuits::{self, Sign};

pub async fn ask(provider: &Provider, breaker: Breaker) -> Circuit {
    circuits::ask(provider.name.clone(), breaker, whorl_guest::now()).await.unwrap_or(Circuit::Healthy)
}

/// Unlike `ask`, it never makes the caller a probe: with no cooldown, none is claimed.
pub async fn is_free(provider: &Provider, breaker: Breaker) -> bool {
    matches!(ask(provider, Breaker { cooldown_ms: 0, ..breaker }).await, Circuit::Healthy | Circuit::Doubtful)
}

/// Tells other calls of a rest that the provider has asked for.
pub async fn note_rest(provider: &Provider, breaker: Breaker, error: &Error) {
    if let Error::Provider(ProviderFailure { fault, retry_after_ms: Some(wait @ 1..), .. }) = error
        && fault.is_transient()
    {
        report(provider, breaker, Sign::RestUntil(whorl_guest::now().saturating_add_unsigned(*wait))).await;
    }
}

/// Counts how a call ended on a provider, after its retries.
pub async fn note_result(provider: &Provider, breaker: Breaker, before: Circuit, error: Option<&Error>) {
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
        report(provider, breaker, sign).await;
    }
}

async fn report(provider: &Provider, breaker: Breaker, sign: Sign) {
    _ = circuits::report(provider.name.clone(), sign, breaker, whorl_guest::now()).await;
}

pub fn refusal(provider: &Provider, wait_ms: u64) -> Error {
    let message = format!("provider `{}` has failed repeatedly, and is not called for a moment", provider.name);
    Error::Provider(ProviderFailure { fault: Fault::Unavailable, message, code: None, retry_after_ms: Some(wait_ms) })
}
