//! A failed attempt, in words for the operator's log and for the tenant.

use whorl_guest::fields;
use whorl_protocol::failure::Failure;
use whorl_types::Error;
use whorl_types::common::{Caller, Fault, ProviderFailure};
use whorl_types::settings::Level;

use crate::attempt::{Attempt, Halt};
use crate::bindings::whorl::vault::{credentials, log};
use crate::plan::Plan;

const LONGEST_DETAIL: usize = 256;

/// The name of an attempt's ending in usage rows and traces.
pub fn ending(halt: Option<&Halt>) -> &'static str {
    match halt {
        None => "ok",
        Some(Halt::Provider(failure)) => failure.fault.name(),
        Some(Halt::Denied) => "denied",
        Some(Halt::Abandoned) => "abandoned",
    }
}

pub async fn error(caller: &Caller, plan: &Plan, attempt: &Attempt, halt: Halt) -> Error {
    let provider = &plan.model.provider.name;
    let Failure { fault, detail, code, .. } = match halt {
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
    let what = match attempt.status {
        Some(status @ 300..) => format!("provider `{provider}` answered {status}"),
        _ => format!("provider `{provider}` failed"),
    };
    log::write(Level::Warn, what.clone(), fields![trace_id = caller.trace_id, fault = fault.name(), detail = detail])
        .await;
    let message = match fault {
        // These describe the operator's account, and vendors quote parts of the key in them.
        Fault::Unauthorized => format!("{what}: it refused the key that Whorl holds for it"),
        Fault::Billing => format!("{what}: the operator's account with it is out of credit"),
        Fault::Misrouted => format!("{what}, so the operator's `endpoint` or `upstream` may be wrong: {detail}"),
        _ => format!("{what}: {detail}"),
    };
    let code = match code.filter(|_| fault == Fault::Rejected) {
        Some(code) => Some(credentials::scrub(code).await),
        None => None,
    };
    let retry_after_ms = attempt.retry_after.and_then(|wait| wait.as_millis().try_into().ok());
    Error::Provider(ProviderFailure { fault, message, code, retry_after_ms })
}
