//! The gateway's side of the circuit breaker. A store that fails never stops a call here.
//!
//! A failure counts against the provider only if no request can have caused it. One that a request
//! may have caused counts for its tenant alone, so that nobody else is refused because of it.

use whorl_protocol::failure::{Blame, Failure};
use whorl_types::Error;
use whorl_types::common::{Caller, Fault, ProviderFailure};
use whorl_types::routing::{Circuit, Sign};
use whorl_types::settings::{Breaker, Provider};

use crate::plan::Plan;
use crate::ports::Gateway;

/// A request of more tokens may pass a limit on tokens a minute that still has room for others.
const LARGE_REQUEST_TOKENS: u64 = 20_000;

/// Who has caused a failure, given what was asked.
pub fn blame(plan: &Plan, failure: &Failure) -> Blame {
    let is_out_of_capacity =
        failure.fault == Fault::RateLimited && plan.bound().tokens <= LARGE_REQUEST_TOKENS;
    if is_out_of_capacity {
        Blame::Provider
    } else {
        failure.blame
    }
}

/// One provider's circuit, as one caller sees it.
#[derive(Clone, Copy)]
pub struct Health<'a> {
    pub gateway: Gateway,
    pub provider: &'a Provider,
    pub caller: &'a Caller,
}

impl Health<'_> {
    pub async fn ask(self) -> Circuit {
        self.ask_with(self.gateway.settings.breaker).await
    }

    /// Unlike `ask`, it never makes the caller a probe: with no cooldown, none is claimed.
    pub async fn is_callable(self) -> bool {
        let breaker = Breaker {
            cooldown_ms: 0,
            ..self.gateway.settings.breaker
        };
        matches!(
            self.ask_with(breaker).await,
            Circuit::Healthy | Circuit::Doubtful
        )
    }

    async fn ask_with(self, breaker: Breaker) -> Circuit {
        let asked = self
            .gateway
            .circuits
            .ask(&self.provider.name, &self.caller.tenant, breaker);
        asked.await.unwrap_or(Circuit::Healthy)
    }

    /// Tells other calls of a rest that the provider has asked for.
    pub async fn note_rest(self, error: &Error, blame: Blame) {
        if let Error::Provider(ProviderFailure {
            fault,
            retry_after_ms: Some(wait @ 1..),
            ..
        }) = error
            && fault.is_transient()
        {
            self.report(
                Sign::RestUntil(self.gateway.system.now().saturating_add_unsigned(*wait)),
                blame,
            )
            .await;
        }
    }

    /// Counts how a call ended on the provider, after its retries.
    pub async fn note_result(self, before: Circuit, error: Option<&Error>, blame: Blame) {
        let sign = match error {
            Some(Error::Provider(failure)) => match failure.fault {
                Fault::Unavailable | Fault::Timeout | Fault::Malformed => Sign::Failure,
                // The provider is up, whatever it thinks of the request or of the account.
                _ => Sign::Success,
            },
            Some(_) => return,
            None => Sign::Success,
        };
        if sign == Sign::Failure || before != Circuit::Healthy {
            self.report(sign, blame).await;
        }
    }

    async fn report(self, sign: Sign, blame: Blame) {
        let tenant = match blame {
            Blame::Provider => None,
            Blame::Unclear => Some(self.caller.tenant.as_str()),
            Blame::Request => return,
        };
        _ = self
            .gateway
            .circuits
            .report(&self.provider.name, tenant, sign)
            .await;
    }
}

pub fn refusal(provider: &Provider, wait_ms: u64) -> Error {
    let message = format!(
        "provider `{}` has failed repeatedly, and is not called for a moment",
        provider.name
    );
    Error::Provider(ProviderFailure {
        fault: Fault::Unavailable,
        message,
        code: None,
        retry_after_ms: Some(wait_ms),
    })
}
