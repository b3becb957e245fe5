//! The one place where failures become statuses and codes.

use serde_json::{Map, Value};

use crate::common::{Error, Fault, ProviderFailure, QuotaRefusal, Revocation};
use crate::rfc3339;

/// The code of a refusal under a cap or a quota.
pub const BUDGET_EXCEEDED: &str = "TENANT_BUDGET_EXCEEDED";

/// A failure as a client of the HTTP API is told it, and as its trace records it.
#[derive(Clone, Debug)]
pub struct ApiError {
    /// The HTTP status.
    pub status: u16,
    /// The stable name that programs branch on.
    pub code: String,
    /// The cause, in words.
    pub message: String,
    /// Further fields of the error object.
    pub details: Vec<(String, Value)>,
    /// Headers of the reply, such as `retry-after`.
    pub headers: Vec<(String, String)>,
}

impl ApiError {
    /// An error without details or headers.
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self {
            status,
            code: code.into(),
            message: message.into(),
            details: Vec::new(),
            headers: Vec::new(),
        }
    }

    /// 400.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "INVALID_REQUEST", message)
    }

    /// 403.
    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(403, "FORBIDDEN", message)
    }

    /// 404.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(404, "NOT_FOUND", message)
    }

    /// 413, for a body of more than `limit` bytes.
    pub fn too_large(limit: usize) -> Self {
        let problem = format!(
            "the body is larger than this route's limit of {} MiB",
            limit >> 20
        );
        Self::new(413, "BODY_TOO_LARGE", problem)
    }

    /// Adds a field to the error object.
    #[must_use]
    pub fn detail(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.push((name.to_owned(), value.into()));
        self
    }

    /// Adds a header to the reply.
    #[must_use]
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// The object that goes under `error`.
    pub fn object(&self) -> Value {
        let mut object = Map::new();
        object.insert("message".into(), self.message.as_str().into());
        object.insert("type".into(), self.kind().into());
        object.insert("code".into(), self.code.as_str().into());
        object.extend(self.details.iter().cloned());
        object.into()
    }

    /// Its `type`, by which OpenAI's SDKs choose an exception.
    pub fn kind(&self) -> &'static str {
        match self.status {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            429 if self.code == BUDGET_EXCEEDED => "insufficient_quota",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, code) = match &error {
            Error::InvalidRequest(_) => (400, "INVALID_REQUEST"),
            Error::UnknownModel(_) => (400, "UNKNOWN_MODEL"),
            Error::NotFound(_) => (404, "NOT_FOUND"),
            Error::Forbidden(_) => (403, "FORBIDDEN"),
            Error::Revoked(Revocation::Key | Revocation::TenantDeleted) => (401, "INVALID_API_KEY"),
            Error::Revoked(Revocation::TenantDisabled) => (403, "TENANT_DISABLED"),
            Error::Revoked(Revocation::Erased) => (409, "ERASED"),
            Error::Full(_) => (413, "STORAGE_LIMIT_EXCEEDED"),
            Error::BudgetExceeded(_) | Error::QuotaExceeded(_) => (429, BUDGET_EXCEEDED),
            Error::Blocked(_) => (400, "GUARDRAIL_BLOCKED"),
            Error::GuardrailFailed(_) => (502, "GUARDRAIL_FAILED"),
            Error::Conflict(_) => (409, "CONFLICT"),
            Error::Busy(_) => (409, "BUSY"),
            Error::OverShare(_) | Error::TokenThrottled(_) => (429, "RATE_LIMIT_EXCEEDED"),
            Error::OutOfSteps(_) => (422, "MAX_STEPS_EXCEEDED"),
            Error::OverCeiling(_) => (422, "RUN_BUDGET_EXCEEDED"),
            Error::ToolsUnavailable(_) => (502, "TOOLS_UNAVAILABLE"),
            Error::Abandoned => (408, "CLIENT_LEFT"),
            Error::Misconfigured(_) => (503, "MISCONFIGURED"),
            Error::Storage(_) => (503, "STORAGE_UNAVAILABLE"),
            Error::Provider(failure) => match failure.fault {
                Fault::Rejected => (400, "PROVIDER_REJECTED"),
                Fault::RateLimited => (429, "PROVIDER_RATE_LIMITED"),
                Fault::Misrouted => (502, "PROVIDER_MISROUTED"),
                Fault::Unauthorized => (502, "PROVIDER_UNAUTHORIZED"),
                Fault::Billing => (502, "PROVIDER_BILLING"),
                Fault::Unavailable => (502, "PROVIDER_UNAVAILABLE"),
                Fault::Malformed => (502, "PROVIDER_MALFORMED"),
                Fault::InvalidOutput => (502, "PROVIDER_INVALID_OUTPUT"),
                Fault::Timeout => (504, "PROVIDER_TIMEOUT"),
            },
        };
        let general = Self::new(status, code, error.to_string());
        match error {
            Error::BudgetExceeded(refusal) => {
                let refused = general
                    .detail("scope", refusal.cap.scope.name())
                    .detail("period", refusal.cap.period.name())
                    .detail("unit", refusal.cap.unit.name())
                    .detail("resets_at", rfc3339(refusal.resets_at))
                    .detail("retryable", refusal.retryable)
                    .header("x-should-retry", refusal.retryable);
                // Never the time until the reset: Anthropic's SDK would sleep through it.
                if refusal.retryable {
                    refused.header("retry-after", 1)
                } else {
                    refused
                }
            }
            Error::QuotaExceeded(QuotaRefusal { quota, resets_at }) => general
                .detail("scope", quota.scope.name())
                .detail("period", quota.period.name())
                .detail("unit", quota.counted.name())
                .detail("resets_at", rfc3339(resets_at))
                .detail("retryable", false)
                .header("x-should-retry", false),
            Error::TokenThrottled(throttle) => {
                let refused = general
                    .detail("scope", throttle.rate.party.name())
                    .detail("limit", "tokens_per_minute");
                match throttle.wait_ms {
                    Some(wait) => refused.header("retry-after", wait.div_ceil(1000).max(1)),
                    None => refused.header("x-should-retry", false),
                }
            }
            Error::Conflict(_) | Error::Revoked(Revocation::Erased) => {
                general.header("x-should-retry", false)
            }
            Error::Busy(_) | Error::OverShare(_) => general.header("retry-after", 2),
            Error::Blocked(block) => general
                .detail("stage", block.stage.name())
                .detail("guardrail", block.guardrail)
                .detail("finding", block.found)
                .header("x-should-retry", false),
            Error::Provider(ProviderFailure { fault, code, .. }) if !fault.is_transient() => Self {
                code: code.unwrap_or(general.code),
                ..general
            }
            .header("x-should-retry", false),
            Error::Provider(ProviderFailure {
                retry_after_ms: Some(wait),
                ..
            }) => general.header("retry-after", wait.div_ceil(1000)),
            _ => general,
        }
    }
}
