//! Names and words for failures.

use std::fmt;

use crate::common::{
    BudgetRefusal, Error, Fault, ProviderFailure, QuotaRefusal, Revocation, TokenThrottle,
};

impl Fault {
    /// Whether the same request could succeed a moment later.
    pub fn is_transient(self) -> bool {
        match self {
            Self::RateLimited | Self::Unavailable | Self::Timeout | Self::Malformed => true,
            Self::Rejected
            | Self::Misrouted
            | Self::Unauthorized
            | Self::Billing
            | Self::InvalidOutput => false,
        }
    }

    /// The name in usage rows, traces and logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Misrouted => "misrouted",
            Self::Unauthorized => "unauthorized",
            Self::Billing => "billing",
            Self::RateLimited => "rate_limited",
            Self::Unavailable => "unavailable",
            Self::Timeout => "timeout",
            Self::Malformed => "malformed",
            Self::InvalidOutput => "invalid_output",
        }
    }
}

impl Error {
    /// Whether a provider has failed in a way that a retry may mend.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Provider(failure) if failure.fault.is_transient())
    }

    /// Whether the same work could succeed later, with no change to it or to the configuration.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Provider(failure) => !matches!(
                failure.fault,
                Fault::Rejected | Fault::Misrouted | Fault::Unauthorized
            ),
            Self::Revoked(why) => matches!(why, Revocation::Key | Revocation::TenantDisabled),
            Self::TokenThrottled(throttle) => throttle.wait_ms.is_some(),
            Self::BudgetExceeded(_)
            | Self::QuotaExceeded(_)
            | Self::GuardrailFailed(_)
            | Self::ToolsUnavailable(_)
            | Self::Storage(_)
            | Self::Full(_)
            | Self::Busy(_)
            | Self::OverShare(_)
            | Self::Abandoned => true,
            Self::InvalidRequest(_)
            | Self::UnknownModel(_)
            | Self::NotFound(_)
            | Self::Forbidden(_)
            | Self::Misconfigured(_)
            | Self::Blocked(_)
            | Self::Conflict(_)
            | Self::OutOfSteps(_)
            | Self::OverCeiling(_) => false,
        }
    }

    /// `unit` is what the limit counts.
    pub fn full(most: u64, unit: &str) -> Self {
        Self::Full(format!(
            "it would take this tenant past its storage limit of {most} {unit}"
        ))
    }

    /// A provider's failure for which it gave no code and asked for no wait.
    pub fn provider(fault: Fault, message: impl Into<String>) -> Self {
        Self::Provider(ProviderFailure {
            fault,
            message: message.into(),
            code: None,
            retry_after_ms: None,
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidRequest(message)
            | Self::NotFound(message)
            | Self::Forbidden(message)
            | Self::Full(message)
            | Self::Misconfigured(message)
            | Self::Storage(message)
            | Self::GuardrailFailed(message)
            | Self::Conflict(message)
            | Self::Busy(message)
            | Self::OverShare(message)
            | Self::OverCeiling(message)
            | Self::ToolsUnavailable(message)
            | Self::Provider(ProviderFailure { message, .. }) => f.write_str(message),
            Self::UnknownModel(name) => write!(f, "model `{name}` is not on the operator's list"),
            Self::BudgetExceeded(BudgetRefusal {
                cap,
                used,
                needed,
                retryable,
                is_public,
                ..
            }) => {
                let [needed, used, limit] =
                    [needed, used, &cap.limit].map(|quantity| cap.unit.show(*quantity));
                let (scope, period) = (cap.scope.name(), cap.period.name());
                let advice = if *retryable {
                    "; calls in flight hold the rest, so try again when they have ended"
                } else {
                    ""
                };
                if *is_public {
                    return write!(
                        f,
                        "this call does not fit the {scope}'s budget for the {period}{advice}"
                    );
                }
                write!(
                    f,
                    "this call needs up to {needed} (its prompt plus max_tokens), \
                     and the {scope} has spent or reserved {used} of the {period}'s {limit}{advice}"
                )
            }
            Self::QuotaExceeded(QuotaRefusal { quota, .. }) => write!(
                f,
                "the {} has had all {} of the {}'s {}",
                quota.scope.name(),
                quota.limit,
                quota.period.name(),
                quota.counted.name()
            ),
            Self::TokenThrottled(TokenThrottle {
                rate,
                needed,
                wait_ms,
            }) => {
                let (party, limit) = (rate.party.name(), rate.per_minute);
                match wait_ms {
                    Some(_) => write!(
                        f,
                        "this {party} has reached its limit: `tokens_per_minute` is {limit}"
                    ),
                    None => write!(
                        f,
                        "this call needs about {needed} tokens (its prompt plus max_tokens), \
                         and the {party}'s `tokens_per_minute` is {limit}"
                    ),
                }
            }
            Self::Blocked(block) => {
                write!(
                    f,
                    "the guardrail `{}` has blocked the {}",
                    block.guardrail,
                    block.stage.name()
                )
            }
            Self::OutOfSteps(most) => write!(
                f,
                "the model still called tools in its last step: `max_steps` is {most}"
            ),
            Self::Revoked(why) => f.write_str(match why {
                Revocation::Key => {
                    "the key or token was revoked, or has expired, while this request ran"
                }
                Revocation::TenantDisabled => "this key's tenant is disabled",
                Revocation::TenantDeleted => "the tenant was deleted while this request ran",
                Revocation::Erased => {
                    "an end user or a document that this request rests on was erased while it ran"
                }
            }),
            Self::Abandoned => {
                f.write_str("the client left, or stopped reading, before the reply ended")
            }
        }
    }
}
