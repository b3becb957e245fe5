//! How a call has ended, in words for the operator's log and for the tenant.

use whorl_ports::fields;
use whorl_protocol::failure::Failure;
use whorl_protocol::neutral::Progress;
use whorl_protocol::prepare::Api;
use whorl_types::common::{Caller, Fault, ProviderFailure, Usage};
use whorl_types::settings::Level;
use whorl_types::telemetry::Trace;
use whorl_types::{Error, Usd};

use crate::attempt::{Attempt, Halt};
use crate::otlp;
use crate::plan::Plan;
use crate::ports::Gateway;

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

/// What a collector is told of an attempt, besides what every trace holds.
pub fn for_collector(
    plan: &Plan,
    progress: &Progress,
    usage: Usage,
    pseudonym: Option<&str>,
) -> Vec<(String, String)> {
    let operation = match plan.prepared.api {
        Api::Talk(_) => "chat",
        Api::Embeddings { .. } => "embeddings",
        Api::CountTokens => "count_tokens",
        Api::Scoring(path) => path.trim_start_matches('/'),
    };
    let mut attributes = fields![
        operation = operation,
        vendor = plan.model.provider.vendor,
        upstream = plan.model.upstream,
        input_tokens = usage.tokens.prompt(),
        output_tokens = usage.tokens.output,
        cache_read_tokens = usage.tokens.cache_read,
        cache_write_tokens = usage.tokens.cache_write,
    ];
    attributes.extend(
        usage
            .cost
            .into_iter()
            .flat_map(|cost| fields![cost_usd = Usd(cost)]),
    );
    attributes.extend(pseudonym.into_iter().flat_map(|it| fields![pseudonym = it]));
    if let (Api::Talk(_), Some(finish)) = (plan.prepared.api, progress.finish) {
        attributes.extend(fields![
            response_model = format!("{:.256}", progress.model),
            response_id = format!("{:.256}", progress.id),
            finish_reason = finish.name(),
        ]);
    }
    attributes
}

pub async fn error(
    gateway: Gateway,
    caller: &Caller,
    plan: &Plan,
    attempt: &Attempt,
    halt: Halt,
) -> Error {
    let provider = &plan.model.provider.name;
    let Failure {
        fault,
        detail,
        code,
        ..
    } = match halt {
        Halt::Provider(failure) => failure,
        Halt::Abandoned => return Error::Abandoned,
        Halt::Denied => {
            return Error::Misconfigured(format!(
                "the host does not let Whorl call provider `{provider}`: put its origin in the variable `outbound1`"
            ));
        }
    };
    // Scrubbed before it is cut, or the cut could leave the start of a key that no longer matches.
    let detail: String = gateway
        .credentials
        .scrub(detail)
        .await
        .chars()
        .take(LONGEST_DETAIL)
        .collect();
    let what = match attempt.status {
        Some(status @ 300..) => format!("provider `{provider}` answered {status}"),
        _ => format!("provider `{provider}` failed"),
    };
    gateway
        .log
        .write(
            Level::Warn,
            &what,
            fields![
                trace_id = caller.trace_id,
                fault = fault.name(),
                detail = detail
            ],
        )
        .await;
    let message = match fault {
        // These describe the operator's account, and vendors quote parts of the key in them.
        Fault::Unauthorized => format!("{what}: it refused the key that Whorl holds for it"),
        Fault::Billing => format!("{what}: the operator's account with it is out of credit"),
        Fault::Misrouted => {
            format!("{what}, so the operator's `endpoint` or `upstream` may be wrong: {detail}")
        }
        _ => format!("{what}: {detail}"),
    };
    let code = match code.filter(|_| fault == Fault::Rejected) {
        Some(code) => Some(gateway.credentials.scrub(code).await),
        None => None,
    };
    let retry_after_ms = attempt
        .retry_after
        .and_then(|wait| wait.as_millis().try_into().ok());
    Error::Provider(ProviderFailure {
        fault,
        message,
        code,
        retry_after_ms,
    })
}

/// Stores a trace on its own. The caller has paid for its reply by now, so a failure is logged and
/// not passed on.
pub async fn trace(gateway: Gateway, trace: Option<Trace>) {
    let Some(trace) = trace else { return };
    otlp::send(gateway, &trace);
    let id = trace.id.clone();
    if let Err(error) = gateway.log.append_trace(trace).await {
        lost_trace(gateway, &id, &error).await;
    }
}

pub async fn lost_trace(gateway: Gateway, id: &str, error: &Error) {
    let details = fields![trace_id = id, error = error];
    gateway
        .log
        .write(Level::Error, "a trace could not be stored", details)
        .await;
}
